// Times libpapilio_fftw3 beside FFTW itself and beside FftPlan, with and without planning.
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <stdexcept>

#include "common.hpp"
#include "fftw3.h"
#include "papilio/fft.hpp"
#include "table.hpp"

namespace papilio::bench {
namespace {

/// One of two libraries that have the same names. Each is loaded apart, so that neither calls the other.
class Library {
 public:
  Library(const std::string& path, bool is_single)
      : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)), prefix_(is_single ? "fftwf_" : "fftw_") {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
  }

  /// The two precisions differ only in what pointers point to, so the types of double precision serve both.
  template <class Function>
  [[nodiscard]] auto function(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, (prefix_ + name).c_str()));
  }

 private:
  void* handle_;
  std::string prefix_;
};

enum class Job { complex, split, r2c, c2r, dct2, r2hc };

struct DropInCase {
  std::string name;
  Job job;
  std::vector<int> lengths;
  int batch = 1;
  bool is_single = false;
};

/// Dense arrays that are apart, and the plans of each contender for them.
class Contest {
 public:
  explicit Contest(const DropInCase& row) : row_(row), in_(array(false)), out_(array(true)) { fill(); }

  [[nodiscard]] std::shared_ptr<fftw_plan_s> plan(const Library& library, unsigned flags) {
    return {new_plan(library, flags | FFTW_PRESERVE_INPUT),
            library.function<decltype(fftw_destroy_plan)>("destroy_plan")};
  }

  /// Nothing, if FftPlan has no such transform.
  [[nodiscard]] Work native() {
    if (row_.job == Job::split || row_.job == Job::r2hc) return [] {};
    const bool is_inverse = row_.job == Job::c2r;
    FftOptions options{.kind = row_.job == Job::r2c    ? FftKind::real_input
                               : row_.job == Job::dct2 ? FftKind::dct2
                               : is_inverse            ? FftKind::real_output
                                                       : FftKind::complex,
                       .norm = is_inverse ? Norm::forward : Norm::backward};
    for (const int length : row_.lengths) options.shape.push_back(length);
    const FftPlan plan(Device::cpu({.threads = 1}), in_.layout(), options);
    const auto workspace = std::make_shared<Buffer<std::uint8_t>>(
        Device(), Extents{static_cast<std::int64_t>(plan.workspace_bytes())});
    return [plan, workspace, is_inverse, in = View<const void>(in_), out = View<void>(out_),
            run = RunOptions{.workspace = span_of(*workspace)}] {
      is_inverse ? plan.inverse(in, out, run) : plan.forward(in, out, run);
    };
  }

  /// FFTW_MEASURE overwrites the input.
  void fill() {
    for (std::int64_t index = 0; index < reals_in(in_); ++index) {
      const double value = static_cast<double>(random_word(index) >> 11) * 0x1p-52 - 1;
      if (row_.is_single) {
        static_cast<float*>(in_.data())[index] = static_cast<float>(value);
      } else {
        static_cast<double*>(in_.data())[index] = value;
      }
    }
  }

  /// Throws unless the two give the same result.
  void compare(const Work& ours, const Work& theirs) {
    const auto result = [&](const Work& work) {
      work();
      const auto* const floats = static_cast<const float*>(out_.data());
      const auto* const doubles = static_cast<const double*>(out_.data());
      return row_.is_single ? std::vector<double>(floats, floats + reals_in(out_))
                            : std::vector(doubles, doubles + reals_in(out_));
    };
    const std::vector<double> a = result(ours);
    const std::vector<double> b = result(theirs);
    const double bound = (row_.is_single ? 1e-5 : 1e-13) *
                         std::sqrt(std::inner_product(b.begin(), b.end(), b.begin(), 0.0) / b.size());
    if (!std::ranges::equal(a, b, [&](double x, double y) { return std::abs(x - y) <= bound; }))
      throw std::runtime_error(row_.name + ": the results differ");
  }

 private:
  [[nodiscard]] std::int64_t real_bytes() const { return row_.is_single ? 4 : 8; }
  [[nodiscard]] std::int64_t reals_in(const Buffer<void>& array) const {
    return array.layout().size() * static_cast<std::int64_t>(size_of(array.layout().type())) / real_bytes();
  }

  [[nodiscard]] Buffer<void> array(bool is_output) const {
    const bool is_half = row_.job == (is_output ? Job::r2c : Job::c2r);
    const bool is_complex = is_half || row_.job == Job::complex || row_.job == Job::split;
    Extents shape{row_.batch};
    for (const int length : row_.lengths) shape.push_back(length);
    if (is_half) shape[shape.size() - 1] = row_.lengths.back() / 2 + 1;
    const Type real = row_.is_single ? Type::float32 : Type::float64;
    return {Device(), !is_complex ? real : row_.is_single ? Type::complex64 : Type::complex128, shape};
  }

  fftw_plan new_plan(const Library& library, unsigned flags) {
    const auto many = [&]<class In, class Out, class... More>(
                          fftw_plan (*planner)(int, const int*, int, In*, const int*, int, int, Out*,
                                               const int*, int, int, More...),
                          auto... more) {
      return planner(static_cast<int>(row_.lengths.size()), row_.lengths.data(), row_.batch,
                     static_cast<In*>(in_.data()), nullptr, 1, static_cast<int>(in_.layout().strides()[0]),
                     static_cast<Out*>(out_.data()), nullptr, 1, static_cast<int>(out_.layout().strides()[0]),
                     more..., flags);
    };
    const std::vector kinds(row_.lengths.size(), row_.job == Job::dct2 ? FFTW_REDFT10 : FFTW_R2HC);
    switch (row_.job) {
      case Job::complex:
        return many(library.function<decltype(fftw_plan_many_dft)>("plan_many_dft"), FFTW_FORWARD);
      case Job::r2c: return many(library.function<decltype(fftw_plan_many_dft_r2c)>("plan_many_dft_r2c"));
      case Job::c2r: return many(library.function<decltype(fftw_plan_many_dft_c2r)>("plan_many_dft_c2r"));
      case Job::dct2:
      case Job::r2hc:
        return many(library.function<decltype(fftw_plan_many_r2r)>("plan_many_r2r"), kinds.data());
      case Job::split: break;
    }
    const fftw_iodim line{row_.lengths[0], 1, 1};
    const auto part = [&](Buffer<void>& array, int index) {
      return reinterpret_cast<double*>(static_cast<char*>(array.data()) + index * line.n * real_bytes());
    };
    return library.function<decltype(fftw_plan_guru_split_dft)>("plan_guru_split_dft")(
        1, &line, 0, nullptr, part(in_, 0), part(in_, 1), part(out_, 0), part(out_, 1), flags);
  }

  DropInCase row_;
  Buffer<void> in_;
  Buffer<void> out_;
};

void time_case(const DropInCase& row) {
  const Library ours(row.is_single ? PAPILIO_FFTW3F_PATH : PAPILIO_FFTW3_PATH, row.is_single);
  const Library theirs(row.is_single ? "libfftw3f.so.3" : "libfftw3.so.3", row.is_single);
  Contest contest(row);
  const auto planned = [&](const Library& library, unsigned flags) -> Work {
    library.function<decltype(fftw_forget_wisdom)>("forget_wisdom")();
    return [plan = contest.plan(library, flags),
            execute = library.function<decltype(fftw_execute)>("execute")] { execute(plan.get()); };
  };
  const auto once = [&](const Library& library, unsigned flags) -> Work {
    return [&, flags] { planned(library, flags)(); };
  };

  const std::vector<Timing> whole =
      by_turns({once(ours, FFTW_ESTIMATE), once(theirs, FFTW_ESTIMATE)}, wall_clock, 0.2, 30);
  Work measured;
  const double measuring = wall_clock([&] { (measured = planned(theirs, FFTW_MEASURE))(); }, 1);
  contest.fill();
  const Work replaced = planned(ours, FFTW_ESTIMATE);
  contest.compare(replaced, measured);
  // Each library's two plans take turns apart from the other's, so that each of two finds the caches alike.
  const std::vector<Timing> runs = by_turns({replaced, contest.native()}, wall_clock, 0.5, 200);
  const std::vector<Timing> peers =
      by_turns({planned(theirs, FFTW_ESTIMATE), measured}, wall_clock, 0.5, 200);

  const bool has_native = row.job != Job::split && row.job != Job::r2hc;
  fmt::print("| {} | {} | {} | {} | {} | {} | {} | {} |\n", row.name, duration(runs[0].best),
             duration(has_native ? runs[1].best : 0), duration(peers[0].best), duration(peers[1].best),
             duration(whole[0].best), duration(whole[1].best), duration(measuring));
  std::fflush(stdout);
}

void time_drop_in(const Options& options, Table& /*table*/) {
  const std::vector<DropInCase> rows{
      {"c128 16", Job::complex, {16}},
      {"c128 64", Job::complex, {64}},
      {"c128 1000", Job::complex, {1000}},
      {"c128 1009", Job::complex, {1009}},
      {"c128 1024", Job::complex, {1024}},
      {"c64 1024", Job::complex, {1024}, 1, true},
      {"c128 65536", Job::complex, {65536}},
      {"c128 2^20", Job::complex, {1 << 20}},
      {"c64 256, batch of 1000", Job::complex, {256}, 1000, true},
      {"c128 512 x 512", Job::complex, {512, 512}},
      {"c64 64 x 64 x 64", Job::complex, {64, 64, 64}, 1, true},
      {"f32 r2c 4096", Job::r2c, {4096}, 1, true},
      {"f64 c2r 4096", Job::c2r, {4096}},
      {"f64 r2c 1024 x 1024", Job::r2c, {1024, 1024}},
      {"f64 REDFT10 1024", Job::dct2, {1024}},
      {"f32 REDFT10 512 x 512", Job::dct2, {512, 512}, 1, true},
      {"f64 R2HC 4096", Job::r2hc, {4096}},
      {"c128 split 4096", Job::split, {4096}},
  };
  fmt::print(
      "| Transform | Run: Papilio | `FftPlan` | FFTW, estimate | FFTW, measure "
      "| Plan and run: Papilio | FFTW, estimate | FFTW, measure |\n|---|---|---|---|---|---|---|---|\n");
  for (const DropInCase& row : rows) {
    if (options.wants(row.name)) time_case(row);
  }
}

}  // namespace
}  // namespace papilio::bench

int main(int argc, char** argv) {
  return papilio::bench::run_program(argc, argv, papilio::bench::time_drop_in);
}
