// One direction of a number-theoretic transform, on arrays that are on its device. Plans are made of these.
#pragma once

#include <future>
#include <memory>

#include "ntt/elementwise/plan.hpp"
#include "ntt/planner.hpp"

namespace papilio {

struct ElementJob {
  const Elements& in;
  const Elements& out;
};

class Transform final : public Plan<ElementJob> {
 public:
  Transform(const detail::Backend& backend, const ntt_planner::Direction& direction);

  void describe(std::ostream& stream) const override;
  void run(const ElementJob& job, const Run& run) const override;

 private:
  void run_network(const Elements& in, const Elements& out, const Run& run) const;
  void run_direct(const Elements& in, const Elements& out, const Run& run) const;
  [[nodiscard]] i64 length() const { return direction_.layout.shape()[direction_.axis]; }

  ntt_planner::Direction direction_;
  recipe::Ntt recipe_;
  /// One of these is set. A length of 1 and the direct method are element-wise work, and all else is a
  /// network.
  const Plan<recipe::Lines>* network_ = nullptr;
  const CellPlan* cells_ = nullptr;
  /// For the direct method: the residues of the input.
  Region residues_;
};

/// Starts to make a transform. For a GPU that is on another thread, so that the kernels of all of a plan's
/// transforms compile at once.
std::future<std::unique_ptr<Transform>> start_transform(const detail::Backend& backend,
                                                        const ntt_planner::Direction& direction);

}  // namespace papilio
