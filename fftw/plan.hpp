// What an fftw_plan points to.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "runner.hpp"

namespace papilio::fftw {

/// Safe to run from many threads at once.
class Plan {
 public:
  /// It reads and writes no array.
  Plan(const Request& request, const Arrays& arrays, int threads);

  /// A plan that another library made starts with a pointer, which never equals the mark.
  [[nodiscard]] bool is_ours() const { return mark_ == our_mark; }

  void run() const { runner_.run(); }

  /// Throws unless the plan is of this family. The arrays may lie otherwise than the planned ones did.
  void run(Family family, const Arrays& arrays) const {
    if (family != problem_.family)
      refuse("the plan is for another kind of transform than this function runs");
    if (arrays == arrays_) return run();
    run_on_new(arrays);
  }

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] std::string describe() const { return runner_.describe(); }

  /// The handles that have not been destroyed.
  std::atomic<i64>& owners() const { return owners_; }

 private:
  /// The letters of "papilio!".
  static constexpr std::uint64_t our_mark = 0x216f696c69706170;

  void run_on_new(const Arrays& arrays) const;
  const Runner& runner_for(const Route& route, const Arrays& arrays) const;

  std::uint64_t mark_ = our_mark;
  Device device_;
  Problem problem_;
  Router router_;
  Arrays arrays_;
  Route route_;
  Runner runner_;
  /// The runners of other routes, each made when new arrays first need it.
  mutable std::map<Route, Runner> others_;
  mutable std::mutex others_mutex_;
  mutable std::atomic<i64> owners_ = 1;
};

}  // namespace papilio::fftw
