// Runs exact convolution on a GPU. Tiles go in rounds: the device chooses each tile's strategy, and the host
// fetches the choices and launches the tiles of each strategy together, until all are done.
#include <map>
#include <mutex>
#include <set>

#include "convolve/direct/gpu/cell_sums.hpp"
#include "convolve/exact/gpu/modular.hpp"
#include "convolve/exact/memory.hpp"

namespace papilio::launch {
namespace {

using gpu::u32;
using math::exact::Strategy;
using Memory = recipe::ExactMemory;

/// The planes of a batch take no more than this, unless one tile does.
constexpr i64 batch_bytes = 512 << 20;
/// A thread of those blocks should have this many terms at a time, or more.
constexpr i64 min_task_terms = 8;

/// The launches of a batch cost as much as one prime for this many cells on each multiprocessor.
constexpr i64 launch_cells = 32 << 10;
/// Nanoseconds of direct sums between reports of progress, by the policy's estimate.
constexpr double slice_time = 5e7;

static_assert(sizeof(gpu::TileState) + sizeof(gpu::Note) + sizeof(u32) <= Memory::state_bytes);
static_assert(gpu::exact_threads == gpu::cell_threads);

class Tiles final : public recipe::ExactTilePlan {
 public:
  Tiles(const Driver& driver, const recipe::ExactTiles& convolution)
      : driver_(driver),
        recipe_(convolution),
        memory_(recipe_),
        cuts_(driver, std::as_bytes(std::span(recipe_.tiling.cuts))) {
    if (math::is_finite(recipe_.policy.fourier_time)) fourier_.emplace(driver, recipe_.job, recipe_.fourier);
    // The kernels of the usual strategy compile together now, and the others when they are first needed.
    std::vector<Kernel*> kernels;
    if (!recipe_.is_settled) kernels = {&find_stats_, &choices_, &finish_};
    const Strategy usual = recipe_.usual;
    if (usual == Strategy::truncated || usual == Strategy::primes)
      modular_ = std::make_shared<ModularLaunches>(driver, recipe_, recipe_.primes);
    for (Kernel* const kernel : usual == Strategy::fourier ? fourier_->kernels()
                                : usual == Strategy::sums  ? std::vector{&listing_, &sums_}
                                : modular_                 ? modular_->kernels()
                                                           : std::vector<Kernel*>{})
      kernels.push_back(kernel);
    driver.load(kernels);
  }

  [[nodiscard]] i64 own_table_bytes() const override {
    const std::scoped_lock lock(mutex_);
    return (fourier_ ? fourier_->table_bytes() : 0) + (modular_ ? modular_->table_bytes() : 0);
  }

  [[nodiscard]] math::exact::Box find_box(const math::Convolution& job, math::Role input,
                                          Stream stream) const override {
    need({&box_});
    math::exact::Box box{};
    const detail::Borrowed memory(driver_, sizeof(box), stream);
    driver_.clear(reinterpret_cast<u32*>(memory.data()), sizeof(box) / sizeof(u32), stream);
    const gpu::BoxSearch search{job, input, reinterpret_cast<math::exact::Box*>(memory.data())};
    driver_.launch(box_, driver_.blocks_for(math::exact::box_runs(job, input)), &search, stream);
    driver_.transfer(memory.data(), &box, sizeof(box), stream);
    return box;
  }

  void run(const math::Convolution& job, const Run& run) const override;

 private:
  class Round;

  void need(const std::vector<Kernel*>& kernels) const {
    const std::scoped_lock lock(mutex_);
    if (loaded_.contains(kernels.back())) return;
    driver_.load(kernels);
    loaded_.insert(kernels.back());
  }

  [[nodiscard]] std::shared_ptr<const ModularLaunches> modular(int primes) const {
    const std::scoped_lock lock(mutex_);
    if (!modular_ || modular_->primes() < primes) {
      auto made = std::make_shared<ModularLaunches>(driver_, recipe_, primes);
      driver_.load(made->kernels());
      modular_ = std::move(made);
    }
    return modular_;
  }

  const Driver& driver_;
  recipe::ExactTiles recipe_;
  Memory memory_;
  Uploaded cuts_;
  Kernel find_stats_ = kernel_of<gpu::FindStats>(gpu::FindStats::shared_bytes);
  Kernel choices_ = kernel_of<gpu::Choices>(0, gpu::Choices::threads);
  Kernel finish_ = kernel_of<gpu::Finish>(gpu::Finish::shared_bytes, gpu::Finish::threads);
  mutable std::mutex mutex_;
  mutable std::set<const Kernel*> loaded_;
  mutable Kernel box_ = kernel_of<gpu::BoxSearch>();
  mutable Kernel listing_ = kernel_of<gpu::Listing>(gpu::TileCells::shared_bytes);
  mutable Kernel sums_ = kernel_of<gpu::ListedSums>(gpu::TileCells::shared_bytes);
  mutable std::optional<TileLaunches> fourier_;
  mutable std::shared_ptr<ModularLaunches> modular_;
};

class Tiles::Round {
 public:
  Round(const Tiles& plan, const math::Convolution& job, const Run& run, i64 first, i64 tiles)
      : plan_(plan),
        driver_(plan.driver_),
        recipe_(plan.recipe_),
        memory_(plan.memory_),
        run_(run),
        progress_(run.progress.part(first, recipe_.tiling.count(job).all(), tiles)),
        slices_(driver_, run.stream),
        bytes_(Memory::state_bytes + tiles * memory_.round_bytes()),
        tile_states_(driver_, bytes_, run.stream),
        round_{job,
               recipe_.policy,
               reinterpret_cast<const math::Cut*>(plan.cuts_.data()),
               tiles,
               recipe_.tiling.count(job).tiles,
               log2_down(memory_.cells),
               {}} {
    filters_ = round_.filter_tiles >= tiles ? 1 : tiles / round_.filter_tiles;
    std::byte* next = tile_states_.data();
    const auto take = [&]<class T>(T*& array, i64 count) {
      array = reinterpret_cast<T*>(std::exchange(next, next + round_up(count * i64{sizeof(T)}, 16)));
    };
    gpu::TileStates& tile_states = round_.tile_states = {nullptr, nullptr, memory_.slots, nullptr, first};
    take(tile_states.flags, 1);
    take(notes_, tiles);
    take(list_, tiles);
    take(tile_states.states, tiles);
    take(partial_, (tiles + filters_) * memory_.stats_blocks);
    take(tile_states.queue, tiles * memory_.slots);
    run.outcome->join({.bytes = bytes_});
  }

  void run() {
    driver_.clear(&round_.tile_states.flags->overflowed, sizeof(gpu::Flags) / sizeof(u32), run_.stream);
    if (recipe_.is_settled) {
      round_.tile_states.states = nullptr;
      in_doubles();
      run_.outcome->join({.transformed = true});
      static_cast<void>(fetch_choices(0));
      return;
    }
    const gpu::FindStats find_stats{round_, static_cast<int>(memory_.stats_blocks), partial_};
    driver_.launch(plan_.find_stats_, (round_.tiles + filters_) * memory_.stats_blocks, &find_stats,
                   run_.stream);
    choose(Strategy::none);
    // A usual transform in doubles is launched without a wait for the choices.
    if (recipe_.usual == Strategy::fourier) {
      in_doubles();
      if (!round_.policy.result_is_integer) finish_queue();
      choose(Strategy::fourier);
    }
    for (Groups groups = fetch_choices(round_.tiles); !groups.empty(); groups = fetch_choices(round_.tiles)) {
      if (!run_groups(groups)) return;
      progress_ = progress_.part(1, 1, 0);
      choose(Strategy::primes);
    }
  }

 private:
  struct Group {
    std::vector<u32> tiles;
    /// The nanoseconds that its slowest tile is expected to take.
    float tile_time = 0;
  };
  /// Tiles grouped by their strategy, whether their filter is cut, and their primes.
  using Groups = std::map<std::tuple<Strategy, bool, int>, Group>;

  [[nodiscard]] i64 room() const { return recipe_.memory_limit - run_.taken_bytes - bytes_; }
  [[nodiscard]] bool shares_filter() const { return filters_ == 1; }
  [[nodiscard]] detail::Borrowed borrow(i64 bytes) const {
    run_.outcome->join({.bytes = bytes_ + bytes});
    return {driver_, bytes, run_.stream};
  }

  /// How many tasks make a time slice, if each takes this long on one multiprocessor.
  [[nodiscard]] double in_a_slice(double time) const {
    return slice_time * driver_.machine().processors / time;
  }
  /// The blocks of a kernel that the device holds at once.
  [[nodiscard]] i64 wave_of(const Kernel& kernel) const {
    return i64{kernel.resident} * driver_.machine().processors;
  }

  void choose(Strategy made) const {
    const gpu::Choices choices{round_, static_cast<int>(memory_.stats_blocks), partial_, made, notes_};
    driver_.launch(plan_.choices_, divide_up(round_.tiles, gpu::Choices::threads), &choices, run_.stream);
  }

  void finish_tiles(const u32* list, i64 tiles, const Progress& progress) {
    // No tile has more cells than the first.
    const i64 cells = math::Tile(round_.job, recipe_.tiling.cuts.data(), 0, 0).cells();
    const i64 shares = divide_up(wave_of(plan_.finish_), tiles);
    slices_.run(cells, in_a_slice(static_cast<double>(tiles) * round_.policy.cell_times[2]), shares, progress,
                [&](i64 first, i64 count) { finish(list, tiles, shares, first, count); });
  }

  void finish_queue() {
    const i64 blocks = wave_of(plan_.finish_);
    const auto some = [&](i64 first, i64 count) { finish(nullptr, 1, blocks, first, count); };
    // Where there are transforms, undecided cells get less time than those take.
    if (memory_.may_transform()) return some(0, round_.tiles * memory_.slots);
    u32 queued = 0;
    driver_.transfer(&round_.tile_states.flags->queued, &queued, sizeof(queued), run_.stream);
    slices_.run(queued, in_a_slice(round_.policy.cell_times[2]), blocks, progress_.part(1, 1, 0), some);
  }

  /// Finishes cells [first, first + count) of each listed tile, with `shares` blocks for each. With no list,
  /// the cells are those of the queue.
  void finish(const u32* list, i64 tiles, i64 shares, i64 first, i64 count) const {
    const math::Convolution& job = round_.job;
    // Threads go down the filter's columns where those are long enough, and else share its rows.
    const int last = job.rank - 1;
    const i64 row = job.axes[last].filter;
    const bool goes_down = last > 0 && job.axes[last - 1].filter >= std::min<i64>(row, min_task_terms);
    const int axis = goes_down ? last - 1 : last;
    const i64 width = goes_down ? 1
                                : std::min<i64>(power_of_two(log2_up(divide_up(row, min_task_terms))),
                                                gpu::Finish::threads);
    const i64 line = job.axes[axis].filter;
    const i64 line_tasks = divide_up(line, width * math::exact::chain_terms) * width;
    const gpu::Finish finish{round_,
                             list,
                             static_cast<int>(shares),
                             first,
                             first + count,
                             axis,
                             log2_down(width),
                             static_cast<u32>(line_tasks),
                             static_cast<i64>(recipe::taps_of(job)) / line * line_tasks};
    driver_.launch(plan_.finish_, tiles * shares, &finish, run_.stream);
  }

  [[nodiscard]] Groups fetch_choices(i64 tiles) const {
    std::vector<std::byte> bytes(reinterpret_cast<std::byte*>(notes_ + tiles) - tile_states_.data());
    driver_.transfer(tile_states_.data(), bytes.data(), std::ssize(bytes), run_.stream);
    const auto& flags = *reinterpret_cast<const gpu::Flags*>(bytes.data());
    if (flags.overflowed != 0) recipe::fail_overflow(round_.job);
    run_.outcome->join({.transformed = flags.transformed != 0, .non_finite = flags.non_finite != 0});
    const auto* const notes = reinterpret_cast<const gpu::Note*>(bytes.data() + bytes.size()) - tiles;
    Groups groups;
    for (u32 tile = 0; tile < tiles; ++tile) {
      const gpu::Note& note = notes[tile];
      if (Strategy{note.strategy} == Strategy::done) continue;
      Group& group = groups[{Strategy{note.strategy}, note.cuts_filter, note.primes}];
      group.tiles.push_back(tile);
      group.tile_time = std::max(group.tile_time, note.time);
    }
    return groups;
  }

  /// Launches each group's strategy. Returns false if some tiles need more primes than there is room for.
  bool run_groups(const Groups& groups) {
    std::vector<u32> list;
    int most = 0;
    bool may_be_undecided = false;
    for (const auto& [key, group] : groups) {
      list.insert(list.end(), group.tiles.begin(), group.tiles.end());
      most = std::max(most, std::get<int>(key));
      may_be_undecided = may_be_undecided || std::get<Strategy>(key) < Strategy::cells;
    }
    const bool fits = 2 * memory_.primes_bytes(most) <= room();
    run_.outcome->join({.transformed = most > 0, .primes = most, .wanted_primes = fits ? 0 : most});
    if (!fits) return false;
    driver_.transfer(list.data(), list_, std::ssize(list) * i64{sizeof(u32)}, run_.stream);
    if (most > 0) modular_ = plan_.modular(most);
    const u32* first = list_;
    i64 count = 0;
    for (auto group = groups.begin(); group != groups.end();) {
      const auto [strategy, cuts_filter, primes] = group->first;
      const double tile_time = group->second.tile_time;
      count += std::ssize(group++->second.tiles);
      // More primes give the same bits, and cost a few tiles less than launches of their own.
      if (primes > 0 && group != groups.end()) {
        const auto [next_strategy, next_cuts, next_primes] = group->first;
        const i64 more_cells = count * (next_primes - primes) * memory_.cells;
        if (next_strategy == strategy && next_cuts == cuts_filter &&
            more_cells < launch_cells * driver_.machine().processors)
          continue;
      }
      const Progress progress = progress_.part(first - list_, std::ssize(list), count);
      if (strategy == Strategy::fourier) in_doubles();
      if (strategy == Strategy::sums) by_sums(first, count, tile_time, progress);
      if (strategy == Strategy::cells) finish_tiles(first, count, progress);
      if (primes > 0) in_primes(first, count, primes);
      first += std::exchange(count, 0);
    }
    if (may_be_undecided) finish_queue();
    return true;
  }

  /// The passes go over all tiles of the round, and skip those that take another strategy.
  void in_doubles() const {
    TileLaunches& launches = *plan_.fourier_;
    plan_.need(launches.kernels());
    const i64 bytes = recipe_.fourier.bytes();
    const i64 at_once = std::clamp<i64>(std::min(room(), batch_bytes) / bytes - filters_, 1, round_.tiles);
    const detail::Borrowed memory = borrow((filters_ + (launches.is_fused() ? 0 : at_once)) * bytes);
    gpu::Images filters = launches.images_of(round_.job, math::Role::filter);
    gpu::Images signals = launches.images_of(round_.job, math::Role::signal);
    const i64 first = round_.tile_states.first_tile;
    filters.spectra = signals.spectra = memory.data();
    filters.first_filter = signals.first_filter = static_cast<u32>(first / round_.filter_tiles);
    signals.tile_states = round_.tile_states;
    launches.run(math::Role::filter, filters, memory.data(), filters.first_filter, filters_, run_.stream);
    const i64 step = launches.is_fused() ? round_.tiles : at_once;
    for (i64 tile = 0; tile < round_.tiles; tile += step) {
      launches.run(math::Role::signal, signals, memory.data() + filters_ * bytes, first + tile,
                   std::min(step, round_.tiles - tile), run_.stream);
    }
  }

  /// Takes the listed tiles in batches that fit the memory, if a tile takes these bytes and so does a filter.
  /// It calls `take(role, batch, memory)` for a batch's filters, unless all share one that is there already,
  /// and then for its signals.
  template <class Take>
  void in_batches(const u32* list, i64 tiles, i64 bytes, const Take& take) const {
    const i64 fit = std::min(room(), batch_bytes) / bytes;
    const i64 at_once = std::clamp<i64>(shares_filter() ? fit - 1 : fit / 2, 1, tiles);
    const detail::Borrowed memory = borrow((at_once + (shares_filter() ? 1 : at_once)) * bytes);
    for (i64 done = 0; done < tiles; done += at_once) {
      const gpu::Batch batch{round_, list + done, std::min(at_once, tiles - done)};
      if (done == 0 || !shares_filter())
        take(math::Role::filter, gpu::Batch{round_, batch.list, shares_filter() ? 1 : batch.count},
             memory.data() + at_once * bytes);
      take(math::Role::signal, batch, memory.data());
    }
  }

  void in_primes(const u32* list, i64 tiles, int primes) const {
    std::byte* spectra = nullptr;
    const auto take = [&](math::Role input, const gpu::Batch& batch, std::byte* planes) {
      if (input == math::Role::filter) spectra = planes;
      modular_->run(batch, input, primes, spectra, shares_filter() ? 1 : batch.count, planes, run_.stream);
    };
    in_batches(list, tiles, memory_.primes_bytes(primes), take);
  }

  void by_sums(const u32* list, i64 tiles, double tile_time, const Progress& progress) {
    plan_.need({&plan_.listing_, &plan_.sums_});
    gpu::Lists filters{};
    const auto take = [&](math::Role input, const gpu::Batch& batch, std::byte* data) {
      const i64 planes = batch.count * memory_.parts;
      auto* const numbers = reinterpret_cast<double*>(data);
      auto* const points = reinterpret_cast<i64*>(numbers + planes * memory_.cells);
      const gpu::Listing listing{batch,
                                 input,
                                 {numbers, points, reinterpret_cast<u32*>(points + planes * memory_.listed),
                                  memory_.listed, batch.count}};
      driver_.clear(listing.lists.counts, planes, run_.stream);
      const i64 blocks = batch.blocks(gpu::plane_thread_points);
      driver_.launch(plan_.listing_, blocks, &listing, run_.stream);
      if (input == math::Role::filter) {
        filters = listing.lists;
        return;
      }
      const double block_time = tile_time * static_cast<double>(batch.count) / static_cast<double>(blocks);
      slices_.run(blocks, in_a_slice(block_time), wave_of(plan_.sums_),
                  progress.part(batch.list - list, tiles, batch.count), [&](i64 first, i64 count) {
                    const gpu::ListedSums sums{batch, listing.lists, filters, first};
                    driver_.launch(plan_.sums_, count, &sums, run_.stream);
                  });
    };
    in_batches(list, tiles, memory_.sums_bytes(), take);
  }

  const Tiles& plan_;
  const Driver& driver_;
  const recipe::ExactTiles& recipe_;
  const Memory& memory_;
  const Run& run_;
  /// Only the first attempts at the tiles add to the progress.
  Progress progress_;
  TimeSlices slices_;
  i64 bytes_;
  detail::Borrowed tile_states_;
  gpu::Round round_;
  i64 filters_ = 1;
  gpu::Note* notes_ = nullptr;
  u32* list_ = nullptr;
  gpu::FindStats::InputStats* partial_ = nullptr;
  std::shared_ptr<const ModularLaunches> modular_;
};

void Tiles::run(const math::Convolution& job, const Run& run) const {
  const recipe::Tiling::Count count = recipe_.tiling.count(job);
  // A round has some tiles of one filter, or all of several.
  for (i64 filter = 0; filter < count.filters; filter += recipe_.filters_at_once) {
    const i64 end = std::min(filter + recipe_.filters_at_once, count.filters) * count.tiles;
    for (i64 tile = filter * count.tiles; tile < end && run.outcome->wanted_primes == 0;
         tile += recipe_.tiles_at_once) {
      if (tile > 0) run.progress.report(tile, count.all());
      Round(*this, job, run, tile, std::min(recipe_.tiles_at_once, end - tile)).run();
    }
  }
}

}  // namespace

std::unique_ptr<MethodPlan> make_plan(const Driver& driver, const recipe::ExactSums& /*convolution*/) {
  return std::make_unique<CellSumPlan<true>>(driver);
}

std::unique_ptr<recipe::ExactTilePlan> make_plan(const Driver& driver,
                                                 const recipe::ExactTiles& convolution) {
  return std::make_unique<Tiles>(driver, convolution);
}

}  // namespace papilio::launch
