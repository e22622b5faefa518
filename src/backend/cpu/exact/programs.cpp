// Runs exact convolution: in tiles, or each cell by itself.
#include <deque>

#include "backend/cpu/convolution/crews.hpp"
#include "backend/cpu/exact/crew.hpp"
#include "math/exact/long_sum.hpp"

namespace papilio::cpu {
namespace {

/// Rough nanoseconds: for a cell of a tile, and for a term of a long sum.
constexpr double cell_time = 10;
constexpr double term_time = 10;
/// Cells in a task of long sums. Few, so that progress is reported often even where the filter is large.
constexpr i64 task_cells = 16;
/// Nanoseconds that a tile of direct sums may take, at worst, on a thread that cannot report progress.
constexpr double longest_tile = 1e9;

class TileProgram final : public recipe::ConvolutionProgram {
 public:
  TileProgram(const Processor& processor, const recipe::Convolution& convolution)
      : plan_(processor, convolution) {
    const recipe::Tiling::Count count = convolution.tiling.count(convolution.job);
    const Team& team = processor.team;
    // Threads take a tile each, unless tiles are few or long: then they share each one.
    const i64 enough = convolution.tiling.network.passes.size() > 1 ? tasks_for_balance * team.threads()
                                                                    : team.threads() / 2 + 1;
    shares_ = count.all() < enough || (!plan_.memory.may_transform() &&
                                       plan_.policy.points * plan_.policy.cell_times[2] > longest_tile);
    own_filters_ = count.filters > 1;
    int threads = shares_ ? team.threads() : team.workers_for(all_tiles(convolution.job));
    if (convolution.tiling.network.passes.size() > 1 &&
        bytes(threads, convolution.exact.primes) > convolution.memory_limit)
      shares_ = true;
    while (threads > 1 && bytes(threads, convolution.exact.primes) > convolution.memory_limit) --threads;
    team_ = team.at_most(threads);
    most_primes_ = convolution.exact.most_primes;
    while (bytes(threads, most_primes_) > convolution.memory_limit) --most_primes_;
    if (convolution.keeps_spectra) kept_.emplace(plan_, kept_bytes_);
  }

  [[nodiscard]] i64 workspace_bytes() const override { return 0; }
  [[nodiscard]] i64 table_bytes() const override { return plan_.table_bytes() + kept_bytes_; }

  [[nodiscard]] math::exact::Box find_box(const math::Convolution& job, math::Role input,
                                          Stream /*stream*/) const override {
    math::exact::Box box{};
    for (i64 run = 0, runs = math::exact::box_runs(job, input); run < runs; ++run)
      math::exact::widen_box(job, input, run, box,
                             [](u64& reach, u64 least) { reach = std::max(reach, least); });
    return box;
  }

  void run(const math::Convolution& job, const recipe::Run& run) const override {
    const recipe::Tiling& tiling = plan_.recipe.tiling;
    const recipe::Tiling::Count count = tiling.count(job);
    const Team crew_team = shares_ ? team_ : Team();
    std::atomic<i64> tally = 0;
    std::deque<ExactCrew> crews;
    std::deque<Filter> filters;
    for (int crew = 0; crew < (shares_ ? 1 : team_.threads()); ++crew) {
      crews.emplace_back(plan_, crew_team, most_primes_, tally);
      if (!kept_ && (crew == 0 || own_filters_)) filters.emplace_back(plan_, tally);
    }
    const auto run_tile = [&](i64 number, int crew, const recipe::Progress& progress) {
      const math::Tile tile(job, tiling.cuts.data(), number / count.tiles, number % count.tiles);
      Filter& filter = kept_ ? *kept_ : filters[own_filters_ ? crew : 0];
      filter.take(crew_team, tile, number / count.tiles);
      crews[crew].run(tile, filter, progress);
    };
    if (crews.size() == 1) {
      for (i64 number = 0; number < count.all(); ++number) {
        run.progress.report(number, count.all());
        run_tile(number, 0, run.progress.part(number, count.all()));
      }
    } else {
      team_.for_each(all_tiles(job), run.progress, run_tile);
    }
    for (const ExactCrew& crew : crews) run.outcome->join(crew.outcome);
    run.outcome->join({.bytes = tally});
  }

 private:
  [[nodiscard]] Work all_tiles(const math::Convolution& job) const {
    const math::exact::Policy& policy = plan_.policy;
    const double sums_time = policy.points * policy.terms * policy.term_times[1];
    return {plan_.recipe.tiling.count(job).all(),
            cell_time * policy.points + std::min(sums_time, policy.prime_time)};
  }

  [[nodiscard]] i64 bytes(int threads, int primes) const {
    const recipe::ExactMemory& memory = plan_.memory;
    const int crews = shares_ ? 1 : threads;
    return (own_filters_ ? crews : 1) * memory.filter_bytes(primes) + crews * memory.tile_bytes(primes) +
           threads * memory.thread_bytes();
  }

  ExactPlan plan_;
  Team team_;
  bool shares_;
  bool own_filters_;
  int most_primes_;
  std::atomic<i64> kept_bytes_ = 0;
  mutable std::optional<Filter> kept_;
};

class LongSumProgram final : public recipe::ConvolutionProgram {
 public:
  explicit LongSumProgram(const Processor& processor) : team_(processor.team) {}

  [[nodiscard]] i64 workspace_bytes() const override { return 0; }
  [[nodiscard]] i64 table_bytes() const override { return 0; }

  void run(const math::Convolution& job, const recipe::Run& run) const override {
    std::atomic<bool> fits = true;
    const i64 cells = recipe::cells_of(job);
    const Work work{divide_up(cells, task_cells), task_cells * (recipe::terms_of(job) + 4) * term_time};
    team_.for_each(work, run.progress, [&](i64 task, int /*worker*/) {
      math::Index at{};
      for (i64 cell = task * task_cells; cell < std::min(cells, (task + 1) * task_cells) && fits; ++cell) {
        math::find_index(job, cell, at);
        if (!math::exact::write_cell(job, at)) fits = false;
      }
    });
    if (!fits) recipe::fail_overflow(job);
  }

 private:
  const Team& team_;
};

}  // namespace

std::unique_ptr<recipe::ConvolutionProgram> exact_tile_program(const Processor& processor,
                                                               const recipe::Convolution& convolution) {
  return std::make_unique<TileProgram>(processor, convolution);
}

std::unique_ptr<recipe::ConvolutionProgram> long_sum_program(const Processor& processor) {
  return std::make_unique<LongSumProgram>(processor);
}

}  // namespace papilio::cpu
