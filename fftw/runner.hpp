// Runs a recipe, and keeps the memory that it needs between runs.
#pragma once

#include <atomic>
#include <optional>

#include "recipe.hpp"

namespace papilio::fftw {

/// Safe to run from many threads at once.
class Runner {
 public:
  /// `usual` are the arrays of the `run` that takes none.
  Runner(Recipe recipe, const Arrays& usual);

  /// It is inline, and calls the FftPlan at once if it can, because a short transform takes only 10 ns.
  void run() const {
    if (is_immediate_) [[likely]] {
      views_->transform.run(views_->in, views_->out, no_options_);
    } else {
      run(usual_);
    }
  }

  void run(const Arrays& arrays) const;

  [[nodiscard]] std::string describe() const;

 private:
  /// The Views of the usual arrays, for a recipe that is one transform.
  struct Views {
    Transform transform;
    View<const void> in;
    View<void> out;
  };

  void run_in(const Arrays& arrays, std::byte* scratch, const RunOptions& options) const;
  [[nodiscard]] Buffer<std::uint8_t> new_memory() const;

  /// Whether there are `views_`, and no `memory_`.
  bool is_immediate_ = false;
  RunOptions no_options_;
  std::optional<Views> views_;
  Recipe recipe_;
  Arrays usual_;
  /// The scratch and then the workspace, unless both are small. A run that finds it taken allocates its own.
  mutable std::optional<Buffer<std::uint8_t>> memory_;
  mutable std::atomic_flag is_taken_;
};

}  // namespace papilio::fftw
