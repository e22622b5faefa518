// Carries out the strategies of convolve/exact/strategy.hpp on a CPU.
#include "convolve/exact/cpu/workers.hpp"

#include "convolve/exact/kulisch.hpp"

namespace papilio::cpu {
namespace {

namespace exact = math::exact;
using exact::Strategy;

/// The start of a row of a dot product costs as much as this many terms.
constexpr i64 row_taps = 24;

static_assert(Results::cells == recipe::ExactMemory::run_cells);

}  // namespace

/// One attempt on a tile.
class ExactWorkers::Work {
 public:
  Work(ExactWorkers& workers, const math::Tile& tile, Filter& filter, const exact::TilePlan& tile_plan,
       const Progress& progress)
      : workers_(workers),
        plan_(workers.plan_),
        policy_(plan_.policy),
        tile_(tile),
        job_(tile.job),
        signal_(workers.signal_),
        filter_(filter),
        tile_plan_(tile_plan),
        progress_(progress),
        result_(plan_.format, tile, math::Role::result),
        slots_(workers.undecided_.at_least<i64>(plan_.memory.slots, workers.tally_)) {}

  /// Returns the strategy that has failed, or `done`.
  Strategy run() {
    if (tile_plan_.strategy != Strategy::fourier || !signal_.is_finite()) lay_out();
    if (tile_plan_.strategy == Strategy::fourier && !in_doubles()) return tile_plan_.strategy;
    if (tile_plan_.strategy == Strategy::sums) by_sums();
    if (tile_plan_.strategy == Strategy::truncated || tile_plan_.strategy == Strategy::primes) in_primes();
    const bool takes_all = tile_plan_.strategy == Strategy::cells;
    const i64 count = takes_all ? tile_.cells() : undecided_.load();
    if (!takes_all && count > plan_.memory.slots) return tile_plan_.strategy;
    const double time = count == 0 ? 0 : policy_.cell_times[tile_plan_.next_precision];
    double expected = 0;
    for (i64 cell = 0; cell < count && !takes_all; ++cell) {
      math::Index at;
      tile_.find_index(slots_[cell], at);
      expected += time * taps_of(at).share;
      if (expected > tile_plan_.budget) return tile_plan_.strategy;
    }
    spent_ = expected;
    if (count > 0 && tile_plan_.next_precision < 2) {
      lay_out();
      for (int part = 0; part < policy_.parts; ++part) weights_[part] = filter_.weights(part);
    }
    // In sorted order, each cell finds most of its signal in the cache.
    if (!takes_all) std::sort(slots_, slots_ + count);
    workers_.threads_.for_each({count, time}, takes_all ? progress_ : progress_.part(1, 1, 0),
                               [&](i64 cell, int /*worker*/) {
                                 if (spent_ <= tile_plan_.budget && fits_)
                                   finish(takes_all ? tile_.point_of(cell) : slots_[cell]);
                               });
    if (!fits_) recipe::fail_overflow(job_);
    return spent_ <= tile_plan_.budget            ? Strategy::done
           : tile_plan_.strategy < Strategy::sums ? tile_plan_.strategy
                                                  : Strategy::cells;
  }

 private:
  void lay_out() { workers_.signal_.lay_out(workers_.threads_, tile_, math::Role::signal); }

  [[nodiscard]] RoundTrip::TileWorkers workers_with(i64 tile_bytes) const {
    return {
        workers_.threads_, workers_.points_.at_least(tile_bytes, workers_.tally_),
        workers_.blocks_.at_least(workers_.threads_.count() * plan_.memory.thread_bytes(), workers_.tally_),
        progress_};
  }

  /// Writes one part of the cells that lie on these points. `find(point, count, results)` gives them in whole
  /// packets, and returns their rows. The cells that lie `next` points further on are prefetched.
  template <class Find>
  void write(i64 point, i64 count, i64 next, int part, const Find& find) {
    const i64 ahead = result_.bytes_to(next);
    const i64 lanes = plan_.format.lanes;
    const Type type = math::part_of(job_.result.type);
    Results results;
    result_.for_each_run(point, count, [&](char* cell, i64 stride, i64 begin, i64 cells) {
      cell += part * math::part_bytes(job_.result.type);
      for (i64 first = begin & -lanes, end = begin + cells; first < end; first += Results::cells) {
        const i64 from = std::max<i64>(0, begin - first);
        const i64 to = std::min(Results::cells, end - first);
        const int rows = find(first, round_up(to, lanes), results);
        char* const cell_zero = cell + (first - begin) * stride;
        if (rows > 1 || job_.limbs > 0) {
          for (i64 x = from; x < to; ++x)
            write_integer(cell_zero + x * stride, rows, [&](int k) { return results.rows[k][x]; });
        } else if (!plan_.routines.write(results.rows[0] + from, to - from, type, cell_zero + from * stride,
                                         stride, ahead)) {
          if (policy_.result_is_integer) fits_ = false;
          for (i64 x = from; (x = plan_.routines.find_nan(results.rows[0], x, to)) < to; ++x) {
            if (const i64 slot = undecided_++; slot < plan_.memory.slots) slots_[slot] = first + x;
          }
        }
      }
    });
  }

  template <class Addend>
  void write_integer(char* cell, int count, const Addend& addend) {
    exact::IntegerSum sum;
    for (int k = 0; k < count; ++k) sum.add(addend(k));
    if (!sum.write(job_, cell)) fits_ = false;
  }

  /// Convolves by a transform in doubles. Returns false if a cell that was snapped to its grid may be wrong.
  bool in_doubles() {
    const recipe::Tiling& tiling = plan_.recipe.fourier;
    const RoundTrip::TileWorkers workers = workers_with(recipe::tile_memory(tiling));
    const std::byte* const spectrum =
        filter_.fourier_spectrum({workers.threads, workers.tile, workers.blocks});
    const double factor = 1 / tiling.gain();
    std::atomic<bool> is_sure = true;
    const auto drain = [&](std::byte* data, i64 point, i64 count, i64 next) {
      for (const int half : {0, 1}) {
        const i64 start = point + (tiling.right_angle ? half * tiling.network.points : 0);
        const double* const numbers = reinterpret_cast<double*>(data) + (1 - half) * plan_.format.lanes;
        write(start, count, next, tiling.right_angle ? 0 : half, [&](i64 first, i64 cells, Results& results) {
          if (!plan_.routines.settle(tile_plan_, policy_.target, numbers + 2 * (first - start), factor, cells,
                                     results))
            is_sure = false;
          return 1;
        });
      }
    };
    const auto convolve = [&](const RoundTrip::Source& source) {
      plan_.fourier().convolve(workers, source, spectrum, std::cref(drain));
    };
    if (signal_.is_laid_out()) {
      signal_.with_doubles(convolve);
    } else {
      const Window window(plan_.fourier_format, tile_, math::Role::signal);
      convolve({std::bind_front(&Window::fill, &window), window.ends()});
    }
    return is_sure;
  }

  void in_primes() {
    const recipe::Tiling& tiling = plan_.recipe.tiling;
    const int channels = tile_plan_.primes * policy_.parts;
    const i64 stride = recipe::tile_memory(tiling);
    const RoundTrip::TileWorkers all = workers_with(channels * stride);
    const std::byte* const primes = plan_.recipe.list->tables(tile_plan_.primes);
    const auto convolve = [&](const Threads& threads, int channel, const Progress& progress) {
      const int prime = channel / policy_.parts;
      const RoundTrip::TileWorkers workers{threads, all.tile + channel * stride, all.blocks, progress};
      const std::byte* const spectrum =
          filter_.spectrum({threads, workers.tile, workers.blocks}, primes, tile_plan_.filter, channel);
      signal_.with_residues(primes + prime * recipe::ExactPrimes::table_bytes, tile_plan_.signal,
                            channel % policy_.parts, [&](const RoundTrip::Source& source) {
                              plan_.modulo(prime).convolve(workers, source, spectrum, {});
                            });
    };
    if (tiling.network.passes.size() > 1 && all.threads.count() > 1) {
      for (int channel = 0; channel < channels; ++channel)
        convolve(all.threads, channel, progress_.part(channel, channels + 1));
    } else {
      // Tiles start at different channels, so that their threads make different spectra at the same time.
      const Threads alone;
      const i64 first_channel = tile_.at.on[job_.rank - 1] / tile_.cuts[job_.rank - 1].step;
      all.threads.for_each({channels, policy_.prime_time}, progress_.part(0, channels + 1, channels),
                           [&](i64 channel, int /*worker*/, const Progress& inner) {
                             convolve(alone, static_cast<int>((channel + first_channel) % channels), inner);
                           });
    }
    const i64 point_bytes = point_bytes_of(tiling.network.ring);
    const double time = policy_.rounding_time + tile_plan_.primes * tile_plan_.primes * policy_.pair_time;
    const auto leave = [&](i64 offset, i64 point, i64 count, int /*worker*/) {
      for (int part = 0; part < policy_.parts; ++part) {
        write(point, count, 2 * count, part, [&](i64 first, i64 cells, Results& results) {
          return plan_.residues.leave(tile_plan_, policy_,
                                      {primes, all.tile + offset + (first - point) * point_bytes, stride},
                                      part, cells, results);
        });
      }
    };
    RoundTrip::for_each_run(tiling,
                            {all.threads, all.tile, all.blocks, progress_.part(channels, channels + 1)}, time,
                            std::cref(leave));
  }

  void by_sums() {
    tile_plan_.lists_signal ? workers_.signal_.list() : filter_.list_once();
    const Input& listed = tile_plan_.lists_signal ? signal_ : filter_;
    const Input& other = tile_plan_.lists_signal ? filter_ : signal_;
    const i64 run = std::min(plan_.memory.cells, Results::cells);
    const i64 runs = plan_.memory.cells / run;
    workers_.threads_.for_each(
        {runs, tile_plan_.time / static_cast<double>(runs)}, progress_, [&](i64 number, int /*worker*/) {
          for (int part = 0; part < policy_.parts; ++part) {
            write(number * run, run, run, part, [&](i64 first, i64 cells, Results& results) {
              std::array<Terms, 2> terms{};
              for (int own = 0; own < policy_.parts; ++own)
                terms[own] = listed.terms(own, other, own ^ part, first, cells);
              return plan_.routines.sum(tile_plan_, policy_, terms.data(), cells, results);
            });
          }
        });
  }

  /// The part of the filter that meets the signal, as far as its first axis and its last tell.
  struct Taps {
    std::span<const i64> rows;
    i64 begin = 0;
    i64 end = 0;
    /// The time that these taps take, as a share of the whole filter's.
    double share = 1;
  };

  /// Undecided cells are commonest on the rim of a full result, where few terms are left.
  [[nodiscard]] Taps taps_of(const math::Index& at) const {
    const auto reach = [&](int index) {
      const math::Side taps = math::taps_at(job_.axes[index], job_.boundary, at.on[index]);
      return std::pair(taps.begin, taps.end);
    };
    const int last = job_.rank - 1;
    Taps taps{filter_.rows()};
    std::tie(taps.begin, taps.end) = reach(last);
    taps.share = static_cast<double>(taps.end - taps.begin + row_taps) /
                 static_cast<double>(job_.axes[last].filter + row_taps);
    if (const int first = plan_.recipe.tiling.first_axis(); first < last) {
      const auto [begin, end] = reach(first);
      const i64 inner = std::ssize(taps.rows) / job_.axes[first].filter;
      taps.rows = taps.rows.subspan(begin * inner, (end - begin) * inner);
      taps.share *= static_cast<double>(end - begin) / static_cast<double>(job_.axes[first].filter);
    }
    return taps;
  }

  /// Sums one cell by dot products, in doubles or `in_pairs` of them. Returns whether that decides its
  /// rounding.
  bool by_dots(i64 point, const Taps& taps, char* cell, bool in_pairs) {
    const i64 pitch = plan_.memory.filter_pitch();
    const i64 first = point - (pitch - 1);
    const i64 skipped = taps.rows.data() - filter_.rows().data();
    for (int part = 0; part < policy_.parts; ++part) {
      DotSum dots{};
      for (int own = 0; own < policy_.parts; ++own) {
        dots = plan_.routines.dot(
            {signal_.plane(own) + first, weights_[own ^ part] + skipped * pitch, pitch, taps.rows.data(),
             std::ssize(taps.rows), pitch - taps.end, pitch - taps.begin, first, own > part ? -1.0 : 1.0},
            tile_plan_.summing.lift, in_pairs, dots);
      }
      const exact::Sum<double> sum{dots.head, dots.tail, dots.size};
      if (policy_.result_is_integer) {
        write_integer(cell, 2, [&](int k) { return k == 0 ? sum.head : sum.tail; });
        return true;
      }
      const double value = sum.result(tile_plan_.summing, in_pairs, policy_.target);
      if (math::is_nan(value)) return false;
      math::write_real(cell + part * math::part_bytes(job_.result.type), math::part_of(job_.result.type),
                       value);
    }
    return true;
  }

  /// Sums an undecided cell in ever higher precision, and at last in a Kulisch accumulator.
  void finish(i64 point) {
    math::Index at;
    tile_.find_index(point, at);
    const Taps taps = taps_of(at);
    for (int precision = tile_plan_.next_precision; precision < 2; ++precision) {
      if (by_dots(point, taps, math::result_cell(job_, at), precision == 1)) return;
      spent_ += taps.share * policy_.cell_times[precision + 1];
    }
    if (!exact::write_cell(job_, at)) fits_ = false;
  }

  ExactWorkers& workers_;
  const ExactPlan& plan_;
  const exact::Policy& policy_;
  const math::Tile& tile_;
  const math::Convolution& job_;
  const Input& signal_;
  Filter& filter_;
  const exact::TilePlan& tile_plan_;
  const Progress& progress_;
  Window result_;
  i64* slots_;
  std::array<const double*, 2> weights_{};
  std::atomic<i64> undecided_ = 0;
  std::atomic<double> spent_ = 0;
  std::atomic<bool> fits_ = true;
};

void ExactWorkers::run(const math::Tile& tile, Filter& filter, const Progress& progress) {
  // A transform in doubles that snaps needs no planes, which would crowd its tile out of the cache.
  signal_.find_range(threads_, tile, math::Role::signal, needs_planes_);
  outcome.non_finite = outcome.non_finite || !signal_.is_finite() || !filter.is_finite();
  const exact::Chooser chooser(plan_.policy, signal_.range, filter.range, static_cast<double>(tile.cells()));
  for (Strategy failed = Strategy::none; failed != Strategy::done;) {
    const exact::TilePlan tile_plan = chooser.after(failed);
    if (tile_plan.primes > max_primes_) {
      outcome.wanted_primes = std::max(outcome.wanted_primes, tile_plan.primes);
      return;
    }
    outcome.transformed =
        outcome.transformed || tile_plan.strategy == Strategy::fourier || tile_plan.primes > 0;
    outcome.primes = std::max(outcome.primes, tile_plan.primes);
    needs_planes_ = tile_plan.snap == 0;
    // A second attempt reports no progress, which must never go back.
    failed =
        Work(*this, tile, filter, tile_plan, failed == Strategy::none ? progress : progress.part(1, 1, 0))
            .run();
  }
}

}  // namespace papilio::cpu
