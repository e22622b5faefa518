// Does again, by more accurate methods, the tiles that have too many pending cells for direct sums.
#include "convolve/guard/ladder.hpp"

#include "convolve/blocks.hpp"
#include "convolve/guard/noise.hpp"
#include "convolve/methods.hpp"
#include "convolve/no_plan.hpp"

namespace papilio {
namespace {

/// The axis of a job that comes at this place, once a last axis that is not convolved has moved to the front.
int source_of(const math::Convolution& job, int place) {
  return job.axes[job.rank - 1].is_convolved() ? place : (place + job.rank - 1) % job.rank;
}

/// Calls `visit(job)` for the fewest boxes that cover parts [first, end). How an item's parts are joined does
/// not depend on the other items, and so neither do its bits.
template <class Visit>
void for_each_box(const math::Convolution& job, const math::Convolution& part, i64 first, i64 end,
                  const Visit& visit) {
  while (first < end) {
    math::Convolution box = job;
    i64 unit = 1;
    i64 rest = first;
    bool grows = true;
    for (int axis = job.rank - 1; axis >= 0; --axis) {
      const i64 length = job.axes[axis].length;
      const i64 step = part.axes[axis].length;
      const i64 across = divide_up(length, step);
      const i64 at = rest % across;
      const i64 count = grows ? std::min((end - first) / unit, across - at) : 1;
      convolve_planner::crop_result(box, axis, at * step, std::min(count * step, length - at * step));
      rest /= across;
      unit *= count;
      grows = grows && count == across;
    }
    visit(box);
    first += unit;
  }
}

void mark_all_pending(const math::Convolution& job) {
  const math::Axis& row = job.axes[job.rank - 1];
  for (i64 first = 0, cells = recipe::cells_of(job); first < cells; first += row.length) {
    math::Index at;
    math::find_index(job, first, at);
    char* const cell = math::result_cell(job, at);
    for (i64 x = 0; x < row.length; ++x) math::mark_pending(cell + x * row.result_stride, job.result.type);
  }
}

}  // namespace

i64 Ladder::number_of(const math::Convolution& job, const math::Index& at) const {
  i64 number = 0;
  for (int place = 0; place < job.rank; ++place) {
    const int axis = source_of(job, place);
    const i64 step = job.axes[axis].is_convolved() ? recipe_.tiling.cuts[axis].step : 1;
    number = number * divide_up(job.axes[axis].length, step) + at.on[axis] / step;
  }
  return number;
}

math::Convolution Ladder::next_job(math::Convolution job) const {
  std::rotate(job.axes, job.axes + source_of(job, 0), job.axes + job.rank);
  job.exact = recipe_.tiling.real_type() == Type::float64;
  job.guards = !job.exact;
  job.in_doubles = true;
  job.rounding = kernel::Rounding::nearest;
  return job;
}

math::Convolution Ladder::first_part() const {
  math::Convolution part = recipe_.job;
  for (int axis = 0; axis < part.rank; ++axis)
    part.axes[axis].length = part.axes[axis].is_convolved() ? recipe_.tiling.cuts[axis].step : 1;
  return next_job(part);
}

const MethodPlan* Ladder::next_plan() const {
  const std::scoped_lock lock(mutex_);
  if (next_) return next_->get();
  math::Convolution job = next_job(recipe_.job);
  const math::Convolution part = first_part();
  for (int axis = 0; axis < job.rank; ++axis) {
    if (job.axes[axis].is_convolved() && part.axes[axis].length < job.axes[axis].length)
      convolve_planner::let_start_anywhere(job.axes[axis]);
  }
  const bool is_limited = recipe_.memory_limit < convolve_planner::no_limit / 2;
  const i64 limit = is_limited ? recipe_.memory_limit - recipe_.kept_bytes - recipe::room_of(recipe_)
                               : recipe_.memory_limit;
  std::optional<convolve_planner::Candidate> found;
  if (limit > 0 && convolve_planner::has_transform(job))
    found =
        convolve_planner::choose({.job = job, .memory_limit = limit, .transforms = true}, backend_.machine());
  return next_.emplace(found ? prepare_method(backend_, found->recipe) : nullptr).get();
}

i64 Ladder::table_bytes() const {
  const std::scoped_lock lock(mutex_);
  return next_ && *next_ ? (*next_)->table_bytes() : 0;
}

bool Ladder::run(const math::Convolution& given, std::vector<i64> parts, const Run& run) const {
  const MethodPlan* const next = given.guards ? next_plan() : nullptr;
  const i64 bytes = next != nullptr ? next->workspace_bytes() : 0;
  std::optional<detail::Borrowed> memory;
  if (bytes > 0) memory.emplace(backend_, bytes, run.stream);
  bool are_all_done = true;
  const auto redo = [&](const math::Convolution& box) {
    Outcome outcome;
    try {
      if (next != nullptr) {
        next->run(
            box,
            {.workspace = memory ? memory->data() : nullptr, .progress = run.progress, .outcome = &outcome});
        return run.outcome->join({.bytes = bytes + outcome.bytes});
      }
    } catch (const detail::NoPlanFits&) {  // NOLINT(bugprone-empty-catch): the values take too many primes.
    }
    mark_all_pending(box);
    are_all_done = false;
  };

  const math::Convolution job = next_job(given);
  const math::Convolution part = first_part();
  std::ranges::sort(parts);
  for (auto first = parts.begin(); first != parts.end();) {
    auto last = std::adjacent_find(first, parts.end(), [](i64 one, i64 other) { return one + 1 != other; });
    if (last == parts.end()) --last;
    for_each_box(job, part, *first, *last + 1, redo);
    first = last + 1;
  }
  return are_all_done;
}

}  // namespace papilio
