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
/// A chunk of more cells than this would leave too few blocks.
constexpr i64 max_chunk_cells = 16 << 10;

}  // namespace

Review::Review(const Driver& driver, const math::Convolution& job, const recipe::Tiling& tiling)
    : driver_(driver), tiling_(tiling), order_(job.rank), chunk_(job.rank, 1) {
  std::iota(order_.begin(), order_.end(), 0);
  first_axis_ = static_cast<int>(
      std::ranges::stable_partition(order_, [&](int axis) { return tiling.cuts[axis].tile == 1; }).begin() -
      order_.begin());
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
  while (cells() > max_chunk_cells || words(false) > ReviewArguments::chunk_words) {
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
  const bool is_single = tiling.real_type() == Type::float32;
  kernel_ = {
      .kind = is_single ? gpu::kind_of<Functor<float>> : gpu::kind_of<Functor<double>>,
      .threads = ReviewArguments::threads,
      .resident = 8,
      .shared_bytes = static_cast<int>((ReviewArguments::fixed_words + signal_words_) * sizeof(gpu::u32)),
      .constants = constants_of(shape_)};

  const recipe::Tiling sums{convolve_planner::cut_for_stencil(job), {.ring = tiling.network.ring}};
  if (!sums.cuts.empty() && recipe::terms_of(job) <= driver.machine().gpu_rates().guard.stencil_taps)
    stencil_.emplace(driver, job, sums, true);
}

std::vector<Kernel*> Review::kernels() {
  std::vector kernels{&kernel_};
  if (stencil_) kernels.push_back(&stencil_->kernel);
  return kernels;
}

void Review::finish(const math::Convolution& job, const Run& run) const {
  if (stencil_) stencil_->run(job, run);
}

void Review::run(const math::Convolution& job, const gpu::Images& images, i64 count, Stream stream) const {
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
    const i64 chunks = along.is_convolved() ? divide_up(std::min(step, along.length), chunk_[axis]) : 1;
    review.axes[place] = {static_cast<gpu::u32>(divide_up(along.length, step)), static_cast<gpu::u32>(step),
                          static_cast<gpu::u32>(chunks), static_cast<gpu::u32>(chunk_[axis])};
    review.tile_chunks *= static_cast<gpu::u32>(chunks);
    chunk_cells *= static_cast<double>(chunk_[axis]);
  }
  review.item_bits = log2_down(tiling_.items());
  review.first_tile = images.first_tile;
  review.filter_tiles = images.filter_tiles;
  review.first_filter = images.first_filter;
  review.signal_words = signal_words_;
  const GpuRates::Guard& rates = driver_.machine().gpu_rates().guard;
  review.has_stencil = stencil_.has_value();
  review.max_terms = static_cast<float>(stencil_ ? rates.stencil_cells * recipe::terms_of(job)
                                                 : rates.repair_terms * chunk_cells);
  review.model = recipe::noise_model(job, tiling_);
  review.peaks = images.peaks;
  review.spectrum_peaks = images.spectrum_peaks;
  review.flags = images.flags;
  driver_.launch(kernel_, count * tiling_.items() * review.tile_chunks, &review, stream);
}

}  // namespace papilio::launch
