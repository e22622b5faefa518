// The Fourier transforms that are timed, their data and their check.
#include "fft/problem.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <random>

#include "common.hpp"

namespace papilio::bench {
namespace {

/// Random values repeat after this prime number of them, and this many are compared at each end.
constexpr std::int64_t period = 1048573;

Layout layout_of(const FftProblem& problem, bool halved, bool real) {
  Extents shape;
  if (problem.batch > 1) shape.push_back(problem.batch);
  for (const int length : problem.lengths) shape.push_back(length);
  if (halved) shape[shape.size() - 1] = problem.lengths.back() / 2 + 1;
  using enum Type;
  return {real ? (problem.single ? float32 : float64) : (problem.single ? complex64 : complex128), shape};
}

template <class Real>
std::int64_t reals_in(const Buffer<void>& buffer) {
  return buffer.layout().size() * static_cast<std::int64_t>(size_of(buffer.layout().type()) / sizeof(Real));
}

template <class Real>
void fill(Buffer<void>& buffer, bool spoilt) {
  static const std::vector<Real> random = [] {
    std::mt19937 engine(1);
    std::vector<Real> values(period);
    for (Real& value : values) value = std::uniform_real_distribution<Real>(-1, 1)(engine);
    return values;
  }();
  static const std::vector<Real> nans(period, std::numeric_limits<Real>::quiet_NaN());
  for (std::int64_t first = 0; first < reals_in<Real>(buffer); first += period) {
    const Extents count{std::min(period, reals_in<Real>(buffer) - first)};
    copy(View<const Real>((spoilt ? nans : random).data(), count),
         View<Real>(static_cast<Real*>(buffer.data()) + first, count, buffer.device()));
  }
}

template <class Real>
std::vector<double> ends_of(const Buffer<void>& buffer, Stream stream) {
  const std::int64_t count = std::min(period, reals_in<Real>(buffer));
  std::vector<Real> values(2 * count);
  copy(View<const Real>(static_cast<const Real*>(buffer.data()), {2, count},
                        {reals_in<Real>(buffer) - count, 1}, buffer.device()),
       View<Real>(values.data(), {2, count}), stream);
  return {values.begin(), values.end()};
}

int prime_from(int n) {
  for (int factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return prime_from(n + 1);
  }
  return n;
}

}  // namespace

std::string FftProblem::name() const {
  const bool is_cube = std::ranges::count(lengths, lengths[0]) == std::ssize(lengths);
  std::string size =
      !is_cube ? fmt::format("{}", fmt::join(lengths, "x"))
               : count_name(lengths[0]) + (lengths.size() > 1 ? fmt::format("^{}", lengths.size()) : "");
  if (batch > 1) size += fmt::format(", {} times", count_name(batch));
  return fmt::format("{}{}fft {} {}", inverse ? "i" : "", real ? "r" : "", single ? "f32" : "f64", size);
}

std::int64_t FftProblem::points() const { return signal().size() / batch; }
Layout FftProblem::signal() const { return layout_of(*this, false, real); }
Layout FftProblem::spectrum() const { return layout_of(*this, real, false); }

FftPlan FftProblem::plan(const Device& device) const {
  const std::vector<std::int64_t> shape(lengths.begin(), lengths.end());
  return {device,
          inverse ? spectrum() : signal(),
          {.shape = Extents(shape),
           .kind = !real     ? FftKind::complex
                   : inverse ? FftKind::real_output
                             : FftKind::real_input,
           .norm = inverse ? Norm::forward : Norm::backward,
           .directions = inverse ? Directions::inverse : Directions::forward}};
}

std::vector<FftProblem> fft_sweep(bool single, const std::vector<int>& near) {
  std::vector<FftProblem> problems;
  for (const int n : near) {
    const auto smooth = [](int least, bool real) { return static_cast<int>(next_fast_len(least, real)); };
    for (const int length : {n / 4 * 3, smooth(n / 16 * 15 - 1, true), n, smooth(n + 1, false), prime_from(n),
                             n / 16 * 17, 2 * n}) {
      problems.push_back({.single = single, .lengths = {length}, .inverse = problems.size() % 2 != 0});
    }
    for (const bool inverse : {false, true}) problems.push_back({single, {2 * n}, true, inverse});
  }
  return problems;
}

FftData::FftData(const FftProblem& problem, const Device& device, Stream stream)
    : problem(problem),
      in(device, (problem.inverse ? problem.spectrum() : problem.signal()).type(),
         (problem.inverse ? problem.spectrum() : problem.signal()).shape()),
      out(device, (problem.inverse ? problem.signal() : problem.spectrum()).type(),
          (problem.inverse ? problem.signal() : problem.spectrum()).shape()),
      stream_(stream) {}

Work FftData::ours(const FftPlan& plan) {
  const auto workspace = std::make_shared<Buffer<std::uint8_t>>(
      in.device(), Extents{static_cast<std::int64_t>(plan.workspace_bytes())});
  const RunOptions options{.stream = stream_, .workspace = span_of(*workspace)};
  return [plan, workspace, options, from = View<const void>(in), to = View<void>(out),
          inverse = problem.inverse] {
    inverse ? plan.inverse(from, to, options) : plan.forward(from, to, options);
  };
}

std::vector<double> FftData::sample_of(const Work& work) {
  const auto fill_buffer = problem.single ? fill<float> : fill<double>;
  if (problem.real && problem.inverse) {  // Libraries differ on spectra that no real signal has.
    FftProblem forward = problem;
    forward.inverse = false;
    fill_buffer(out, false);
    forward.plan(in.device()).forward(out, in);
  } else {
    fill_buffer(in, false);
  }
  fill_buffer(out, true);
  work();
  return (problem.single ? ends_of<float> : ends_of<double>)(out, stream_);
}

void FftData::check(const Work& ours, const Peer& peer) {
  const std::vector<double> theirs = sample_of(peer.run);
  const std::vector<double> mine = sample_of(ours);
  double error = 0;
  double norm = 0;
  for (std::size_t index = 0; index < mine.size(); ++index) {
    error += (mine[index] - theirs[index]) * (mine[index] - theirs[index]);
    norm += theirs[index] * theirs[index];
  }
  const double bound = 6 * (problem.single ? 0x1p-23 : 0x1p-52) * std::sqrt(std::log2(problem.points()));
  if (!(std::sqrt(error / norm) <= bound)) {
    throw std::runtime_error(fmt::format("Papilio and {} differ by {:.2g} on {}", peer.name,
                                         std::sqrt(error / norm), problem.name()));
  }
}

}  // namespace papilio::bench
