// Runs one block of sums in the spectrum on a GPU.
#include "convolve/guard/gpu/review.hpp"
#include "convolve/overlap_save/gpu/guarded_tiles.hpp"
#include "convolve/overlap_save/gpu/tile_launches.hpp"
#include "convolve/spectral_sums/recipe.hpp"

namespace papilio::launch {
namespace {

using gpu::u32;
using math::Products;

template <class Real>
using ProductKernel = gpu::SpectralProducts<Real, gpu::Variable<gpu::ProductShape>>;

/// The transforms and the products of a block in one precision, and their review.
class SummingBatches {
 public:
  /// The recipe is the `whole` or its `doubles`, and must outlive it.
  SummingBatches(const Driver& driver, const recipe::OverlapSave& block, const recipe::OverlapSave& whole)
      : driver_(driver),
        recipe_(block),
        tiling_(recipe_.tiling),
        launches_(driver, recipe_.job, tiling_, gpu::ImageBank::of_sums),
        header_bytes_(recipe::flag_bytes + recipe::gate_memory(whole)),
        memory_(recipe_, Machine::Kind::blocks) {
    if (recipe_.job.guards) review_.emplace(driver, recipe_, whole.stencil ? &*whole.stencil : nullptr);
    const Products products = recipe::Chunk(recipe_, recipe_.job).products(0);
    const auto width = [&](Products::Side side) {
      return products.counts[side] > 1 ? gpu::ProductShape::wide : 1;
    };
    shape_ = {width(Products::rows), width(Products::columns)};
    const bool is_single = tiling_.real_type() == Type::float32;
    const int blocks = shape_.rows > 1 && shape_.columns > 1 ? 2 : 4;
    products_ = {.kind = is_single ? gpu::kind_of<ProductKernel<float>> : gpu::kind_of<ProductKernel<double>>,
                 .threads = gpu::ProductArguments::threads,
                 .resident = is_single ? blocks : blocks / 2,
                 .constants = constants_of(shape_)};
  }

  [[nodiscard]] i64 workspace_bytes() const { return header_bytes_ + memory_.bytes; }
  [[nodiscard]] i64 table_bytes() const { return launches_.table_bytes() + recipe_.kept_bytes; }
  void list_kernels(std::vector<Kernel*>& kernels) {
    std::ranges::copy(launches_.kernels(), std::back_inserter(kernels));
    kernels.push_back(&products_);
    if (review_) review_->list_kernels(kernels);
  }

  void keep_spectra(const math::Convolution& job, const Run& run) {
    const recipe::Chunk all = recipe::Chunk(recipe_, job).whole();
    const i64 count = all.count(math::Role::filter);
    kept_ = detail::allocate_shared(driver_, recipe_.kept_bytes + count * i64{sizeof(u32)});
    driver_.clear(kept_peaks(), count, run.stream);
    transform_filters(job, all, kept_.get(), kept_peaks(), nullptr, run.stream);
  }

  void run(const math::Convolution& job, const gpu::StencilQueue& queue, const Run& run) const {
    auto* const flags = reinterpret_cast<u32*>(run.workspace);
    std::byte* const memory = run.workspace + header_bytes_;
    const auto words_at = [&](i64 offset) { return reinterpret_cast<u32*>(memory + offset); };
    std::byte* const filters = kept_ ? kept_.get() : memory + memory_.filters;
    u32* const filter_peaks = kept_ ? kept_peaks() : words_at(memory_.filter_peaks);
    const u32* const gate = recipe_.job.in_doubles ? flags + gpu::doubles_flag : nullptr;

    // Both precisions read their arguments from the same bytes.
    ProductKernel<float> sums{};
    sums.signal_peaks = reinterpret_cast<gpu::TilePeaks*>(memory);
    sums.sum_peaks = reinterpret_cast<gpu::TilePeaks*>(memory + memory_.sum_peaks);
    sums.unit_peaks = words_at(memory_.unit_peaks);
    sums.gate = gate;
    recipe::Chunk chunk(recipe_, job);
    const bool is_long = run.is_awaited && chunk.all() * memory_.bytes > bytes_for_a_report;
    i64 chunks_done = 0;
    do {
      sums.products = chunk.products(memory_.pitch);
      if (is_long && run.progress.wanted() && !driver_.is_capturing(run.stream)) {
        driver_.synchronize(run.stream);
        run.progress.report(chunks_done++, chunk.all());
      }
      // The peaks of the inputs start as zeros, and at first the flags too. The products set those of the
      // sums.
      u32* const cleared = sums.products.is_first && gate == nullptr ? flags : words_at(0);
      if (review_ || cleared == flags)
        driver_.clear(cleared, words_at(memory_.sum_peaks) - cleared, run.stream);
      if (!kept_) transform_filters(job, chunk, filters, filter_peaks, gate, run.stream);
      gpu::Images signals = images_of(job, chunk, math::Role::signal, gate);
      signals.spectra = filters;
      signals.signal_spectra = memory + memory_.signals;
      signals.peaks = reinterpret_cast<gpu::TilePeaks*>(memory);
      signals.filter_tiles = static_cast<u32>(chunk.count(math::Role::signal));
      launches_.run(math::Role::signal, signals, memory + memory_.signals, 0, signals.filter_tiles,
                    run.stream);

      sums.products.signals = reinterpret_cast<char*>(memory + memory_.signals);
      sums.products.filters = reinterpret_cast<char*>(filters + chunk.first_filter() * memory_.pitch);
      sums.products.sums = reinterpret_cast<char*>(memory + memory_.sums);
      sums.products.error_offset = memory_.errors - memory_.sums;
      sums.filter_peaks = filter_peaks + chunk.first_filter();
      sum(sums, run.stream);
    } while (chunk.next());

    gpu::Images results = launches_.images_of(job, math::Role::signal);
    results.signal_spectra = memory + memory_.sums;
    results.live_columns = results.column_mask + 1;
    results.flags = flags;
    results.peaks = sums.sum_peaks;
    results.spectrum_peaks = sums.unit_peaks;
    results.any_gate = gate;
    results.gates = flags + gpu::first_gate;
    const i64 tiles = tiling_.count(job).all();
    launches_.run(math::Role::result, results, memory + memory_.signals, 0, tiles, run.stream);
    if (review_) review_->run(job, results, queue, tiles, run.stream);
  }

 private:
  /// The arguments with which the passes read a chunk of an input, where each piece counts as a tile.
  [[nodiscard]] gpu::Images images_of(const math::Convolution& job, const recipe::Chunk& chunk,
                                      math::Role input, const u32* gate) const {
    const bool is_filter = input == math::Role::filter;
    gpu::Images images = launches_.images_of(job, input);
    images.filter_tiles = 1;
    images.any_gate = gate;
    for (int index = 0; index < job.rank; ++index) {
      const int axis = launches_.axis_at(index);
      const math::Axis& along = job.axes[axis];
      const math::Cut& cut = tiling_.cuts[axis];
      gpu::Images::Axis& tiles = images.axes[index];
      gpu::Image::Axis& source = images.source.axes[index];
      const i64 first_tap = chunk.first(axis) * cut.piece;
      tiles.tiles = static_cast<u32>(chunk.count(input, axis));
      tiles.is_per_item = is_filter ? 1 : 0;
      if (along.is_summed) {
        images.source.data += (is_filter ? first_tap : along.start - first_tap) * source.stride;
        if (!is_filter) source.stride = -source.stride;
      } else if (is_filter && along.is_convolved()) {
        tiles.step = static_cast<u32>(cut.piece);
        source.origin = first_tap;
      } else if (cut.piece < along.filter) {
        tiles.step = static_cast<u32>(cut.piece);
        source.origin -= first_tap + (tiles.tiles - 1) * cut.piece;
        if (job.boundary != math::Boundary::zero) source.begin = source.origin;
      }
    }
    const math::Cut& row = tiling_.cuts.back();
    if (row.piece < job.axes[job.rank - 1].filter)
      images.live_columns = static_cast<u32>(is_filter ? row.piece : row.tile);
    return images;
  }

  void transform_filters(const math::Convolution& job, const recipe::Chunk& chunk, std::byte* spectra,
                         u32* peaks, const u32* gate, Stream stream) const {
    gpu::Images filters = images_of(job, chunk, math::Role::filter, gate);
    filters.spectra = spectra;
    filters.spectrum_peaks = peaks;
    launches_.run(math::Role::filter, filters, spectra, 0, chunk.count(math::Role::filter), stream);
  }

  void sum(ProductKernel<float>& sums, Stream stream) const {
    using Arguments = gpu::ProductArguments;
    const auto [groups, rows, columns, pieces] = sums.products.counts;
    const i64 row_warps = divide_up(rows, shape_.rows);
    const i64 column_warps = divide_up(columns, shape_.columns);
    sums.column_warp_bits = std::min(log2_up(column_warps), row_warps > 1 ? 1 : 3);
    sums.row_warp_bits = std::min(log2_up(row_warps), 3 - sums.column_warp_bits);
    sums.column_warp_bits = std::min(log2_up(column_warps), 3 - sums.row_warp_bits);
    sums.row_blocks = static_cast<u32>(divide_up(row_warps, power_of_two(sums.row_warp_bits)));
    sums.column_blocks = static_cast<u32>(divide_up(column_warps, power_of_two(sums.column_warp_bits)));
    const i64 runs =
        tiling_.network.points / (Arguments::threads >> (sums.row_warp_bits + sums.column_warp_bits));
    sums.turns = static_cast<u32>(std::min(runs, power_of_two(log2_up(divide_up(16, pieces)))));
    sums.point_blocks = static_cast<u32>(runs / sums.turns);
    sums.peak_blocks =
        review_ ? static_cast<u32>(divide_up(math::count_sums(sums.products), Arguments::warps)) : 0;
    sums.all_blocks = sums.peak_blocks + groups * sums.point_blocks * sums.row_blocks * sums.column_blocks;
    sums.form.shape = shape_;
    driver_.launch(
        products_,
        sums.gate != nullptr ? driver_.looping_blocks(products_, sums.all_blocks) : sums.all_blocks, &sums,
        stream);
  }

  /// They follow the kept spectra.
  [[nodiscard]] u32* kept_peaks() const { return reinterpret_cast<u32*>(kept_.get() + recipe_.kept_bytes); }

  const Driver& driver_;
  const recipe::OverlapSave& recipe_;
  const recipe::Tiling& tiling_;
  TileLaunches launches_;
  /// The flags and the gates, with which the workspace starts.
  i64 header_bytes_;
  recipe::SpectrumMemory memory_;
  gpu::ProductShape shape_{};
  Kernel products_{};
  std::optional<Review> review_;
  std::shared_ptr<std::byte> kept_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_summing_plan(const Driver& driver, const recipe::OverlapSave& block) {
  return make_guarded_tiles<SummingBatches>(driver, block);
}

}  // namespace papilio::launch
