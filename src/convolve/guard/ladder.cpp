// Does again, by more accurate methods, the tiles that have too many pending cells for direct sums.
#include "convolve/guard/ladder.hpp"

#include "convolve/blocks.hpp"
#include "convolve/guard/noise.hpp"
#include "convolve/methods.hpp"
#include "convolve/no_plan.hpp"

namespace papilio {
namespace {

/// For each rung: the share of an item's parts above which the whole item is faster. Each box of parts
/// transforms the filter again, and leaves tiles partly empty.
constexpr std::array whole_shares{0.6, 0.3};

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

/// The job of a rung, whose last axis is convolved.
math::Convolution job_on(Ladder::Rung rung, math::Convolution job) {
  std::rotate(job.axes, job.axes + source_of(job, 0), job.axes + job.rank);
  job.exact = rung == Ladder::exact;
  job.guards = !job.exact;
  job.in_doubles = true;
  job.rounding = kernel::Rounding::nearest;
  return job;
}

}  // namespace

void Ladder::defer(const math::Convolution& job, const math::Index& at, Rung rung, Parts& parts) const {
  i64 number = 0;
  for (int place = 0; place < job.rank; ++place) {
    const int axis = source_of(job, place);
    const i64 step = job.axes[axis].is_convolved() ? recipe_.tiling.cuts[axis].step : 1;
    number = number * divide_up(job.axes[axis].length, step) + at.on[axis] / step;
  }
  if (!job.guards) mark_all_pending(convolve_planner::block_of(job_on(rung, job), first_part(), number));
  const std::scoped_lock lock(parts.mutex);
  if (job.guards) {
    parts.numbers.emplace_back(number, rung);
  } else {
    parts.has_pending = true;
  }
}

math::Convolution Ladder::first_part() const {
  math::Convolution part = recipe_.job;
  for (int axis = 0; axis < part.rank; ++axis)
    part.axes[axis].length = part.axes[axis].is_convolved() ? recipe_.tiling.cuts[axis].step : 1;
  return job_on(doubles, part);
}

const MethodPlan* Ladder::plan_for(Rung rung) const {
  const std::scoped_lock lock(mutex_);
  std::optional<std::unique_ptr<MethodPlan>>& plan = plans_[rung];
  if (plan) return plan->get();
  math::Convolution job = job_on(rung, recipe_.job);
  const math::Convolution part = first_part();
  for (int axis = 0; axis < job.rank; ++axis) {
    if (job.axes[axis].is_convolved() && part.axes[axis].length < job.axes[axis].length)
      convolve_planner::let_start_anywhere(job.axes[axis]);
  }
  const bool is_limited = recipe_.memory_limit < convolve_planner::no_limit / 2;
  const i64 limit = recipe_.memory_limit - (is_limited ? recipe_.kept_bytes + recipe::room_of(recipe_) : 0);
  std::optional<convolve_planner::Candidate> found;
  if (limit > 0 && convolve_planner::has_transform(job))
    found =
        convolve_planner::choose({.job = job, .memory_limit = limit, .transforms = true}, backend_.machine());
  return plan.emplace(found ? prepare_method(backend_, found->recipe) : nullptr).get();
}

i64 Ladder::table_bytes() const {
  const std::scoped_lock lock(mutex_);
  i64 bytes = 0;
  for (const auto& plan : plans_) bytes += plan && *plan ? (*plan)->table_bytes() : 0;
  return bytes;
}

bool Ladder::climb(const math::Convolution& job, Rung rung, std::span<const i64> numbers,
                   const Run& run) const {
  if (numbers.empty()) return true;
  const MethodPlan* const plan = plan_for(rung);
  const i64 bytes = plan != nullptr ? plan->workspace_bytes() : 0;
  std::optional<detail::Borrowed> memory;
  if (bytes > 0) memory.emplace(backend_, bytes, run.stream);
  const auto fits = [&](const math::Convolution& box) {
    Outcome outcome;
    try {
      plan->run(
          box,
          {.workspace = memory ? memory->data() : nullptr, .progress = run.progress, .outcome = &outcome});
    } catch (const detail::NoPlanFits&) {
      return false;  // Its values take more primes than there is memory for.
    }
    run.outcome->join({.bytes = bytes + outcome.bytes});
    return true;
  };

  bool are_all_done = true;
  const math::Convolution whole = job_on(rung, job);
  const math::Convolution part = first_part();
  for (auto first = numbers.begin(); first != numbers.end();) {
    auto last = std::adjacent_find(first, numbers.end(), [](i64 one, i64 other) { return one + 1 != other; });
    if (last == numbers.end()) --last;
    for_each_box(whole, part, *first, *last + 1, [&](const math::Convolution& box) {
      if (plan != nullptr && fits(box)) return;
      mark_all_pending(box);
      are_all_done = false;
    });
    first = last + 1;
  }
  return are_all_done;
}

bool Ladder::run(const math::Convolution& job, Parts& parts, const Run& run) const {
  if (parts.numbers.empty()) return !parts.has_pending;
  i64 item_parts = 1;
  for (int axis = 0; axis < job.rank; ++axis)
    item_parts *=
        job.axes[axis].is_convolved() ? divide_up(job.axes[axis].length, recipe_.tiling.cuts[axis].step) : 1;

  std::array<std::vector<i64>, 2> numbers;
  std::ranges::sort(parts.numbers);
  for (auto first = parts.numbers.begin(); first != parts.numbers.end();) {
    const i64 start = first->first / item_parts * item_parts;
    const std::span item(
        first, std::lower_bound(first, parts.numbers.end(), std::pair(start + item_parts, doubles)));
    const auto is_most = [&](Rung rung) {
      return static_cast<double>(std::ranges::count(item, rung, &std::pair<i64, Rung>::second)) >
             whole_shares[rung] * static_cast<double>(item_parts);
    };
    if (is_most(exact) || is_most(doubles)) {
      std::vector<i64>& whole = numbers[is_most(exact) ? exact : doubles];
      for (i64 number = start; number < start + item_parts; ++number) whole.push_back(number);
    } else {
      for (const auto& [number, rung] : item) numbers[rung].push_back(number);
    }
    first += std::ssize(item);
  }
  const bool are_doubles_done = climb(job, doubles, numbers[doubles], run);
  return climb(job, exact, numbers[exact], run) && are_doubles_done;
}

}  // namespace papilio
