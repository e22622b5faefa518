// One direction of a number-theoretic transform, on arrays that are on its device. Plans are made of these.
#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>

#include "ntt/elementwise/plan.hpp"
#include "ntt/planner.hpp"

namespace papilio {

class Transform {
 public:
  Transform(const detail::Backend& backend, const ntt_planner::Problem& problem);

  [[nodiscard]] i64 workspace_bytes() const;
  [[nodiscard]] i64 table_bytes() const { return program_ ? program_->table_bytes() : cells_->table_bytes(); }
  [[nodiscard]] std::string describe() const;
  /// Whether a padded input may be the first points of the output.
  [[nodiscard]] bool may_read_output() const { return program_ && recipe_.may_read_output; }

  void run(const Elements& in, const Elements& out, const Run& run) const;

 private:
  void run_network(const Elements& in, const Elements& out, const Run& run) const;
  void run_direct(const Elements& in, const Elements& out, const Run& run) const;
  [[nodiscard]] i64 length() const { return problem_.layout.shape()[problem_.axis]; }

  ntt_planner::Problem problem_;
  recipe::Ntt recipe_;
  /// A length of 1 and the direct method have cells, and all else a program.
  std::unique_ptr<recipe::NttProgram> program_;
  std::optional<Cells> cells_;
};

/// A GPU compiles the kernels of all the transforms that a plan has started at once.
std::future<Transform> start_transform(const detail::Backend& backend, const ntt_planner::Problem& problem);

/// Part `index` of a run that has `count` of about equal length. It reports the progress before it.
Run part_of(Run run, i64 index, i64 count, i64 parts = 1);

}  // namespace papilio
