// The one interface of all plans. An algorithm that is made of others is a plan whose children they are.
//
// A run has one workspace, which is an arena: a plan's own regions come first, and its children, which run
// one at a time, share what follows. It also has one range of progress, of which each child gets a part.
#pragma once

#include <algorithm>
#include <iosfwd>
#include <memory>
#include <vector>

#include "base/progress.hpp"
#include "papilio/device.hpp"
#include "runtime/machine.hpp"

namespace papilio {

/// What a run learnt from the values, for its caller.
struct Outcome {
  bool transformed = false;
  int primes = 0;
  /// The most memory that it had allocated at once.
  i64 bytes = 0;
  /// It has set non-finite numbers aside.
  bool non_finite = false;
  /// If not 0, it left out tiles, which need up to this many primes and more memory than it has.
  int wanted_primes = 0;
  i64 saturated = 0;
  /// Arithmetic in a field was asked to invert a zero.
  bool inverted_zero = false;

  /// With that of work that came before it, or after.
  void join(const Outcome& other) {
    *this = {transformed || other.transformed,
             std::max(primes, other.primes),
             std::max(bytes, other.bytes),
             non_finite || other.non_finite,
             std::max(wanted_primes, other.wanted_primes),
             saturated + other.saturated,
             inverted_zero || other.inverted_zero};
  }
};

/// A part of a plan's workspace.
struct Region {
  i64 offset = 0;
};

/// What a plan is given for one run, beside its job.
struct Run {
  Stream stream = nullptr;
  std::byte* workspace = nullptr;
  Progress progress{};
  /// It may be null for work that learns nothing from its values.
  Outcome* outcome = nullptr;
  /// Of the recipe's limit on memory, this much is taken already.
  i64 taken_bytes = 0;
  /// The caller waits for a GPU to end this work, so the plan may do so too, and report progress meanwhile.
  bool is_awaited = false;

  [[nodiscard]] std::byte* at(Region region) const { return workspace + region.offset; }

  /// This run, for `parts` of its `count` parts from number `index` on. It first reports those before as
  /// done.
  [[nodiscard]] Run part(i64 index, i64 count, i64 parts = 1) const {
    if (index > 0) progress.report(index, count);
    Run run = *this;
    run.progress = progress.part(index, count, parts);
    return run;
  }
};

/// All that a plan has whatever its job. Once made, a plan is safe to run from many threads at once.
class PlanBase {
 public:
  PlanBase() = default;
  PlanBase(const PlanBase&) = delete;
  PlanBase& operator=(const PlanBase&) = delete;
  virtual ~PlanBase() = default;

  /// Of its own regions and its largest child's.
  [[nodiscard]] i64 workspace_bytes() const {
    return child_bytes_ > 0 ? child_offset() + child_bytes_ : own_bytes_;
  }

  /// The memory that it and its children keep between runs.
  [[nodiscard]] i64 table_bytes() const {
    i64 bytes = own_table_bytes();
    for (const auto& child : children_) bytes += child->table_bytes();
    return bytes;
  }

  /// Prints the recipe, for people to read. By default that is what the children print.
  virtual void describe(std::ostream& stream) const {
    for (const auto& child : children_) child->describe(stream);
  }

  friend std::ostream& operator<<(std::ostream& stream, const PlanBase& plan) {
    plan.describe(stream);
    return stream;
  }

 protected:
  [[nodiscard]] virtual i64 own_table_bytes() const { return 0; }

  /// Adds a region to the workspace, at a multiple of `workspace_alignment`.
  Region reserve(i64 bytes) {
    const Region region{bytes > 0 ? child_offset() : 0};
    own_bytes_ = std::max(own_bytes_, region.offset + bytes);
    return region;
  }

  /// Keeps a child for as long as this plan lives.
  template <class Child>
  Child* adopt(std::unique_ptr<Child> child) {
    Child* const kept = child.get();
    child_bytes_ = std::max(child_bytes_, child->workspace_bytes());
    children_.push_back(std::move(child));
    return kept;
  }

  /// This run, with the part of its workspace that is the children's.
  [[nodiscard]] Run for_children(Run run) const {
    if (child_bytes_ > 0) run.workspace += child_offset();
    return run;
  }

 private:
  [[nodiscard]] i64 child_offset() const { return round_up(own_bytes_, workspace_alignment); }

  i64 own_bytes_ = 0;
  i64 child_bytes_ = 0;
  std::vector<std::unique_ptr<const PlanBase>> children_;
};

/// A Job names the arrays of one run, on the plan's device.
template <class Job>
class Plan : public PlanBase {
 public:
  virtual void run(const Job& job, const Run& run) const = 0;
};

}  // namespace papilio
