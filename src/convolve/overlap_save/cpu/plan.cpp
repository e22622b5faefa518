// Runs overlap-save convolution on a CPU.
#include <atomic>

#include "convolve/cpu/window.hpp"
#include "convolve/overlap_save/cpu/scheduler.hpp"
#include "convolve/overlap_save/plan.hpp"
#include "runtime/host_memory.hpp"

namespace papilio::cpu {
namespace {

using math::Role;

/// Prefetching needs room in L2 for a tile, its spectrum, its result and the next signal.
constexpr i64 tiles_in_cache = 4;

class Tiles final : public MethodPlan {
 public:
  Tiles(const Processor& processor, const recipe::OverlapSave& convolution)
      : recipe_(convolution),
        tiling_(recipe_.tiling),
        format_(processor, tiling_.network.ring,
                tiling_.right_angle ? TileFormat::Kind::right_angle : TileFormat::Kind::complex),
        transform_(processor, tiling_),
        shares_filter_(!recipe_.pairs && tiling_.count(recipe_.job).filters == 1),
        prefetches_(tiles_in_cache * tiling_.bytes() <= processor.machine.cache_bytes &&
                    recipe::cells_of(recipe_.job) * format_.real_bytes > processor.machine.cache_bytes),
        filter_bytes_(recipe::filter_memory(recipe_)),
        shared_bytes_(shares_filter_ ? filter_bytes_ : 0),
        scheduler_(processor.threads, transform_, tiling_, tiling_.count(recipe_.job).all(),
                   recipe::label_bytes + filter_bytes_ - shared_bytes_,
                   recipe_.memory_limit - recipe_.kept_bytes - shared_bytes_) {
    reserve(shared_bytes_ + scheduler_.bytes());
  }

  [[nodiscard]] i64 own_table_bytes() const override { return transform_.table_bytes() + recipe_.kept_bytes; }

  void keep_spectra(const math::Convolution& job, const Run& run) override {
    kept_ = {static_cast<std::byte*>(allocate(recipe_.kept_bytes)), release};
    scheduler_.for_each(tiling_.count(job).filters, run.workspace, run.progress,
                        [&](i64 filter, const RoundTrip::TileWorkers& workers, std::byte* /*own*/) {
                          find_spectrum(workers, {job, tiling_.cuts.data(), filter, 0},
                                        kept_.get() + filter * tiling_.bytes());
                        });
  }

  void run(const math::Convolution& job, const Run& run) const override {
    const recipe::Tiling::Count count = tiling_.count(job);
    std::byte* const memory = run.workspace + shared_bytes_;
    const i64 before = shared_bytes_ > 0 ? 1 : 0;
    if (before > 0) {
      find_spectrum(scheduler_.together(memory, run.progress.part(0, count.all() + 1)),
                    {job, tiling_.cuts.data(), 0, 0}, run.workspace);
    }
    // Each slot's own memory starts with the number of the filter whose spectrum follows, or -1.
    for (int slot = 0; slot < scheduler_.count(); ++slot) new (scheduler_.own(memory, slot)) i64(-1);

    std::atomic<bool> finite = true;
    const double factor = 1 / (tiling_.gain() * lift(job.signal) * lift(job.filter));
    const Progress progress = run.progress.part(before, count.all() + before, count.all());
    scheduler_.for_each(
        count.all(), memory, progress,
        [&](i64 number, const RoundTrip::TileWorkers& workers, std::byte* own) {
          const i64 filter = number / count.tiles;
          const math::Tile tile(job, tiling_.cuts.data(), filter, number % count.tiles);
          const Window result(format_, tile, Role::result, {.factor = factor});
          const auto drain = [&](std::byte* data, i64 point, i64 points, i64 next) {
            if (!result.drain(data, point, points, next)) finite = false;
          };
          const Input signal(*this, tile, Role::signal);
          std::byte* const room = own + recipe::label_bytes;
          if (recipe_.pairs)
            return transform_.convolve(workers, signal, Input(*this, tile, Role::filter),
                                       filter_bytes_ > 0 ? room : workers.tile, std::cref(drain));
          const std::byte* spectrum = kept_ ? kept_.get() + filter * tiling_.bytes() : run.workspace;
          if (!kept_ && !shares_filter_) {
            if (std::exchange(*reinterpret_cast<i64*>(own), filter) != filter)
              find_spectrum({workers.threads, workers.tile, workers.blocks}, tile, room);
            spectrum = room;
          }
          // The steps of a small tile prefetch its result, and the signal of the tile that this thread likely
          // takes next.
          const i64 next = number % count.tiles + scheduler_.count();
          Prefetch then;
          if (prefetches_ && next < count.tiles)
            then = Window(format_, {job, tiling_.cuts.data(), filter, next}, Role::signal).footprint();
          Prefetch ahead = result.footprint();
          ahead.then = &then;
          transform_.convolve(workers, signal, spectrum, std::cref(drain), prefetches_ ? &ahead : nullptr);
        });
    run.outcome->non_finite = !finite;
  }

 private:
  class Input : public RoundTrip::Source {
   public:
    Input(const Tiles& tiles, const math::Tile& tile, Role role)
        : window_(tiles.format_, tile, role, {.factor = tiles.lift(math::operand_of(tile.job, role))}) {
      fill = [this](std::byte* data, i64 point, i64 count, i64 next) {
        window_.fill(data, point, count, next);
      };
      ends = window_.ends();
    }
    Input(const Input&) = delete;
    Input& operator=(const Input&) = delete;

   private:
    Window window_;
  };

  [[nodiscard]] double lift(const math::Operand& input) const {
    return math::lift_of(input.type, format_.type);
  }

  void find_spectrum(const RoundTrip::TileWorkers& workers, const math::Tile& tile,
                     std::byte* spectrum) const {
    transform_.find_spectrum(workers, Input(*this, tile, Role::filter), spectrum);
  }

  recipe::OverlapSave recipe_;
  const recipe::Tiling& tiling_;
  TileFormat format_;
  RoundTrip transform_;
  /// All tiles use one spectrum, which comes first in the workspace unless it is kept.
  bool shares_filter_;
  bool prefetches_;
  i64 filter_bytes_;
  i64 shared_bytes_;
  TileScheduler scheduler_;
  std::shared_ptr<std::byte> kept_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_plan(const Processor& processor, const recipe::OverlapSave& convolution) {
  return std::make_unique<OverlapSavePlan>(std::make_unique<Tiles>(processor, convolution),
                                           make_plan(processor, convolution.repair));
}

}  // namespace papilio::cpu
