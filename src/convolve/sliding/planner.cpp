// Plans sliding sums on any device.
#include "convolve/clip/saturate.hpp"
#include "convolve/sliding/recipe.hpp"
#include "convolve/tiling.hpp"

namespace papilio::recipe {

bool SlidingSums::serves(const Request& request) {
  const math::Convolution& job = request.job;
  if (request.transforms || job.interpolates || job.flushes || job.limbs > 0 || job.rounds_to_integer ||
      math::is_complex(job.result.type))
    return false;
  // Only exact sums are bounded enough for a 64-bit integer, and they are rounded to a float only to nearest.
  const bool is_integer = math::is_integer(job.result.type);
  if (!job.exact) return !is_integer || math::is_narrow(job.result.type);
  return request.may_attempt && math::is_integer(job.signal.type) &&
         (is_integer || (job.has_integers && job.rounding == kernel::Rounding::nearest));
}

std::optional<Lanes> lanes_for(const SlidingSums& convolution, const WeightBounds& filters, bool has_shorts) {
  const math::Convolution& job = convolution.job;
  has_shorts = has_shorts && size_of(job.signal.type) <= 2 && !convolution.frame.is_transposed(job);
  std::optional<Interval> values;
  if (math::is_integer(job.signal.type)) values = interval_of(job.signal.type);
  if (!convolution.factors) return lanes_for(job, {&filters, 1}, 1, values, has_shorts);
  const Factors& factors = *convolution.factors;
  std::vector<WeightBounds> bounds;
  bounds.reserve(factors.of.size());
  for (const Factors::Factor& factor : factors.of) bounds.push_back(factor.bounds);
  if (factors.values) values = factors.values;
  const std::optional<Lanes> lanes = lanes_for(job, bounds, factors.scale, values, has_shorts);
  // Factors have no second choice.
  const bool is_unsure =
      lanes && job.exact && std::max(values.value().peak(), std::abs(job.fill.re)) >= lanes->max_value;
  return is_unsure ? std::nullopt : lanes;
}

std::ostream& operator<<(std::ostream& stream, const SlidingSums& convolution) {
  stream << (convolution.job.exact ? "exact " : "") << "direct sums in ";
  if (!convolution.factors && math::is_integer(convolution.job.signal.type)) stream << "at most ";
  stream << convolution.lanes.type << (convolution.factors ? ", factor by factor" : "")
         << ", sliding in tiles of ";
  const Frame& frame = convolution.frame;
  for (int place = frame.first_convolved; place <= frame.channels(); ++place) {
    if (frame.order[place] >= 0)
      stream << (place > frame.first_convolved && frame.order[place - 1] >= 0 ? " x " : "")
             << convolution.steps[place];
  }
  return stream << '\n';
}

std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const SlidingSums& convolution) {
  return with_second_choice(backend, convolution, backend.prepare(convolution));
}

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::SlidingSums& convolution, const Machine& machine) {
  // With more channels, a line would be mostly halo on a CPU. On a GPU, each needs some of a block's threads.
  const bool on_cpu = machine.kind == Machine::Kind::vectors;
  const i64 max_channels = on_cpu ? 128 : 8;
  const math::Convolution& job = convolution.job;
  if (!convolution.factors) {
    // The limit on a GPU keeps the work of a block short.
    const double taps = recipe::taps_of(job);
    if (taps == 1 || taps > (on_cpu ? recipe::max_sliding_taps : 1 << 13)) return never;
    const Type widest = recipe::working_type(job);
    convolution.lanes = {widest, false, 1, widest == Type::float64, true, 0};
  }
  double least = never;
  recipe::SlidingSums tried = convolution;
  const recipe::Lanes usual = convolution.lanes;
  for (recipe::Frame& frame : recipe::frames_of(job, max_channels)) {
    tried.frame = std::move(frame);
    tried.lanes = usual;
    if (tried.factors) {
      const std::optional<recipe::Lanes> lanes = lanes_for(tried, {}, on_cpu);
      if (!lanes) return never;
      tried.lanes = *lanes;
    }
    tried.steps.assign(tried.frame.order.size(), 1);
    const double time = (on_cpu ? slide_in_vectors : slide_in_blocks)(tried, machine);
    if (time >= least || tried.workspace_bytes > tried.memory_limit) continue;
    least = time;
    convolution = tried;
  }
  return least;
}

}  // namespace papilio::convolve_planner
