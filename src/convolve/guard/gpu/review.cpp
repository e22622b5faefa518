// Launches the review of the tiles that a GPU's passes have just written.
#include "convolve/guard/gpu/review.hpp"

#include <numeric>

namespace papilio::launch {
namespace {

using gpu::ReviewArguments;

template <class Real>
using Functor = gpu::Review<Real, gpu::Variable<gpu::PassShape>>;

/// The most words of the signal's plane, with which a block has 48 KiB of shared memory.
constexpr i64 max_signal_words = 9 << 10;
/// The most cells of a chunk. A tile of one pass is best whole, since each chunk reads a halo. In larger
/// tiles, the slowest block sets the time.
constexpr i64 max_tile_cells = 16 << 10;
constexpr i64 max_chunk_cells = 8 << 10;

}  // namespace

Review::Review(const Driver& driver, const recipe::OverlapSave& convolution, const recipe::Tiling* stencil) {
  const bool sifts = recipe::has_sieve(convolution);
  if (sifts) stages_.emplace_back(driver, convolution, stencil, gpu::ImageReview::sieve);
  stages_.emplace_back(driver, convolution, stencil,
                       sifts ? gpu::ImageReview::after_sieve : gpu::ImageReview::alone);
}

ReviewStage::ReviewStage(const Driver& driver, const recipe::OverlapSave& convolution,
                         const recipe::Tiling* stencil, int stage)
    : driver_(driver),
      tiling_(convolution.tiling),
      doubles_(convolution.doubles.get()),
      stencil_(stencil),
      chunk_(convolution.job.rank, 1) {
  const math::Convolution& job = convolution.job;
  const recipe::Tiling& tiling = tiling_;
  for (int axis = 0; axis < job.rank; ++axis)
    order_.insert(tiling.cuts[axis].tile == 1 && !job.axes[axis].is_summed ? order_.begin() + first_axis_++
                                                                           : order_.end(),
                  axis);
  const int rank = job.rank - first_axis_ - (tiling.items() > 1 ? 1 : 0);
  const std::span convolved = std::span(order_).subspan(first_axis_, rank);
  const auto words = [&](bool with_halo) {
    i64 count = 1;
    for (const int axis : convolved) {
      const i64 extent = chunk_[axis] + (with_halo ? job.axes[axis].filter - 1 : 0);
      count *= axis == convolved.back() ? divide_up(extent, 32) : extent;
    }
    return count;
  };
  const auto cells = [&] { return std::reduce(chunk_.begin(), chunk_.end(), i64{1}, std::multiplies()); };
  for (const int axis : convolved) chunk_[axis] = std::min(tiling.cuts[axis].step, job.axes[axis].length);
  const bool is_sieve = stage == gpu::ImageReview::sieve;
  const i64 max_cells = is_sieve                            ? gpu::SieveSize::cells
                        : tiling.network.passes.size() == 1 ? max_tile_cells
                                                            : max_chunk_cells;
  while (cells() > max_cells || words(false) > ReviewArguments::chunk_words) {
    // Rows stay at least as long as the other sides.
    i64& longest = chunk_[*std::ranges::max_element(
        convolved, {}, [&](int axis) { return chunk_[axis] / (axis == convolved.back() ? 2 : 1); })];
    longest = divide_up(longest, 2);
  }
  signal_words_ = words(true) <= max_signal_words ? static_cast<int>(words(true)) : 0;

  shape_.source.type = static_cast<int>(job.signal.type);
  shape_.sink.type = static_cast<int>(job.result.type);
  shape_.image.filter_type = static_cast<int>(job.filter.type);
  shape_.image.rank = rank;
  shape_.image.extends = job.boundary != math::Boundary::zero ? 1 : 0;
  shape_.image.flushes = job.flushes ? 1 : 0;
  shape_.image.review = stage;
  shape_.image.is_gated = job.in_doubles || stage == gpu::ImageReview::after_sieve ? 1 : 0;
  const int shared_words = is_sieve ? (ReviewArguments::threads >> gpu::warp_bits) * gpu::SieveSize::doubts
                                    : ReviewArguments::fixed_words + signal_words_;
  const int shared_bytes = shared_words * int{sizeof(gpu::u32)};
  kernel = tiling.real_type() == Type::float32
               ? kernel_of<Functor<float>>(shared_bytes, ReviewArguments::threads)
               : kernel_of<Functor<double>>(shared_bytes, ReviewArguments::threads);
  kernel.constants = constants_of(shape_);
}

void ReviewStage::run(const math::Convolution& job, const gpu::Images& images, const gpu::StencilQueue& queue,
                      i64 count, Stream stream) const {
  // Both precisions read their arguments from the same bytes.
  Functor<float> review{};
  review.form.shape = shape_;
  review.job = job;
  review.first_axis = first_axis_;
  review.tile_chunks = 1;
  double chunk_cells = 1;
  for (int place = 0; place < job.rank; ++place) {
    const int axis = order_[place];
    const math::Axis& along = review.job.axes[place] = job.axes[axis];
    const i64 step = tiling_.cuts[axis].step;
    const i64 next_step = doubles_ != nullptr ? doubles_->tiling.cuts[axis].step : step;
    const i64 chunks = along.is_convolved() ? divide_up(std::min(step, along.length), chunk_[axis]) : 1;
    const auto stencil_step = [&](int index) { return stencil_ != nullptr ? stencil_->cuts[index].step : 1; };
    i64 stencil_unit = 1;
    for (int later = axis + 1; later < job.rank; ++later)
      stencil_unit *= divide_up(job.axes[later].length, stencil_step(later));
    review.axes[place] = {static_cast<gpu::u32>(divide_up(along.length, step)),
                          static_cast<gpu::u32>(step),
                          static_cast<gpu::u32>(chunks),
                          static_cast<gpu::u32>(chunk_[axis]),
                          static_cast<gpu::u32>(divide_up(along.length, next_step)),
                          static_cast<gpu::u32>(next_step),
                          static_cast<gpu::u32>(stencil_step(axis)),
                          static_cast<gpu::u32>(stencil_unit)};
    review.tile_chunks *= static_cast<gpu::u32>(chunks);
    chunk_cells *= static_cast<double>(chunk_[axis]);
  }
  review.item_bits = log2_down(tiling_.items());
  review.first_tile = images.first_tile;
  review.filter_tiles = images.filter_tiles;
  review.first_filter = images.first_filter;
  review.signal_words = signal_words_;
  const GpuRates::Guard& rates = driver_.machine().gpu_rates().guard;
  review.queue = queue;
  // Along a single axis, the stencil loads a cell for each term, and cannot leave out zeros.
  const double stencil_cells = rates.stencil_cells * (shape_.image.rank == 1 ? 4 : 1);
  double max_terms =
      stencil_ != nullptr ? stencil_cells * recipe::terms_of(job) : rates.repair_terms * chunk_cells;
  double max_runs =
      stencil_ != nullptr ? rates.launch_runs + rates.tap_runs * recipe::terms_of(job) : 1 << 20;
  if (doubles_ != nullptr) {
    double tile_terms = rates.doubles_terms * static_cast<double>(tiling_.cells());
    for (int axis = 0; axis < job.rank; ++axis)
      tile_terms *= static_cast<double>(divide_up(job.axes[axis].filter, tiling_.cuts[axis].piece));
    max_terms = std::min(max_terms, std::max(tile_terms, rates.stencil_cells * rates.doubles_taps));
    max_runs =
        std::min(max_runs, rates.launch_runs + rates.tap_runs * std::max(tile_terms, rates.doubles_taps));
  }
  review.max_terms = static_cast<float>(max_terms);
  review.max_runs = static_cast<gpu::u32>(max_runs);
  review.model = recipe::noise_model(job, tiling_);
  review.peaks = images.peaks;
  review.spectrum_peaks = images.spectrum_peaks;
  review.flags = images.flags;
  review.gates = doubles_ != nullptr ? images.flags + gpu::first_gate : nullptr;
  review.any_gate =
      images.flags + (shape_.image.review == gpu::ImageReview::alone ? gpu::doubles_flag : gpu::review_flag);
  const i64 chunks = count * tiling_.items() * review.tile_chunks;
  review.chunks = static_cast<gpu::u32>(chunks);
  const i64 blocks = shape_.image.review == gpu::ImageReview::sieve
                         ? divide_up(chunks, ReviewArguments::threads >> gpu::warp_bits)
                     : shape_.image.is_gated != 0 ? driver_.looping_blocks(kernel, chunks)
                                                  : chunks;
  driver_.launch(kernel, blocks, &review, stream);
}

}  // namespace papilio::launch
