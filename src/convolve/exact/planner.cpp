// Plans exact convolution: its tiles, its primes, and the policy by which each tile chooses a strategy.
#include <cmath>

#include "convolve/exact/memory.hpp"
#include "convolve/no_plan.hpp"
#include "convolve/tiling.hpp"
#include "network/twiddles.hpp"

namespace papilio::recipe {

bool has_short_rows(const math::Convolution& job) {
  const math::Axis& row = job.axes[job.rank - 1];
  return job.has_integers && math::is_integer(job.result.type) && job.boundary == math::Boundary::zero &&
         row.is_convolved() && taps_of(job) == static_cast<double>(row.filter) &&
         std::max(row.signal, row.filter) <= max_short_row;
}

std::ostream& operator<<(std::ostream& stream, const ExactSums& /*convolution*/) {
  return stream << "exact direct sums\n";
}

std::ostream& operator<<(std::ostream& stream, const ExactTiles& convolution) {
  const Tiling& tiling = convolution.tiling;
  const i64 tiles = tiling.count(convolution.job).all();
  stream << "exact, " << tiles << (tiles == 1 ? " tile of " : " tiles of ") << tiling.shape(&math::Cut::tile);
  if (convolution.asked == ConvolutionMethod::direct) return stream << ", by direct sums\n";
  if (convolution.asked != ConvolutionMethod::transform) stream << ", each by its own strategy";
  return stream << ", with primes under 2^" << (tiling.network.ring == rings::float50 ? 50 : 31) << '\n'
                << tiling.network;
}

}  // namespace papilio::recipe

namespace papilio::convolve_planner {
namespace {

using math::exact::Policy;

/// A cell of a short row of integers takes as long as this many of its terms, each of which takes about as
/// long as a wide vector's.
constexpr double short_cell_terms = 12;

/// With fewer cells than this on a multiprocessor, most of its threads are idle.
constexpr double busy_threads = 512;

/// A truncated transform keeps the first of these counts of bits of the filter's total, beyond the result's
/// precision; and the second in all, beyond twice that precision. They pay for the spread of a tile's values,
/// and leave few cells undecided.
constexpr int spare_filter_bits = 56;
constexpr int spare_truncated_bits = 90;
/// On a GPU: the most memory for the states and queues of the tiles of one round.
constexpr i64 round_bytes = 64 << 20;
/// Axes shorter than 2^min_root_bits share the list of that length.
constexpr int min_root_bits = 16;

/// The most bits that an input's numbers can span, given its type and the fill: from the lowest to the
/// highest.
int max_bits(const math::Convolution& job, math::Role role) {
  const Type type = math::operand_of(job, role).type;
  const bool is_integer = math::is_integer(type);
  int low = is_integer ? 0 : math::exact::target_of(type, {}, false).min_exponent;
  int top = is_integer ? 8 * static_cast<int>(size_of(type)) : std::ilogb(math::range_of(type).greatest) + 1;
  for (const double fill : {job.fill.re, job.fill.im}) {
    if (role == math::Role::filter || fill == 0 || !std::isfinite(fill)) continue;
    const math::exact::Term term = math::exact::term_of(fill);
    low = std::min(low, term.exponent + std::countr_zero(term.magnitude));
    top = std::max(top, std::ilogb(fill) + 1);
  }
  return top - low;
}

/// For a recipe that has its cuts: sets its ring, its list of primes, a lower bound on their bits, and the
/// most primes that any values can need.
void choose_primes(recipe::ExactTiles& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  // The last bit covers the excess of math::exact::log2_above, by which a tile counts its primes.
  const double bits = max_bits(job, math::Role::signal) + max_bits(job, math::Role::filter) +
                      std::log2(recipe::taps_of(job) * math::parts_of(job)) + math::exact::spare_bits + 1;
  const auto suffices = [&](RingId ring, int root_bits) {
    convolution.tiling.network.ring = ring;
    convolution.list = &recipe::ExactPrimes::of(ring, root_bits);
    convolution.max_primes = 0;
    for (const u64 prime : convolution.list->primes()) {
      convolution.policy.prime_bits = std::log2(static_cast<double>(prime)) - 0x1p-30;
      if (++convolution.max_primes * convolution.policy.prime_bits >= bits) return true;
    }
    return false;
  };
  // Few primes of 31 bits have the roots for a long axis. Where those are too few, it takes primes of 50
  // bits.
  const int axis_bits = log2_down(std::ranges::max(convolution.tiling.cuts, {}, &math::Cut::tile).tile);
  if (machine.has_fast_doubles || !suffices(rings::word31, std::max(axis_bits, min_root_bits)))
    suffices(rings::float50, max_exact_bits);
}

/// Percival's bound on the error of one cell of a cyclic convolution in doubles, in units of u |a| |b|.
/// Here u = 2^-53, and |a| and |b| are the inputs' 2-norms. To first order in u, and with N points:
///
/// 1. A transform is a chain of stages: levels of radix-2 butterflies, and products with twiddles. Each is a
///    unitary map times a constant, and each of its operations has a relative error. Let d u be the sum of
///    those errors along the chain.
/// 2. A unitary map keeps the 2-norm of earlier errors. So the spectrum of a, whose norm is sqrt(N) |a|, is
///    off by at most d u sqrt(N) |a| in that norm. The same holds for b.
/// 3. By Cauchy-Schwarz, the spectra's pointwise product P has a 1-norm of at most N |a| |b|. In that norm it
///    is off by d u N |a| |b| for each spectrum, and by p u N |a| |b| for its own rounding.
/// 4. A cell is the sum of all P[k] times roots of unity, divided exactly by N. So the error of P costs it
///    at most (2 d + p) u |a| |b|. Each P[k] reaches the cell by one path, which goes through each stage
///    once, so the inverse transform's own roundings add at most d u |a| |b|.
///
/// The total is 3 d + p. A step counts as log2(radix) levels, so all radices must be powers of two.
double fourier_error(const recipe::Network& network, const Machine& machine) {
  const bool fuses = machine.kind != Machine::Kind::vectors || machine.has_fma;
  // The p above. A complex product is off by 2 u with a fused multiply-add (Jeannerod, Kornerup, Louvet and
  // Muller), and by sqrt(5) u without (Brent, Percival and Zimmermann). A complex sum is off by u.
  const double product = fuses ? 2 : 2.24;
  // Within a step, the first two levels multiply only by 1 and -i, which is exact. Later ones multiply by
  // roots of order 8 or 16, as cos (1 - i tan). Beside the sum's, that takes one rounding, or three if
  // unfused, and the rounded constants put the root off by under 0.7 u.
  const double root = fuses ? 1.7 : 3.7;
  // Each part of a tabled twiddle is off by at most 0.51 u, so the twiddle is off by 0.51 sqrt(2) u. A step
  // with many blocks may take each twiddle as the product of two such entries.
  constexpr double entry = 0.73;
  double each = 0;
  for (const recipe::Step& step : network.steps) {
    const int levels = log2_down(step.radix);
    each += levels + root * std::max(0, levels - 2);
    if (step.twiddled != math::Twiddled::none)
      each += product + (step.blocks <= recipe::min_full_table_blocks ? entry : 2 * entry + product);
  }
  // The 2 covers the rounding of the two ends of a cell's interval, and the factor covers all terms in u^2.
  return (3 * each + product + 2) * 1.001;
}

void set_policy(recipe::ExactTiles& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  const recipe::ExactMemory memory(convolution);
  const ExactRates& rates = machine.exact_rates();
  const bool vectors = machine.kind == Machine::Kind::vectors;
  Policy& policy = convolution.policy;
  policy.target = math::exact::target_of(job);
  policy.parts = memory.parts;
  policy.result_is_integer = math::is_integer(job.result.type);
  policy.points = static_cast<double>(memory.cells);
  policy.terms = recipe::taps_of(job) * memory.parts;
  const int precision = 1 - policy.target.spacing_exponent;
  policy.cut_bits = precision + spare_filter_bits;
  if (memory.may_estimate() && !policy.result_is_integer)
    policy.cut_primes =
        static_cast<int>(std::ceil((2 * precision + spare_truncated_bits) / policy.prime_bits));
  policy.fourier_error = std::log2(fourier_error(convolution.fourier.network, machine)) - 53;

  // A filter's transforms are shared by its tiles.
  const double share = 1 + 0.5 / static_cast<double>(convolution.tiling.count(job).tiles);
  const auto transform_time = [&](const recipe::Tiling& tiling, double level, double rest) {
    const auto trips = static_cast<double>(2 * tiling.network.passes.size() - 1);
    const double words = static_cast<double>(tiling.bytes()) / 8;
    return share * (policy.points * (level * std::log2(policy.points) + rest) + words * trips * rates.trip);
  };
  policy.fourier_time = never;
  if (memory.may_estimate() && (vectors || job.limbs == 0)) {
    policy.fourier_time = transform_time(convolution.fourier, memory.parts * rates.fourier_level,
                                         memory.parts * rates.rounding / 2);
  }
  policy.prime_time = memory.may_transform()
                          ? transform_time(convolution.tiling, rates.prime_level, rates.prime_rest)
                          : never;
  policy.rounding_time = rates.rounding;
  policy.pair_time = rates.prime_pair;

  const bool may_sum = convolution.asked != ConvolutionMethod::transform;
  policy.sums_time = may_sum ? policy.points * rates.listing : never;
  // On a CPU, a run of cells skips the listed numbers that lie too far before it or after it.
  const int first = convolution.tiling.first_axis();
  policy.reach = vectors ? static_cast<double>(job.axes[first].filter) /
                               static_cast<double>(convolution.tiling.cuts[first].tile)
                         : 1;
  // On a GPU, threads go over nearly all points of a tile, and a tile by itself is slow. So one at the end of
  // the result must not look cheap for its few cells.
  policy.min_summed_cells = vectors ? 0 : policy.points;
  const double rows = policy.terms / static_cast<double>(job.axes[job.rank - 1].filter);
  const std::array tile_terms{rates.exact_chain_term, rates.chain_term, rates.double_double_term};
  const std::array cell_terms{rates.cell_chain_term, rates.cell_double_double_term, rates.cell_kulisch_term};
  for (int index = 0; index < 3; ++index) {
    policy.term_times[index] = tile_terms[index];
    policy.cell_times[index] =
        may_sum ? rates.cell + memory.parts * (rows * rates.cell_row + policy.terms * cell_terms[index])
                : never;
  }
}

/// The range of `count` ordinary values of a type.
math::exact::ExponentRange usual_range(Type type, double count) {
  const Type part = math::part_of(type);
  const int bits = math::is_integer(type)       ? std::min(8 * static_cast<int>(size_of(type)) - 1, 20)
                   : math::is_short_float(part) ? 24
                   : part == Type::float32      ? 42
                                                : 70;
  return {
      0,    std::log2(count) - 1, std::log2(count) / 2 - 1, -1, count, static_cast<double>(bits + 3), -bits,
      false};
}

/// The range of `count` integers that all have their type's largest magnitude.
math::exact::ExponentRange largest_range(Type type, double count) {
  const double top = 8 * static_cast<double>(size_of(type)) - (math::is_signed(type) ? 1 : 0) + 0.01;
  return {top, top + std::log2(count), top + std::log2(count) / 2, top, count, std::log2(count), 0, false};
}

/// Sets the workspace for the recipe's primes. Returns whether that fits.
bool set_memory(recipe::ExactTiles& convolution, const Machine& machine) {
  const recipe::ExactMemory memory(convolution);
  const int primes = convolution.primes;
  if (machine.kind == Machine::Kind::vectors) {
    convolution.workspace_bytes =
        memory.filter_bytes(primes) + memory.tile_bytes(primes) + memory.thread_bytes();
  } else {
    const recipe::Tiling::Count count = convolution.tiling.count(convolution.job);
    const i64 fixed = 2 * recipe::ExactMemory::state_bytes + memory.stage_bytes(primes);
    const i64 room = std::clamp<i64>((convolution.memory_limit - fixed) / 4, 0, round_bytes);
    convolution.tiles_at_once = std::clamp<i64>(room / memory.round_bytes(), 1, count.all());
    convolution.filters_at_once =
        std::clamp<i64>(std::min(convolution.tiles_at_once / count.tiles, room / convolution.fourier.bytes()),
                        1, count.filters);
    convolution.workspace_bytes = fixed + convolution.tiles_at_once * memory.round_bytes() +
                                  (convolution.filters_at_once - 1) * convolution.fourier.bytes();
  }
  if (convolution.workspace_bytes > convolution.memory_limit) return false;
  if (convolution.job.has_integers) return true;
  const i64 least = plan_repair(convolution.job, 0, 0, machine).workspace_bytes;
  convolution.workspace_bytes = std::max(convolution.workspace_bytes, least);
  return least <= convolution.memory_limit;
}

/// Completes a recipe that has its cuts. Returns its time, or `never` if it does not fit.
double complete_for_cuts(recipe::ExactTiles& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  const bool vectors = machine.kind == Machine::Kind::vectors;
  choose_primes(convolution, machine);
  convolution.keeps_spectra = convolution.keeps_spectra && vectors &&
                              convolution.memory_limit > no_limit / 2 &&
                              convolution.tiling.count(job).filters == 1;
  convolution.fourier = {convolution.tiling.cuts, {.ring = rings::complex128}, math::parts_of(job) == 1};
  for (recipe::Tiling* const tiling : {&convolution.tiling, &convolution.fourier})
    (vectors ? set_vector_network : set_block_network)(*tiling, job, machine);
  // Only the first step of all has narrow inputs, and a twiddle of 1 narrows those of the others.
  for (recipe::Step& step : std::span(convolution.tiling.network.steps).subspan(1))
    step.twiddled = math::Twiddled::rest;
  set_policy(convolution, machine);

  const auto tiles = static_cast<double>(convolution.tiling.count(job).all());
  const Policy& policy = convolution.policy;
  const math::exact::ExponentRange signal = usual_range(job.signal.type, policy.points * policy.parts);
  const math::exact::ExponentRange filter = usual_range(job.filter.type, policy.terms);
  const math::exact::Chooser chooser(policy, signal, filter,
                                     static_cast<double>(recipe::cells_of(job)) / tiles);
  const math::exact::TilePlan usual = chooser.after(math::exact::Strategy::none);
  convolution.usual = usual.strategy;
  if (job.has_integers && job.fill.re == 0 && usual.strategy == math::exact::Strategy::fourier) {
    const math::exact::ExponentRange max_signal = largest_range(job.signal.type, policy.points);
    const math::exact::ExponentRange max_filter = largest_range(job.filter.type, policy.terms);
    const math::exact::TilePlan worst =
        math::exact::Chooser(policy, max_signal, max_filter, policy.points).after({});
    convolution.is_settled = worst.snap != 0 && worst.bound < worst.slack;
  }
  convolution.primes = std::clamp(
      convolution.primes > 0 ? convolution.primes : chooser.after(math::exact::Strategy::cells).primes, 1,
      convolution.max_primes);
  if (!set_memory(convolution, machine)) return never;
  const ExactRates& rates = machine.exact_rates();
  const double reading = rates.stats * policy.points * policy.parts * stride_penalty(job, 64, 4);
  return rates.run + tiles * (usual.time + reading + rates.tile) / machine.processors;
}

/// Whether a limit leaves tiles so little larger than the filter that it is better refused.
bool is_starved(const recipe::ExactTiles& planned, recipe::ExactTiles start, double time,
                const Machine& machine) {
  const double points = planned.policy.points * static_cast<double>(planned.tiling.count(planned.job).all());
  if (start.memory_limit == no_limit ||
      points < slowest_fit * static_cast<double>(recipe::cells_of(planned.job)))
    return false;
  start.memory_limit = no_limit;
  return time > slowest_fit * complete(start, machine);
}

}  // namespace

double complete(recipe::ExactTiles& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  if (!job.axes[job.rank - 1].is_convolved()) return never;
  const recipe::ExactTiles start = convolution;
  // The cuts are those of a transform in doubles that has a part of the memory. That part shrinks until all
  // fits.
  for (i64 limit = start.memory_limit / 2;;) {
    recipe::OverlapSave model{{{.job = job, .memory_limit = limit}}};
    if (choose_tiles(model, machine) == never) return never;
    convolution = start;
    convolution.tiling.cuts = model.tiling.cuts;
    if (const double found = complete_for_cuts(convolution, machine); found < never)
      return is_starved(convolution, start, found, machine) ? never : found;
    limit = std::min(limit / 2, 2 * model.tiling.bytes());
  }
}

double complete(recipe::ExactSums& convolution, const Machine& machine) {
  const math::Convolution& job = convolution.job;
  const ExactRates& rates = machine.exact_rates();
  const double terms = recipe::terms_of(job) * math::parts_of(job) * math::parts_of(job);
  const auto cells = static_cast<double>(recipe::cells_of(job));
  if (machine.kind == Machine::Kind::vectors && recipe::has_short_rows(job))
    return cells * (terms + short_cell_terms) * machine.cpu_rates().direct.wide_packet_term;
  if (machine.kind == Machine::Kind::vectors)
    return cells * (rates.cell / 2 + terms * rates.cell_kulisch_term);
  convolution.workspace_bytes = recipe::flag_bytes;
  return 3 * machine.gpu_rates().launch + std::max(cells / machine.processors, busy_threads) * (terms + 4) *
                                              machine.gpu_rates().direct.exact_thread_term;
}

recipe::ExactTiles plan_again(const recipe::ExactTiles& like, const math::Convolution& job, int primes,
                              i64 taken_bytes, const Machine& machine) {
  const auto attempt = [&](i64 limit) {
    recipe::ExactTiles tiles{{static_cast<const recipe::Request&>(like)}};
    tiles.job = job;
    tiles.primes = primes;
    tiles.memory_limit = limit - taken_bytes - workspace_alignment;
    return complete(tiles, machine) < never ? std::optional(std::move(tiles)) : std::nullopt;
  };
  const i64 limit = like.memory_limit + workspace_alignment;
  std::optional<recipe::ExactTiles> found = attempt(limit);
  if (!found) {
    // Under `clip` the block of sums grows with the limit, up to half of it.
    const i64 own = min_limit(limit, attempt);
    const i64 block = like.outer_bytes > 0 ? std::max(like.outer_bytes, own) : 0;
    detail::fail_to_fit("max_memory is ", limit + like.outer_bytes, " bytes, but with the ", primes,
                        " primes that its values take, this convolution needs at least ", own + block);
  }
  found->memory_limit = like.memory_limit;
  return *std::move(found);
}

}  // namespace papilio::convolve_planner
