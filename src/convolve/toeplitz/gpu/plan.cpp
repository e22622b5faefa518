// Runs exact sums by Toeplitz products on a GPU.
#include <map>
#include <mutex>

#include "convolve/sliding/gpu/launcher.hpp"
#include "convolve/sliding/lanes.hpp"
#include "convolve/toeplitz/recipe.hpp"

namespace papilio {
namespace {

using math::ToeplitzBlock;
using recipe::Interval;
template <class Sum>
using Sums = gpu::ToeplitzSums<Sum, gpu::Variable<gpu::ToeplitzShape>>;

class ToeplitzPlan final : public AttemptPlan {
 public:
  ToeplitzPlan(const launch::Driver& driver, const recipe::ToeplitzSums& convolution)
      : driver_(driver), frame_(convolution.frame) {
    const math::Convolution& job = convolution.job;
    const Type usual =
        size_of(job.filter.type) <= 2 ? narrowest(recipe::interval_of(job.filter.type)).value() : Type::int8;
    driver.load(std::array{&matrices_, &(sums_[usual] = kernel_for(job, usual))});
    reserve(convolution.workspace_bytes);
  }

  /// It waits for the GPU to tell the filter's values only where their type says too little.
  [[nodiscard]] bool attempt(const math::Convolution& job, const Run& run) const override {
    using Bounds = gpu::ToeplitzMatrices::Bounds;
    Interval weights = recipe::interval_of(job.filter.type);
    recipe::WeightBounds bounds{weights.high * recipe::taps_of(job), -weights.low * recipe::taps_of(job)};
    const bool asks = size_of(job.filter.type) > 2;
    const gpu::ToeplitzMatrices first{arguments(job, false, run),
                                      asks ? reinterpret_cast<Bounds*>(run.workspace) : nullptr};
    driver_.launch(matrices_, i64{first.groups} * first.chunks, &first, run.stream);
    if (asks) {
      Bounds found{};
      driver_.transfer(first.bounds, &found, sizeof found, run.stream);
      weights = {static_cast<double>(found.low), static_cast<double>(found.high)};
      bounds = {static_cast<double>(found.positive), static_cast<double>(found.negative)};
    }
    const std::optional<Type> filter = narrowest(weights);
    if (!filter) return false;
    const bool may_saturate =
        math::is_integer(job.result.type) &&
        !recipe::interval_of(job.result.type).holds(recipe::interval_of(job.signal.type).under(bounds));
    // Both kernels read their arguments from the same bytes.
    Sums<i64> sums{arguments(job, is_wide(job, *filter), run), {shape_of(job, *filter)}};
    launch::Kernel kernel = loaded(job, *filter);
    launch::launch_tiles(driver_, kernel, sums, recipe::taps_of(job), may_saturate ? run.workspace : nullptr,
                         run);
    return true;
  }

 private:
  static std::optional<Type> narrowest(Interval weights) {
    for (const Type type : {Type::int8, Type::uint8, Type::int16, Type::uint16}) {
      if (recipe::interval_of(type).holds(weights)) return type;
    }
    return std::nullopt;
  }
  static bool is_wide(const math::Convolution& job, Type filter) {
    return size_of(job.signal.type) + size_of(filter) > 2;
  }
  static gpu::ToeplitzShape shape_of(const math::Convolution& job, Type filter) {
    return {static_cast<int>(job.signal.type), static_cast<int>(job.result.type), static_cast<int>(filter)};
  }

  [[nodiscard]] gpu::ToeplitzArguments arguments(const math::Convolution& job, bool wide,
                                                 const Run& run) const {
    const recipe::ToeplitzTile tile(job, frame_, wide);
    const auto narrow = [](i64 number) { return static_cast<int>(number); };
    return {launch::framed(job, frame_, tile.rows, tile.step),
            narrow(tile.lead),
            narrow(tile.groups),
            narrow(tile.chunks),
            narrow(tile.pitch),
            narrow(tile.plane_bytes),
            reinterpret_cast<gpu::u32*>(run.workspace + recipe::flag_bytes)};
  }

  [[nodiscard]] launch::Kernel kernel_for(const math::Convolution& job, Type filter) const {
    const bool wide = is_wide(job, filter);
    return {.kind = wide ? gpu::kind_of<Sums<i64>> : gpu::kind_of<Sums<math::i32>>,
            .threads = ToeplitzBlock::threads,
            .resident = 4,
            .shared_bytes = static_cast<int>(recipe::ToeplitzTile(job, frame_, wide).shared_bytes),
            .constants = launch::constants_of(shape_of(job, filter))};
  }
  [[nodiscard]] const launch::Kernel& loaded(const math::Convolution& job, Type filter) const {
    const std::scoped_lock lock(mutex_);
    if (const auto found = sums_.find(filter); found != sums_.end()) return found->second;
    launch::Kernel kernel = kernel_for(job, filter);
    driver_.load(std::array{&kernel});
    return sums_[filter] = kernel;
  }

  const launch::Driver& driver_;
  recipe::Frame frame_;
  launch::Kernel matrices_ = launch::kernel_of<gpu::ToeplitzMatrices>(0, ToeplitzBlock::threads);
  mutable std::mutex mutex_;
  /// By the type that holds the weights.
  mutable std::map<Type, launch::Kernel> sums_;
};

}  // namespace

std::unique_ptr<MethodPlan> recipe::prepare_method(const detail::Backend& backend,
                                                   const ToeplitzSums& convolution) {
  return with_second_choice(backend, convolution,
                            std::make_unique<ToeplitzPlan>(*backend.driver(), convolution));
}

}  // namespace papilio
