// Draws transforms of any layout, and runs them by the guru interface. The tests and the fuzzer share it.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <limits>
#include <memory>
#include <random>
#include <ranges>
#include <utility>

#include "api/precision.hpp"
#include "fftw/oracle.hpp"

namespace papilio::test {

using OwnedPlan = std::unique_ptr<API(plan_s), decltype([](Handle plan) { API(destroy_plan)(plan); })>;

/// Frees a string that the library has made.
inline std::string taken(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  return text;
}

/// Random reals, which may start at any byte.
class Block {
 public:
  explicit Block(std::size_t size, std::size_t misalignment = 0)
      : bytes_(size * sizeof(Real) + misalignment), start_(misalignment) {
    std::minstd_rand random(size);
    for (std::size_t index = 0; index < size; ++index) {
      const Real value = std::uniform_real_distribution<Real>(-1, 1)(random);
      std::memcpy(&bytes_[start_ + index * sizeof(Real)], &value, sizeof value);
    }
    before_ = values();
  }

  [[nodiscard]] Real* real(std::ptrdiff_t offset) {
    return reinterpret_cast<Real*>(bytes_.data() + start_) + offset;
  }
  [[nodiscard]] Complex* complex(std::ptrdiff_t offset) { return reinterpret_cast<Complex*>(real(offset)); }

  [[nodiscard]] std::vector<double> values() const {
    std::vector<Real> reals((bytes_.size() - start_) / sizeof(Real));
    std::memcpy(reals.data(), &bytes_[start_], reals.size() * sizeof(Real));
    return {reals.begin(), reals.end()};
  }

  [[nodiscard]] bool is_untouched() const { return values() == before_; }

  /// Empty if the block has been through this transform, and through nothing else.
  [[nodiscard]] std::string fault(const FftwCase& transform) const {
    return fftw_fault(transform, before_, values(), std::numeric_limits<Real>::epsilon());
  }

 private:
  std::vector<char> bytes_;
  std::size_t start_;
  std::vector<double> before_;
};

/// A backward transform is a forward one on exchanged parts.
inline FftwCase as_forward(FftwCase c) {
  if (c.family != FftwFamily::dft || std::exchange(c.sign, FFTW_FORWARD) == FFTW_FORWARD) return c;
  std::swap(c.ri, c.ii);
  std::swap(c.ro, c.io);
  return c;
}

inline Handle plan_case(const FftwCase& given, Block& block) {
  const FftwCase c = as_forward(given);
  const auto plan_by = [&](auto planner, auto... arrays) {
    return planner(static_cast<int>(c.dims.size()), c.dims.data(), static_cast<int>(c.batch.size()),
                   c.batch.data(), arrays..., FFTW_MEASURE);
  };
  Real* const in = block.real(c.ri);
  Real* const out = block.real(c.ro);
  switch (c.family) {
    case FftwFamily::dft:
      return plan_by(API(plan_guru64_split_dft), in, block.real(c.ii), out, block.real(c.io));
    case FftwFamily::r2c: return plan_by(API(plan_guru64_split_dft_r2c), in, out, block.real(c.io));
    case FftwFamily::c2r: return plan_by(API(plan_guru64_split_dft_c2r), in, block.real(c.ii), out);
    case FftwFamily::r2r: return plan_by(API(plan_guru64_r2r), in, out, c.kinds.data());
  }
  return nullptr;
}

/// Runs a plan of `plan_case` on new arrays.
inline void execute_case(Handle plan, const FftwCase& given, Block& block) {
  const FftwCase c = as_forward(given);
  Real* const in = block.real(c.ri);
  Real* const out = block.real(c.ro);
  switch (c.family) {
    case FftwFamily::dft: return API(execute_split_dft)(plan, in, block.real(c.ii), out, block.real(c.io));
    case FftwFamily::r2c: return API(execute_split_dft_r2c)(plan, in, out, block.real(c.io));
    case FftwFamily::c2r: return API(execute_split_dft_c2r)(plan, in, block.real(c.ii), out);
    case FftwFamily::r2r: return API(execute_r2r)(plan, in, out);
  }
}

/// Small transforms, most of whose layouts are usual and some of which overlap in any way.
class CaseMaker {
 public:
  /// `below(n)` gives a number from 0 to n - 1, for n up to 256.
  explicit CaseMaker(std::function<int(int)> below) : below_(std::move(below)) {}

  /// Plans a case and runs it, and then runs the plan on arrays that lie otherwise. Gives the first fault. A
  /// long batch is one that a plan may do in pieces.
  std::string try_one(bool has_long_batch) {
    FftwCase c = draw_axes(has_long_batch);
    Block planned = place_arrays(c);
    const OwnedPlan plan(plan_case(c, planned));
    if (!plan) return "a right problem is refused";
    if (!planned.is_untouched()) return "planning changes an array";
    API(execute)(plan.get());
    if (std::string fault = planned.fault(c); !fault.empty()) return fault;
    Block other = place_arrays(c);
    execute_case(plan.get(), c, other);
    const std::string fault = other.fault(c);
    return fault.empty() ? "" : "on new arrays, " + fault;
  }

 private:
  using Dim = fftw_iodim64;

  FftwCase draw_axes(bool has_long_batch) {
    FftwCase c{.family = static_cast<FftwFamily>(below_(4)),
               .sign = below_(2) == 0 ? FFTW_FORWARD : FFTW_BACKWARD};
    c.dims.resize(below_(4));
    c.batch.resize(below_(3));
    for (Dim& dim : c.dims) {
      c.kinds.push_back(static_cast<Kind>(below_(2) == 0 ? below_(3) : below_(11)));
      dim.n = std::max(1 + below_(c.dims.size() == 1 ? 70 : 8), c.kinds.back() == FFTW_REDFT00 ? 2 : 1);
    }
    for (Dim& dim : c.batch) dim.n = below_(32) == 0 ? 0 : 1 + below_(c.dims.empty() ? 40 : 4);

    if (has_long_batch) {
      const auto item = std::max<std::ptrdiff_t>(std::ssize(c.offsets(true)), 1);
      c.batch.insert(c.batch.begin(), {17000 / item + 1 + below_(3), 0, 0});
    }

    // Rows of reals that are padded for half of a spectrum, or equal strides, let a transform work in place.
    draw_strides(c, &Dim::is, c.family == FftwFamily::r2r ? 1 : 2);
    for (Dim* const dim : axes_of(c)) dim->os = dim->is;
    if (c.is_complex(false) != c.is_complex(true) && !c.dims.empty())
      (c.is_complex(true) ? c.dims.back().is : c.dims.back().os) /= 2;
    if (below_(3) == 0) draw_strides(c, &Dim::is, 1 + below_(2));
    if (below_(3) == 0) draw_strides(c, &Dim::os, 1 + below_(2));
    return c;
  }

  /// The batch, and then the transformed axes.
  static std::vector<Dim*> axes_of(FftwCase& c) {
    std::vector<Dim*> axes;
    for (std::vector<Dim>* const list : {&c.batch, &c.dims}) {
      for (Dim& dim : *list) axes.push_back(&dim);
    }
    return axes;
  }

  /// Mostly row-major multiples of `unit`, and sometimes with other orders, gaps, signs or any small number.
  void draw_strides(FftwCase& c, std::ptrdiff_t Dim::* stride, int unit) {
    std::vector<Dim*> axes = axes_of(c);
    if (axes.size() > 1 && below_(3) == 0)
      std::swap(axes.back(), axes[below_(static_cast<int>(axes.size()))]);
    std::ptrdiff_t next = unit;
    for (Dim* const dim : axes | std::views::reverse) {
      if (below_(8) == 7) next += unit;
      dim->*stride = below_(24) == 23 ? below_(9) - 4 : below_(8) == 7 ? -next : next;
      const bool is_halved =
          unit == 2 && c.is_complex(false) != c.is_complex(true) && !c.dims.empty() && dim == &c.dims.back();
      next *= is_halved && below_(4) < 3 ? dim->n / 2 + 1 : dim->n;
    }
  }

  /// Chooses where the arrays start, and gives a block that holds them.
  Block place_arrays(FftwCase& c) {
    std::ptrdiff_t reach = 4;
    for (const bool output : {false, true}) {
      for (const std::ptrdiff_t offset : c.offsets(output)) reach = std::max(reach, std::abs(offset) + 4);
    }
    // Each of four parts may have 2 * reach reals to itself. An input is apart, in place or nearly in place.
    const int aliasing = below_(8);
    c.ro = 3 * reach / 2 + 1;
    c.ri = aliasing < 4 ? c.ro + 4 * reach : aliasing < 7 ? c.ro : c.ro + below_(5) - 2;
    const auto parts_apart = [&] { return std::array<std::ptrdiff_t, 4>{1, 1, -1, 2 * reach}[below_(4)]; };
    c.ii = c.ri + parts_apart();
    c.io = c.ro + (below_(4) < 3 ? c.ii - c.ri : parts_apart());
    return Block(9 * reach, below_(16) == 15 ? 1 : 0);
  }

  std::function<int(int)> below_;
};

}  // namespace papilio::test
