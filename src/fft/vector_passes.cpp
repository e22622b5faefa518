// Chooses how a CPU runs each stage of a Fourier transform, by a model of its cost in cycles for each point.
#include <map>

#include "base/bytes.hpp"
#include "base/element.hpp"
#include "fft/bundle_axes.hpp"
#include "fft/chirp.hpp"
#include "fft/planner.hpp"
#include "fft/vector_candidates.hpp"

namespace papilio::fft_planner {
namespace {

using recipe::FftStage;

/// A chain's slab should take at most the first of these times L2. If none does, the second limits a slab
/// that stays in L3.
constexpr std::array slab_limits{2, 16};

/// Shorter lines would not repay the planning of their parts.
constexpr i64 min_split_points = 8192;

/// The lengths to which a convolution may be padded.
std::vector<i64> convolution_lengths(i64 least) {
  std::vector<i64> lengths = smooth_lengths(least, std::array{2, 3, 5});
  std::erase_if(lengths, [](i64 length) { return length / (length & -length) > 135; });
  return lengths;
}

bool is_odd_real(const FftStage& stage) { return stage.kind != FftKind::complex && !stage.halved; }

class VectorChooser {
 public:
  VectorChooser(const recipe::Fft& fft, const Machine& machine)
      : fft_(fft),
        machine_(machine),
        rates_(machine.cpu_rates().fft),
        point_bytes_(point_bytes_of(fft.ring)) {
    const auto widest = static_cast<int>(2 * machine.vector_bytes / point_bytes_);
    for (int lanes = widest; machine.has_fft_vectors && lanes >= std::min(widest, 4); lanes /= 2) {
      widths_.emplace_back(machine, point_bytes_, fft.output.size(), lanes);
    }
    widths_.emplace_back(machine, point_bytes_, fft.output.size(), 1);
  }

  void arrange(FftStage& stage, const Extents& from, const Extents& to) {
    stage.halved = stage.kind != FftKind::complex && stage.length % 2 == 0;
    Candidate best = line(stage.points(), is_odd_real(stage));
    consider_parts(stage, best);
    add_line_costs(stage, from, to, best);
    if (stage.axis >= 0 && stage.lines() > 1) {
      for (Vectors& vectors : widths_) {
        best.consider(columns(stage, from, to, vectors));
        // Bundles have only the native vectors of each instruction set.
        if (vectors.lanes() * point_bytes_ >= std::min(64, 2 * machine_.vector_bytes) &&
            machine_.has_fft_vectors)
          best.consider(bundles(stage, from, to, vectors));
      }
    }
    stage.across = best.across;
    if (best.across) stage.parts.clear();
    stage.bundled = best.bundled;
    stage.rader = best.rader;
    stage.lanes = best.lanes;
    stage.padded = best.padded;
    stage.passes = std::ranges::find(widths_, best.lanes, &Vectors::lanes)->passes_of(best);
    stage.cost = best.cost;
  }

 private:
  /// Gives the stage parts, and puts their cost in `best`, if that is lower. They pay where a convolution of
  /// the whole line would leave the cache, and for an odd real line. The factors tried are the largest prime
  /// and the rest, and two that are about equal.
  void consider_parts(FftStage& stage, Candidate& best) {
    const i64 n = stage.points();
    const bool odd_real = is_odd_real(stage);
    if (n < min_split_points || !machine_.has_fft_vectors || (best.padded == 0 && !odd_real)) return;
    const std::vector<i64> primes = prime_factors(n);
    if (primes.size() == 1) return;
    std::array<i64, 2> even{1, 1};
    for (auto prime = primes.rbegin(); prime != primes.rend(); ++prime)
      *std::ranges::min_element(even) *= *prime;
    std::vector<i64> firsts{std::ranges::min(even)};
    if (best.padded > 0 && firsts[0] != n / primes.back()) firsts.push_back(n / primes.back());

    const int lanes = widths_.front().lanes();
    const Type complex = fft_.work.type();
    for (const i64 n1 : firsts) {
      const i64 n2 = n / n1;
      const i64 rows = odd_real ? n1 / 2 + 1 : n1;
      const FftKind kind = odd_real ? stage.kind : FftKind::complex;
      std::vector<FftStage> parts{
          {.axis = 0,
           .kind = kind,
           .length = n1,
           .source_type = kind == FftKind::real_input ? math::part_of(complex) : complex,
           .sink_type = kind == FftKind::real_output ? math::part_of(complex) : complex},
          {.axis = 1, .length = n2, .shape = {rows, n2}, .source_type = complex, .sink_type = complex}};
      parts[0].shape = {parts[0].used_points(), n2};
      for (FftStage& part : parts) arrange(part, {n2, 1}, {n2, 1});
      const double share = static_cast<double>(rows) / static_cast<double>(n1);
      // The twist and the transpose are trips of their own.
      const double between =
          20.0 / lanes + (n1 < 4 ? rates_.gather : 0) + 3 * widths_.front().trip_cost(rows * n2);
      const double cost = parts[0].cost + share * (parts[1].cost + between);
      if (cost >= best.cost) continue;
      best = {cost, lanes};
      stage.parts = std::move(parts);
    }
  }

  /// Takes the cost of a line's complex transform to that of the stage, if it runs one line at a time.
  void add_line_costs(const FftStage& stage, const Extents& from, const Extents& to, Candidate& best) {
    // Each wrapper makes about two trips over its points.
    const int wrappers = int{stage.kind != FftKind::complex} + (stage.trig.type > 0 ? 2 : 0);
    const auto points = static_cast<double>(stage.points());
    best.cost += wrappers * 8.0 / best.lanes + (2 + 2 * wrappers) * rates_.call / points;
    // Only the last step of a single pass prefetches the next line.
    const bool prefetches =
        stage.parts.empty() && best.passes[1].length == 0 && best.padded == 0 && stage.trig.type == 0;
    best.cost += widths_.front().far_trip_cost(fft_.output.size() / 4) * (prefetches ? 0.25 : 1);
    if (stage.axis >= 0) {
      // Lines are transposed in vectors if they have enough neighbours.
      const double share = from[stage.axis] >= 4 ? 0.5 : 1;
      best.cost += rates_.gather * share * (int{from[stage.axis] != 1} + int{to[stage.axis] != 1});
    }
    best.cost *= points / static_cast<double>(stage.length);
  }

  /// Complex transforms of dense columns, straight from the source to the sink.
  Candidate columns(const FftStage& stage, const Extents& from, const Extents& to, Vectors& vectors) {
    Walk batch(stage.shape, from, to, stage.axis);
    const WalkAxis items = batch.take(batch.densest(vectors.lanes()));
    if (stage.kind != FftKind::complex || stage.trig.type > 0 ||
        smooth_divisors(stage.length, largest_prime).empty())
      return {};
    Candidate candidate = vectors.across(stage.length, items.extent);
    const bool full = items.extent >= vectors.lanes();
    candidate.cost += rates_.gather * (full ? int{items.from_stride != 1} + int{items.to_stride != 1} : 2);
    candidate.cost += rates_.call / static_cast<double>(stage.length * candidate.passes[0].width);
    candidate.across = true;
    return candidate;
  }

  Candidate bundles(const FftStage& stage, const Extents& from, const Extents& to, Vectors& vectors) {
    const i64 n = stage.points();
    const int lanes = vectors.lanes();
    const bool odd_real = is_odd_real(stage);
    // The cycles for a product of a packet, and for the pair of packets in real-FFT post-processing.
    const double product = rates_.access + 1.5;
    const double pair = 2 * rates_.access + 7;
    const double wrappers =
        static_cast<double>(n) * (stage.halved ? pair / 2
                                  : stage.trig.type > 0 || stage.kind == FftKind::real_output
                                      ? (odd_real ? 1 : 2) * product
                                      : 0);

    Candidate best;
    double best_cycles = best.cost;
    i64 best_packets = 0;
    const auto consider = [&](i64 padded, bool rader, i64 packets, double cycles) {
      // The rows of strided lines pass through L2 beside the tile, and only a convolution repays a larger
      // one.
      const i64 quarters = padded == 0 && from[stage.axis] != 1 ? 2 : 3;
      if (packets * lanes * point_bytes_ > machine_.cache_bytes * quarters / 4) return;
      const int trips = padded > 0 || stage.halved ? 4 : 3;
      cycles += wrappers +
                trips * static_cast<double>(packets * lanes) *
                    vectors.trip_cost(std::min(packets * lanes, machine_.cache_bytes / 2 / point_bytes_));
      if (cycles >= best_cycles) return;
      best = {0, lanes, padded, {Candidate::Pass{padded > 0 ? padded : n}}, 0, true, true, rader};
      best_cycles = cycles;
      best_packets = packets;
    };
    const auto convolution = [&](i64 length, double maps) {
      return 2 * vectors.bundle_cycles(length) + maps + 2 * rates_.call;
    };

    if (n * lanes * point_bytes_ > machine_.cache_bytes * 3 / 2) return best;
    if (!smooth_divisors(n, largest_prime).empty())
      consider(0, false, odd_real ? n / 2 + 1 : n, vectors.bundle_cycles(n) * (odd_real ? 0.55 : 1));
    if (smooth_divisors(n, 31).empty()) {
      const bool prime = prime_factors(n).size() == 1;
      if (prime && !odd_real && !smooth_divisors(n - 1, largest_prime).empty())
        consider(n - 1, true, 2 * n, convolution(n - 1, product * static_cast<double>(n)));
      const bool folds = prime && odd_real;
      for (const i64 padded : convolution_lengths(folds ? n - 2 : recipe::Chirp::min_padded(n, odd_real))) {
        const double maps = folds ? (pair + rates_.access) / 2 * static_cast<double>(padded)
                                  : product * static_cast<double>(padded + 2 * n);
        consider(padded, folds, 2 * padded, convolution(padded, maps));
      }
    }
    if (!best.bundled) return best;
    const BundleWork work{lanes, best_packets * lanes * point_bytes_, best_cycles + 2 * rates_.call};
    best.cost =
        bundle_axes(stage, stage.shape, from, to, work, machine_).cost / static_cast<double>(stage.length);
    // The tile of strided lines is wide, and so goes beyond L1.
    if (from[stage.axis] != 1)
      best.cost += 2 * rates_.beyond_l1 * static_cast<double>(bytes_of(stage.sink_type));
    return best;
  }

  Candidate smooth_line(i64 n) {
    Candidate best;
    if (const std::vector<i64> divisors = smooth_divisors(n, largest_prime); !divisors.empty()) {
      for (Vectors& vectors : widths_) best.consider(vectors.along(divisors));
    }
    return best;
  }

  /// As `smooth_line`. The lengths that others are padded to are few, so each thread remembers their
  /// candidates.
  Candidate padded_line(i64 n) {
    if (machine_.own_cpu_rates != nullptr) return smooth_line(n);
    thread_local std::map<std::array<i64, 6>, Candidate> known;
    const Vectors& widest = widths_.front();
    const std::array<i64, 6> key{
        n,
        point_bytes_,
        widest.lanes(),
        machine_.near_bytes,
        machine_.cache_bytes,
        (widest.far_trip_cost(fft_.output.size()) > 0 ? 1 : 0) + (machine_.has_fast_doubles ? 2 : 0)};
    const auto found = known.find(key);
    return found != known.end() ? found->second : known[key] = smooth_line(n);
  }

  /// The best candidate for one line. With a prime factor above 13, Bluestein's algorithm competes too.
  Candidate line(i64 n, bool odd_real) {
    Candidate best = smooth_line(n);
    if (!smooth_divisors(n, 13).empty()) return best;
    for (const i64 padded : convolution_lengths(recipe::Chirp::min_padded(n, odd_real))) {
      Candidate candidate = padded_line(padded);
      candidate.cost = (2 * candidate.cost + 12.0 / candidate.lanes) * static_cast<double>(padded) /
                       static_cast<double>(n);
      candidate.padded = padded;
      best.consider(candidate);
    }
    return best;
  }

  const recipe::Fft& fft_;
  const Machine& machine_;
  const CpuRates::Fft& rates_;
  i64 point_bytes_;
  std::vector<Vectors> widths_;
};

/// Chains the longest run of stages that has a slab of at most these bytes, if there is one. A chain begins
/// with the first stage, or ends with the last.
bool chain_within(recipe::Fft& fft, i64 max_bytes) {
  const std::span stages(fft.stages);
  for (std::size_t count = stages.size(); count > 1; --count) {
    for (const std::span<FftStage> run : {stages.first(count), stages.last(count)}) {
      const int inner = std::ranges::min(run, {}, &FftStage::axis).axis;
      // The mirror of a spectrum reaches along all of its axes.
      if (inner <= 0 || (run.back().mirrored_axes != 0 && count < stages.size())) continue;
      i64 slabs = 1;
      for (int axis = 0; axis < inner; ++axis) slabs *= run[0].shape[axis];
      const FftStage& last = run.back();
      if (slabs == 1 || last.lines() / slabs * last.sink_points() * bytes_of(last.sink_type) > max_bytes)
        continue;
      for (FftStage& stage : run.first(count - 1)) stage.chained = true;
      return true;
    }
  }
  return false;
}

}  // namespace

void arrange_for_vectors(recipe::Fft& fft, const Machine& machine) {
  VectorChooser chooser(fft, machine);
  for (FftStage& stage : fft.stages) {
    if (stage.mirrored_axes == 0) {
      chooser.arrange(stage, fft.source_strides(stage), fft.sink_strides(stage));
    } else {
      stage.lanes = fft.stages[0].lanes;
    }
  }
  if (bytes_of(fft.output) <= machine.cache_bytes / 2) return;
  for (const int limit : slab_limits) {
    if (chain_within(fft, limit * machine.cache_bytes)) break;
  }
}

}  // namespace papilio::fft_planner
