// Runs one block of sums in the spectrum on a CPU.
#include "convolve/overlap_save/plan.hpp"
#include "convolve/overlap_save/cpu/guarded_tiles.hpp"
#include "convolve/overlap_save/cpu/scheduler.hpp"
#include "convolve/spectral_sums/cpu/routines.hpp"
#include "convolve/spectral_sums/recipe.hpp"
#include "runtime/host_memory.hpp"

namespace papilio::cpu {
namespace {

using math::Products;
using math::Role;

class SummingTiles final : public GuardedTiles {
 public:
  SummingTiles(const detail::Backend& backend, const Processor& processor, const recipe::OverlapSave& block)
      : GuardedTiles(backend, processor, block),
        threads_(processor.threads),
        cache_bytes_(processor.machine.cache_bytes),
        memory_(recipe_, Machine::Kind::vectors),
        plane_bytes_(plane_bytes()),
        scheduler_(processor.threads, transform_, tiling_, most_spectra(), plane_bytes_,
                   recipe::room_of(recipe_) - memory_.bytes, true, recipe::note_memory(1)),
        products_(format_.type == Type::float32
                      ? PAPILIO_ROUTINES(processor.isa, product_routine<float>())
                      : PAPILIO_ROUTINES(processor.isa, product_routine<double>())) {
    reserve(memory_.bytes + scheduler_.bytes());
  }

  void keep_spectra(const math::Convolution& job, const Run& run) override {
    const recipe::Chunk all = recipe::Chunk(recipe_, job).whole();
    kept_ = {static_cast<std::byte*>(allocate(recipe_.kept_bytes)), release};
    kept_peaks_.resize(all.count(Role::filter));
    transform(all, Role::filter, kept_.get(), kept_peaks_.data(), run);
  }

  void run(const math::Convolution& job, const Run& run) const override {
    std::byte* const filters = kept_ ? kept_.get() : run.workspace + memory_.filters;
    const auto peaks_at = [&](i64 offset) { return reinterpret_cast<SignalPeak*>(run.workspace + offset); };
    const SignalPeak* const filter_peaks = kept_ ? kept_peaks_.data() : peaks_at(memory_.filter_peaks);
    recipe::Chunk chunk(recipe_, job);
    const i64 parts = 3 * chunk.all() + 1;
    i64 part = 0;
    do {
      const Run for_filters = run.part(part++, parts);
      if (!kept_) transform(chunk, Role::filter, filters, peaks_at(memory_.filter_peaks), for_filters);
      transform(chunk, Role::signal, run.workspace + memory_.signals, peaks_at(0), run.part(part++, parts));
      Products products = chunk.products(memory_.pitch);
      products.signals = reinterpret_cast<char*>(run.workspace + memory_.signals);
      products.filters = reinterpret_cast<char*>(filters + chunk.first_filter() * memory_.pitch);
      products.sums = reinterpret_cast<char*>(run.workspace + memory_.sums);
      products.error_offset = memory_.errors - memory_.sums;
      sum(products, run.part(part++, parts).progress);
      sum_peaks(products, peaks_at(0), filter_peaks + chunk.first_filter(), peaks_at(memory_.sum_peaks));
    } while (chunk.next());
    invert(job, peaks_at(memory_.sum_peaks), run.part(part, parts));
  }

 private:
  /// Room for the review's two planes of the signal, which have a bit for each cell of all the pieces of a
  /// tile.
  [[nodiscard]] i64 plane_bytes() const {
    constexpr double max_bytes = 8 << 20;
    const math::Convolution& job = recipe_.job;
    // The review wants as much again for its boxes.
    double bytes = 2 * 2.0 / 8;
    for (int axis = 0; axis < job.rank; ++axis) {
      const i64 cells = tiling_.cuts[axis].step + job.axes[axis].filter - 1;
      bytes *= static_cast<double>(axis + 1 == job.rank ? round_up(cells, 64) + 64 : cells);
    }
    const i64 room = recipe::room_of(recipe_) - memory_.bytes - recipe::tile_memory(tiling_) -
                     recipe::block_memory(tiling_) - recipe::note_memory(1);
    const i64 wanted = round_up(static_cast<i64>(std::min(bytes, max_bytes)), workspace_alignment);
    return wanted <= room ? wanted : 0;
  }

  [[nodiscard]] i64 most_spectra() const {
    const recipe::Chunk chunk(recipe_, recipe_.job);
    return std::max({chunk.count(Role::signal), chunk.count(Role::filter), chunk.count(Role::result)});
  }

  /// Takes a chunk of one input to its spectra. The peaks are those of the signal's cells, whose NaNs count
  /// as zeros, or of the filters' spectra.
  void transform(const recipe::Chunk& chunk, Role input, std::byte* spectra, SignalPeak* peaks,
                 const Run& run) const {
    std::byte* const memory = run.workspace + memory_.bytes;
    scheduler_.for_each(chunk.count(input), memory, run.progress,
                        [&](i64 number, RoundTrip::TileWorkers workers, int slot) {
                          const math::Tile tile = chunk.tile(input, number);
                          Survey survey = survey_for(workers, scheduler_.notes(memory, slot));
                          workers.observer = &survey;
                          transform_.find_spectrum(workers, Input(*this, tile, input),
                                                   spectra + number * memory_.pitch, input);
                          peaks[number] = {survey.peak(input, 0), survey.has_nan(input, 0)};
                        });
  }

  /// A task takes a strip of the spectra, whose rows stay in L2 while each column meets them.
  void sum(const Products& products, const Progress& progress) const {
    constexpr i64 min_strip_bytes = 128;
    constexpr i64 max_strip_bytes = 2048;
    const auto [groups, rows, columns, pieces] = products.counts;
    const i64 fit = std::clamp<i64>(cache_bytes_ / 2 / rows / pieces, min_strip_bytes, max_strip_bytes);
    const i64 bytes = power_of_two(log2_down(fit));
    const i64 strips = tiling_.bytes() / bytes;
    const double terms = static_cast<double>(bytes) / min_strip_bytes * rows * columns * pieces;
    threads_.for_each({groups * strips, 4 * task_time::packet_term * terms}, progress,
                      [&](i64 task, int /*worker*/) {
                        const i64 begin = task % strips * bytes;
                        products_(products, static_cast<math::u32>(task / strips), begin, begin + bytes);
                      });
  }

  /// A sum's peak is the sum of the products of its pieces' peaks.
  static void sum_peaks(const Products& products, const SignalPeak* signals, const SignalPeak* filters,
                        SignalPeak* sums) {
    const Products::Axis& inner = products.axes[products.starts[Products::pieces + 1] - 1];
    for (math::u32 number = 0; number < math::count_sums(products); ++number) {
      const math::Spectra corner = math::sum_number(products, number);
      SignalPeak total = products.is_first ? SignalPeak{} : sums[corner.sum];
      for (math::u32 outer = 0; outer * inner.count < products.counts[Products::pieces]; ++outer) {
        const math::Spectra first = math::moved(corner, products, Products::pieces, outer, 1);
        for (i64 piece = 0; piece < inner.count; ++piece) {
          const SignalPeak& signal = signals[first.signal + piece * inner.unit.signal];
          total.peak += signal.peak * filters[first.filter + piece * inner.unit.filter].peak;
          total.has_nan = total.has_nan || signal.has_nan;
        }
      }
      sums[corner.sum] = total;
    }
  }

  void invert(const math::Convolution& job, const SignalPeak* peaks, const Run& run) const {
    const recipe::Tiling::Count count = tiling_.count(job);
    std::byte* const memory = run.workspace + memory_.bytes;
    for (int slot = 0; slot < scheduler_.count(); ++slot) new (scheduler_.notes(memory, slot)) StrongestTap;
    Ladder::Parts deferred;
    scheduler_.for_each(
        count.all(), memory, run.progress, [&](i64 number, const RoundTrip::TileWorkers& workers, int slot) {
          const math::Tile tile(job, tiling_.cuts.data(), number / count.tiles, number % count.tiles);
          std::byte* const notes = scheduler_.notes(memory, slot);
          Survey survey = survey_for(workers, notes);
          RoundTrip::TileWorkers surveying = workers;
          surveying.observer = &survey;
          const double least =
              write(tile, workers, [&](const Window& /*result*/, const RoundTrip::Move& drain) {
                transform_.invert(surveying, run.workspace + memory_.sums + number * memory_.pitch, drain);
              });
          constexpr double unit_peak = 1;
          review(tile, workers, {survey, &unit_peak, &peaks[number], least},
                 *reinterpret_cast<StrongestTap*>(notes), deferred, plane_bytes_);
        });
    finish(job, deferred, run);
  }

  const Threads& threads_;
  i64 cache_bytes_;
  recipe::SpectrumMemory memory_;
  i64 plane_bytes_;
  TileScheduler scheduler_;
  ProductRoutine products_;
  std::shared_ptr<std::byte> kept_;
  std::vector<SignalPeak> kept_peaks_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_summing_plan(const detail::Backend& backend,
                                              const recipe::OverlapSave& block) {
  const Processor& processor = *backend.processor();
  return std::make_unique<OverlapSavePlan>(std::make_unique<SummingTiles>(backend, processor, block),
                                           make_plan(processor, block.repair));
}

}  // namespace papilio::cpu
