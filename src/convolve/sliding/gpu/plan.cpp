// Runs sliding sums on a GPU.
#include <bit>

#include "convolve/sliding/block_tiles.hpp"
#include "convolve/sliding/gpu/launcher.hpp"

namespace papilio::launch {
namespace {

using math::SlidingBlock;

class SlidingPlan final : public AttemptPlan {
 public:
  SlidingPlan(const Driver& driver, const recipe::SlidingSums& convolution)
      : driver_(driver),
        frame_(convolution.frame),
        step_(convolution.steps[frame_.columns()]),
        tile_(convolution),
        counts_(convolution.workspace_bytes > 0),
        scale_(convolution.lanes.scale) {
    const math::Convolution& job = convolution.job;
    const bool is_integer = math::is_integer(job.result.type);
    lift_ = is_integer || convolution.lanes.are_whole ? 1 : math::product_lift(tile_.real);
    shape_ = {static_cast<int>(job.signal.type),
              static_cast<int>(job.result.type),
              convolution.factors ? 0 : static_cast<int>(job.filter.type),
              convolution.factors ? 1 : 0,
              {},
              static_cast<int>(convolution.steps[frame_.channels()]),
              is_integer ? static_cast<int>(job.rounding) : 0,
              is_integer && convolution.lanes.may_saturate ? 1 : 0,
              convolution.factors ? static_cast<int>(tile_.pitch) : 0};
    for (const int side : {0, 1}) {
      const i64 taps = frame_.axis(job, frame_.rows() + side).filter;
      const bool is_unrolled = taps <= SlidingBlock::max_unrolled_taps && (convolution.factors || side == 0);
      shape_.taps[side] = tile_.boxes[side] ? gpu::SlidingShape::box
                          : is_unrolled     ? static_cast<int>(taps)
                                            : gpu::SlidingShape::in_pieces;
    }
    const bool is_single = tile_.real == Type::float32;
    if (convolution.factors) is_single ? upload<float>(convolution) : upload<double>(convolution);
    kernel_ = {.kind = is_single ? kind_in<float>() : kind_in<double>(),
               .threads = tile_.threads,
               .resident = tile_.resident_blocks,
               .shared_bytes = static_cast<int>(tile_.shared_bytes),
               .constants = constants_of(shape_)};
    driver.load(std::array{&kernel_});
    reserve(convolution.workspace_bytes);
  }

  [[nodiscard]] bool attempt(const math::Convolution& job, const Run& run) const override {
    const u64 bias_bits = tile_.real == Type::float32 ? std::bit_cast<gpu::u32>(math::integer_bias<float>)
                                                      : std::bit_cast<u64>(math::integer_bias<double>);
    // All kinds read their arguments from the same bytes.
    gpu::LongRuns<float> sums{{framed(job, frame_, tile_.run, step_), factors_.data(), 1,
                               static_cast<int>(tile_.cells), scale_, lift_, bias_bits},
                              {shape_}};
    for (int axis = 0; axis < sums.outer_axes; ++axis)
      sums.outer_taps *= static_cast<gpu::u32>(sums.job.axes[axis].filter);
    const double terms = shape_.is_separable != 0
                             ? static_cast<double>(sums.rows.filter + sums.columns.filter)
                             : recipe::taps_of(job);
    launch_tiles(driver_, kernel_, sums, terms, counts_ ? run.workspace : nullptr, run);
    return true;
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override { return factors_.bytes(); }

  template <class Real>
  [[nodiscard]] gpu::Kind kind_in() const {
    return tile_.is_short ? gpu::kind_of<gpu::ShortRuns<Real>> : gpu::kind_of<gpu::LongRuns<Real>>;
  }

  template <class Real>
  void upload(const recipe::SlidingSums& convolution) {
    std::vector<Real> table;
    for (const int side : {0, 1}) {
      const int axis = frame_.order[frame_.rows() + side];
      if (tile_.boxes[side]) continue;
      const std::size_t end = table.size() + frame_.axis(convolution.job, frame_.rows() + side).filter;
      if (axis >= 0) {
        const recipe::Factors::Factor& factor = convolution.factors.value().of[axis];
        const double unit = convolution.lanes.are_whole ? factor.bounds.unit : 1;
        std::transform(factor.weights.rbegin(), factor.weights.rend(), std::back_inserter(table),
                       [&](double weight) { return static_cast<Real>(weight / unit); });
      }
      table.resize(end, 1);
    }
    factors_ = {driver_, std::as_bytes(std::span(table))};
  }

  const Driver& driver_;
  recipe::Frame frame_;
  i64 step_;
  recipe::BlockTile tile_;
  /// Whether saturated cells are counted.
  bool counts_;
  double scale_;
  double lift_;
  gpu::SlidingShape shape_;
  Uploaded factors_;
  Kernel kernel_;
};

}  // namespace

std::unique_ptr<AttemptPlan> make_plan(const Driver& driver, const recipe::SlidingSums& convolution) {
  return std::make_unique<SlidingPlan>(driver, convolution);
}

}  // namespace papilio::launch
