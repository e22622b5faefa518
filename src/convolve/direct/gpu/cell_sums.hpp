// The plan in which each thread of a GPU sums whole cells of the result.
#pragma once

#include <algorithm>

#include "convolve/recipe.hpp"
#include "device/gpu/time_slices.hpp"

namespace papilio::launch {

template <bool Exact>
class CellSumPlan final : public MethodPlan {
 public:
  explicit CellSumPlan(const Driver& driver) : driver_(driver) { driver.load(std::array{&kernel_}); }

  void run(const math::Convolution& job, const Run& run) const override {
    if (!Exact) return sum(job, run, nullptr);
    // An exact sum may not fit an integer result.
    const detail::Borrowed memory(driver_, sizeof(gpu::u32), run.stream);
    auto* const flag = reinterpret_cast<gpu::u32*>(memory.data());
    driver_.clear(flag, 1, run.stream);
    sum(job, run, flag);
    gpu::u32 overflowed = 0;
    driver_.transfer(flag, &overflowed, sizeof(overflowed), run.stream);
    if (overflowed != 0) recipe::fail_overflow(job);
  }

 private:
  void sum(const math::Convolution& job, const Run& run, gpu::u32* overflowed) const {
    const double cells = std::max<double>(terms_for_a_report / recipe::terms_of(job), gpu::cell_threads);
    const auto launch = [&](i64 first, i64 count) {
      const gpu::CellSums<Exact> sums{job, first, first + count, overflowed};
      driver_.launch(kernel_, driver_.blocks_for(count), &sums, run.stream);
    };
    TimeSlices(driver_, run.stream)
        .run(recipe::cells_of(job), cells * driver_.machine().processors, 1, run.progress, launch);
  }

  /// The terms that each multiprocessor sums in one launch, which then takes some tens of milliseconds.
  static constexpr double terms_for_a_report = 1e8;

  const Driver& driver_;
  Kernel kernel_ = kernel_of<gpu::CellSums<Exact>>();
};

}  // namespace papilio::launch
