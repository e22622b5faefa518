// Runs exact convolution on a CPU: in tiles, or each cell by itself in a Kulisch accumulator.
#include <deque>

#include "convolve/exact/cpu/short_rows.hpp"
#include "convolve/exact/cpu/workers.hpp"
#include "convolve/exact/kulisch.hpp"
#include "convolve/overlap_save/cpu/scheduler.hpp"

namespace papilio::cpu {
namespace {

/// The cells in one task of Kulisch sums. They are few, so that progress is reported often even under a large
/// filter.
constexpr i64 task_cells = 16;
/// Nanoseconds that a tile of direct sums may take, at worst, on a thread that cannot report progress.
constexpr double longest_tile = 1e9;

class Tiles final : public recipe::ExactTilePlan {
 public:
  Tiles(const Processor& processor, const recipe::ExactTiles& convolution) : plan_(processor, convolution) {
    const recipe::Tiling::Count count = convolution.tiling.count(convolution.job);
    const Threads& threads = processor.threads;
    // Threads take a tile each, unless tiles are few or long: then they share each one.
    const i64 enough = convolution.tiling.network.passes.size() > 1 ? tasks_for_balance * threads.count()
                                                                    : threads.count() / 2 + 1;
    shares_ = count.all() < enough || (!plan_.memory.may_transform() &&
                                       plan_.policy.points * plan_.policy.cell_times[2] > longest_tile);
    own_filters_ = count.filters > 1;
    int thread_count = shares_ ? threads.count() : threads.workers_for(all_tiles(convolution.job));
    if (convolution.tiling.network.passes.size() > 1 &&
        bytes(thread_count, convolution.primes) > convolution.memory_limit)
      shares_ = true;
    while (thread_count > 1 && bytes(thread_count, convolution.primes) > convolution.memory_limit)
      --thread_count;
    threads_ = threads.at_most(thread_count);
    max_primes_ = convolution.max_primes;
    while (bytes(thread_count, max_primes_) > convolution.memory_limit) --max_primes_;
    if (convolution.keeps_spectra) kept_.emplace(plan_, kept_bytes_);
  }

  [[nodiscard]] i64 own_table_bytes() const override { return plan_.table_bytes() + kept_bytes_; }

  [[nodiscard]] math::exact::Box find_box(const math::Convolution& job, math::Role input,
                                          Stream /*stream*/) const override {
    math::exact::Box box{};
    for (i64 run = 0, runs = math::exact::box_runs(job, input); run < runs; ++run)
      math::exact::widen_box(job, input, run, box,
                             [](u64& reach, u64 least) { reach = std::max(reach, least); });
    return box;
  }

  void run(const math::Convolution& job, const Run& run) const override {
    const recipe::Tiling& tiling = plan_.recipe.tiling;
    const recipe::Tiling::Count count = tiling.count(job);
    const Threads tile_threads = shares_ ? threads_ : Threads();
    std::atomic<i64> tally = 0;
    std::deque<ExactWorkers> tile_workers;
    std::deque<Filter> filters;
    for (int slot = 0; slot < (shares_ ? 1 : threads_.count()); ++slot) {
      tile_workers.emplace_back(plan_, tile_threads, max_primes_, tally);
      if (!kept_ && (slot == 0 || own_filters_)) filters.emplace_back(plan_, tally);
    }
    const auto run_tile = [&](i64 number, int slot, const Progress& progress) {
      const math::Tile tile(job, tiling.cuts.data(), number / count.tiles, number % count.tiles);
      Filter& filter = kept_ ? *kept_ : filters[own_filters_ ? slot : 0];
      filter.take(tile_threads, tile, number / count.tiles);
      tile_workers[slot].run(tile, filter, progress);
    };
    if (tile_workers.size() == 1) {
      for (i64 number = 0; number < count.all(); ++number) {
        run.progress.report(number, count.all());
        run_tile(number, 0, run.progress.part(number, count.all()));
      }
    } else {
      threads_.for_each(all_tiles(job), run.progress, run_tile);
    }
    for (const ExactWorkers& workers : tile_workers) run.outcome->join(workers.outcome);
    run.outcome->join({.bytes = tally});
  }

 private:
  [[nodiscard]] Work all_tiles(const math::Convolution& job) const {
    const math::exact::Policy& policy = plan_.policy;
    const double sums_time = policy.points * policy.terms * policy.term_times[1];
    return {plan_.recipe.tiling.count(job).all(),
            task_time::exact_cell * policy.points + std::min(sums_time, policy.prime_time)};
  }

  [[nodiscard]] i64 bytes(int thread_count, int primes) const {
    const recipe::ExactMemory& memory = plan_.memory;
    const int concurrent_tiles = shares_ ? 1 : thread_count;
    return (own_filters_ ? concurrent_tiles : 1) * memory.filter_bytes(primes) +
           concurrent_tiles * memory.tile_bytes(primes) + thread_count * memory.thread_bytes();
  }

  ExactPlan plan_;
  Threads threads_;
  bool shares_;
  bool own_filters_;
  int max_primes_;
  std::atomic<i64> kept_bytes_ = 0;
  mutable std::optional<Filter> kept_;
};

class KulischSums final : public MethodPlan {
 public:
  explicit KulischSums(const Processor& processor) : threads_(processor.threads) {}

  void run(const math::Convolution& job, const Run& run) const override {
    std::atomic<bool> fits = true;
    const i64 cells = recipe::cells_of(job);
    const bool has_short_rows = recipe::has_short_rows(job);
    const i64 each = has_short_rows ? job.axes[job.rank - 1].length : task_cells;
    const double term_time = has_short_rows ? task_time::word_product : task_time::kulisch_term;
    const Work work{divide_up(cells, each),
                    static_cast<double>(each) * (recipe::terms_of(job) + 4) * term_time};
    threads_.for_each(work, run.progress, [&](i64 task, int /*worker*/) {
      math::Index at;
      math::find_index(job, task * each, at);
      if (const std::optional<bool> row_fits = has_short_rows ? sum_short_row(job, at) : std::nullopt) {
        if (!*row_fits) fits = false;
        return;
      }
      for (i64 cell = task * each; cell < std::min(cells, (task + 1) * each) && fits; ++cell) {
        math::find_index(job, cell, at);
        if (!math::exact::write_cell(job, at)) fits = false;
      }
    });
    if (!fits) recipe::fail_overflow(job);
  }

 private:
  const Threads& threads_;
};

}  // namespace

std::unique_ptr<recipe::ExactTilePlan> make_plan(const Processor& processor,
                                                 const recipe::ExactTiles& convolution) {
  return std::make_unique<Tiles>(processor, convolution);
}

std::unique_ptr<MethodPlan> make_plan(const Processor& processor, const recipe::ExactSums& /*convolution*/) {
  return std::make_unique<KulischSums>(processor);
}

}  // namespace papilio::cpu
