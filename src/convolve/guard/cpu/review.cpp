// Reviews what a transform has written for one item of one tile, on a CPU.
#include "convolve/guard/cpu/review.hpp"

#include <atomic>
#include <bit>
#include <cstring>

#include "base/bytes.hpp"
#include "convolve/blocks.hpp"
#include "convolve/direct/cell_sum.hpp"
#include "convolve/guard/cpu/density.hpp"
#include "convolve/guard/cpu/lone_cells.hpp"

namespace papilio::cpu {
namespace {

using math::Role;

/// The most cells of a row, and taps of a row of the filter, that are looked at together.
constexpr i64 run_cells = 512;
constexpr i64 run_taps = 64;
constexpr i64 run_words = run_cells / 64;
/// The cells of one task.
constexpr i64 task_cells = 16384;
/// The fewest rows whose density is tested together.
constexpr i64 min_tested_rows = 16;
/// The taps among which the strongest is sought.
constexpr i64 sampled_taps = 128;
/// The most runs of taps that may clear a cell.
constexpr i64 max_runs = 64;
/// The pending cells of a sample, and the runs that show whether float64 would clear one.
constexpr i64 sampled_cells = 12;
constexpr i64 sampled_runs = 32;
/// A sample starts at a corner of the result, where a cell may have too few terms for any runs to clear it.
constexpr i64 corner_cells = 1;
/// The most terms that all packets of a row take without a test between them.
constexpr i64 max_eager_taps = 32;

const GuardRoutines& routines_for(Isa isa, RingId ring) {
  return ring == rings::complex64 ? PAPILIO_ROUTINES(isa, guard_routines<float>())
                                  : PAPILIO_ROUTINES(isa, guard_routines<double>());
}

bool any(const u64* bits, i64 cells) {
  return std::any_of(bits, bits + divide_up(cells, 64), [](u64 word) { return word != 0; });
}

/// Tries the middle of the filter, and taps that a golden-ratio sequence spreads over it.
void find_strongest(const math::Convolution& job, StrongestTap& strongest) {
  strongest.filter = job.filter.data;
  const auto taps = static_cast<i64>(recipe::taps_of(job));
  double most = -1;
  for (i64 sample = -1; sample < std::min(taps, sampled_taps); ++sample) {
    const double spread = static_cast<double>(sample) * 0.6180339887498949;
    i64 number = taps <= sampled_taps
                     ? sample
                     : static_cast<i64>((spread - std::floor(spread)) * static_cast<double>(taps));
    math::Index at;
    const char* tap = job.filter.data;
    for (int axis = job.rank - 1; axis >= 0; number /= job.axes[axis--].filter) {
      at.on[axis] = sample < 0 ? job.axes[axis].filter / 2 : number % job.axes[axis].filter;
      tap += at.on[axis] * job.axes[axis].filter_stride;
    }
    if (const double size = math::size_of(math::read_input(job, job.filter, tap)); size > most) {
      most = size;
      std::copy_n(at.on, job.rank, strongest.at.on);
    }
  }
}

template <class Cell>
void write_runs(char* row, i64 stride, const u64* bits, i64 cells, const void* value) {
  Cell cell;
  std::memcpy(&cell, value, sizeof cell);
  for (i64 x = 0; x < cells; x += 64) {
    for (u64 word = bits[x / 64]; word != 0;) {
      const int first = std::countr_zero(word);
      const int count = std::countr_one(word >> first);
      char* const to = row + (x + first) * stride;
      if (stride == sizeof cell) {
        std::fill_n(reinterpret_cast<Cell*>(to), count, cell);
      } else {
        for (int i = 0; i < count; ++i) std::memcpy(to + i * stride, &cell, sizeof cell);
      }
      word &= word + (u64{1} << first);
    }
  }
}

}  // namespace

struct Review::Scratch {
  using Buffer = std::array<std::byte, (run_cells + run_taps) * sizeof(double)>;
  alignas(64) Buffer cells;
  alignas(64) Buffer imaginary;
  alignas(64) Buffer sums;
  alignas(64) std::array<std::byte, run_taps * sizeof(double)> weight_buffer;
  /// The run of taps that was read last, and where its weights lie.
  std::pair<const char*, i64> taps{};
  const void* weights = nullptr;
  /// See SomeTerms. It grows while many packets need more.
  i64 eager_taps = 0;
  /// The runs to come whose density has been tested, and whether it has cleared them.
  i64 tested_runs = 0;
  bool are_dense = false;
  LoneCells lone_cells{0};
};

ReviewTools::ReviewTools(const Processor& processor, RingId ring)
    : routines(routines_for(processor.isa, ring)),
      sums(processor, ring),
      rates(processor.machine.cpu_rates()) {}

Review::Review(const ReviewTools& tools, const math::Convolution& job, const Means& means)
    : tools_(tools),
      format_(tools.sums.format()),
      job_(job),
      means_(means),
      last_(job.rank - 1),
      pending_(job, false, reinterpret_cast<u64*>(means.memory.data())),
      nonzero_(job, true, pending_.data() + pending_.words()),
      reached_(nonzero_),
      has_room_(2 * (pending_.words() + 2 * nonzero_.words()) * i64{sizeof(u64)} <= std::ssize(means.memory)),
      corners_(std::span(reinterpret_cast<i64*>(means.memory.data()), means.memory.size() / sizeof(i64))
                   .subspan(pending_.words() + (has_room_ ? 2 * nonzero_.words() : 0))) {
  if (has_room_) reached_ = {job, true, nonzero_.data() + nonzero_.words()};
}

template <class Visit>
void Review::for_each_run(const BitPlane& plane, const Visit& visit) const {
  const i64 width = plane.width();
  const i64 across = divide_up(width, run_cells);
  const i64 runs = plane.rows() * across;
  const i64 task_runs = task_cells / std::min(width, run_cells);
  // The more terms a cell has, the more it is worth to spare it a direct sum.
  const i64 lone_terms = task_cells / 2 + static_cast<i64>(recipe::terms_of(job_) / 16);
  const Work work{divide_up(runs, task_runs), task_time::reviewed_cell * task_cells};
  means_.threads.for_each(work, means_.progress, [&](i64 task, int /*worker*/) {
    Scratch scratch;
    scratch.lone_cells = LoneCells(lone_terms);
    math::Index at;
    i64 row = task * task_runs / across;
    at.on[last_] = task * task_runs % across * run_cells;
    for (int axis = last_ - 1; axis >= 0; row /= plane.box().extent(axis--))
      at.on[axis] = row % plane.box().extent(axis);
    for (i64 left = std::min(task_runs, runs - task * task_runs); left > 0; --left) {
      visit(at, std::min(run_cells, width - at.on[last_]), scratch);
      at.on[last_] += run_cells;
      if (at.on[last_] < width) continue;
      at.on[last_] = 0;
      plane.box().next_row(job_.rank, at);
    }
  });
}

const void* Review::read(Role role, const char* cell, i64 count, std::byte* buffer, Scratch& scratch) const {
  const i64 stride = job_.axes[last_].*convolve_planner::stride_of(role);
  if (math::operand_of(job_, role).type == format_.type && stride == format_.real_bytes &&
      (role == Role::result || !job_.flushes))
    return cell;
  stage(role, {const_cast<char*>(cell), stride, 0, count, 0}, buffer, scratch);
  return buffer;
}

void Review::stage(Role role, const Row& row, std::byte* buffer, Scratch& scratch) const {
  const Type type = math::operand_of(job_, role).type;
  const RowRoutines::Fill fill = format_.routines.fill(math::part_of(type));
  const Staging staging{format_.lanes, 1, job_.flushes ? math::range_of(type).min_normal : 0, 0};
  fill(row, staging, buffer);
  if (!math::is_complex(type)) return;
  format_.routines.set(0, row.begin, 0, format_.lanes, scratch.imaginary.data());
  format_.routines.set(row.end, round_up(row.end, format_.lanes), 0, format_.lanes, scratch.imaginary.data());
  fill({row.data + math::part_bytes(type), row.stride, row.begin, row.end, 0}, staging,
       scratch.imaginary.data());
  tools_.routines.join_parts(buffer, scratch.imaginary.data(), row.end);
}

bool Review::mark_signal(const BitPlane& plane, double limit) const {
  std::array<math::Cut, math::max_axes> cuts;
  for (int axis = 0; axis <= last_; ++axis)
    cuts[axis] = convolve_planner::cut_of(job_.axes[axis].length, job_.axes[axis].filter);
  const math::Tile tile(job_, cuts.data(), 0, 0);
  const std::array parts{Window(format_, tile, Role::signal),
                         Window(format_, tile, Role::signal, {.part = 1})};
  std::atomic<bool> is_found = false;
  for_each_run(plane, [&](const math::Index& at, i64 cells, Scratch& scratch) {
    i64 point = 0;
    for (int axis = 0; axis <= last_; ++axis) point = point * cuts[axis].tile + at.on[axis];
    const void* numbers = parts[0].view(scratch.cells.data(), point, cells, math::parts_of(job_) == 1);
    if (math::parts_of(job_) == 2) {
      parts[1].fill(scratch.imaginary.data(), point, cells, 0);
      tools_.routines.join_parts(scratch.cells.data(), scratch.imaginary.data(), cells);
    }
    if (tools_.routines.mark(numbers, cells, limit, true, plane.word_at(at)))
      is_found.store(true, std::memory_order_relaxed);
  });
  return is_found;
}

void Review::write(const math::Index& at, const u64* bits, i64 cells, double value) const {
  alignas(16) std::array<char, 16> cell;
  math::write_cell(cell.data(), job_.result.type, {value, value}, false);
  const i64 bytes = bytes_of(job_.result.type);
  (bytes == 2   ? write_runs<std::uint16_t>
   : bytes == 4 ? write_runs<std::uint32_t>
   : bytes == 8 ? write_runs<std::array<std::uint32_t, 2>>
                : write_runs<std::array<u64, 2>>)(math::result_cell(job_, at), job_.axes[last_].result_stride,
                                                  bits, cells, cell.data());
}

bool Review::settle_nans() {
  if (!has_room_) return false;
  mark_signal(reached_, math::infinity());
  reached_.dilate(job_);
  for_each_run(pending_, [&](const math::Index& at, i64 cells, Scratch& /*scratch*/) {
    u64* const bits = reached_.word_at(at);
    if (cells % 64 != 0) bits[cells / 64] &= (u64{1} << cells % 64) - 1;
    if (any(bits, cells)) write(at, bits, cells, math::not_a_number());
  });
  return true;
}

void Review::settle_zeros() {
  mark_signal(nonzero_, 0);
  std::copy_n(nonzero_.data(), nonzero_.words(), reached_.data());
  reached_.dilate(job_);
  knows_zeros_ = true;
  for_each_run(pending_, [&](const math::Index& at, i64 cells, Scratch& /*scratch*/) {
    u64* const pending = pending_.word_at(at);
    const u64* const reached = reached_.word_at(at);
    std::array<u64, run_words> zeros;
    for (i64 word = 0; 64 * word < cells; ++word) {
      zeros[word] = pending[word] & ~reached[word];
      pending[word] &= reached[word];
    }
    if (any(zeros.data(), cells)) write(at, zeros.data(), cells, 0);
  });
}

bool Review::is_dense(const math::Index& at, double floor, const math::Index& strongest,
                      Scratch& scratch) const {
  if (scratch.tested_runs-- > 0) return scratch.are_dense;
  // The test takes whole rows of one plane, or a stretch of the only row.
  const int axis = std::max(last_ - 1, 0);
  const i64 across = last_ > 0 ? divide_up(pending_.width(), run_cells) : 1;
  if (last_ > 0 && at.on[last_] > 0) return false;
  Box box{at, pending_.box().end};
  for (int outer = 0; outer < axis; ++outer) box.end.on[outer] = at.on[outer] + 1;
  const i64 most = last_ > 0 ? std::max(task_cells / pending_.width(), min_tested_rows) : task_cells;
  box.end.on[axis] = std::min(box.end.on[axis], at.on[axis] + most);
  scratch.tested_runs = (last_ > 0 ? box.extent(axis) * across : divide_up(box.extent(0), run_cells)) - 1;
  return scratch.are_dense = least_terms(tools_.routines, format_, job_, box, strongest) > floor;
}

bool Review::sweep(const math::Doubt& doubt, const math::Index& strongest, i64 runs) const {
  const GuardRoutines& routines = tools_.routines;
  const auto find = [&](const math::Index& at, i64 cells, u64* bits, Scratch& scratch) {
    const auto mark = [&](const char* first, double limit, bool others, u64* to) {
      return routines.mark(read(Role::result, first, cells, scratch.cells.data(), scratch), cells, limit,
                           others, to);
    };
    const char* const first = math::result_cell(job_, at);
    if (!mark(first, doubt.floor, false, bits)) return false;
    if (!job_.has_weights) return true;
    std::array<u64, run_words> wanted;
    mark(first + job_.weight_offset, doubt.min_weight, true, wanted.data());
    for (i64 word = 0; 64 * word < cells; ++word) bits[word] &= wanted[word];
    return any(bits, cells);
  };
  std::atomic<bool> is_left = false;
  for_each_run(pending_, [&](const math::Index& at, i64 cells, Scratch& scratch) {
    u64* const bits = pending_.word_at(at);
    if (runs == 1 && is_dense(at, doubt.floor, strongest, scratch)) {
      std::fill_n(bits, divide_up(cells, 64), 0);
      return;
    }
    if ((runs == 1 ? find(at, cells, bits, scratch) : any(bits, cells)) &&
        clear(at, cells, bits, doubt.floor, strongest, runs, scratch) &&
        (runs > 1 || scratch.lone_cells.clear(job_, at, cells, bits, doubt.floor, strongest)))
      is_left.store(true, std::memory_order_relaxed);
  });
  return is_left;
}

// Any terms give a lower bound, so long as none is counted twice. These take the signal as zero beyond its
// ends. The taps that meet it are cut into runs along their rows, which are taken from the strongest outward.
bool Review::clear(const math::Index& at, i64 cells, u64* bits, double floor, const math::Index& strongest,
                   i64 runs, Scratch& scratch) const {
  const math::Axis& row = job_.axes[last_];
  const i64 x = at.on[last_];
  // Where the zeros are known, the taps that meet only them are left out too, if the search is short.
  const bool skips_zeros = knows_zeros_ && (job_.rank == 1 || cells == 1);
  math::Index firsts;
  math::Index ends;
  if (skips_zeros) {
    Box box{at, at};
    for (int axis = 0; axis <= last_; ++axis) box.end.on[axis] += axis == last_ ? cells : 1;
    const Box reach = reach_of(box, true);
    for (int axis = 0; axis <= last_; ++axis)
      std::tie(firsts.on[axis], ends.on[axis]) = taps_between(box, reach, axis);
  }
  for (int axis = 0; axis <= last_; ++axis) {
    if (!skips_zeros) {
      firsts.on[axis] = math::taps_at(job_.axes[axis], math::Boundary::zero, at.on[axis]).begin;
      ends.on[axis] =
          math::taps_at(job_.axes[axis], math::Boundary::zero, at.on[axis] + (axis == last_ ? cells - 1 : 0))
              .end;
    }
    if (firsts.on[axis] >= ends.on[axis]) return true;
  }
  // Those that serve all these cells are best, if they fill a run.
  i64 begin = firsts.on[last_] + (firsts.on[last_] > 0 ? cells - 1 : 0);
  i64 end = ends.on[last_] - (ends.on[last_] < row.filter ? cells - 1 : 0);
  if (end - begin < run_taps) std::tie(begin, end) = std::tie(firsts.on[last_], ends.on[last_]);
  const i64 taps = std::min(run_taps, end - begin);
  const i64 peak = std::clamp(strongest.on[last_], begin, end - 1);
  const i64 best = std::clamp(peak - taps / 2, begin, end - taps);

  for (i64 run = 0; run < runs; ++run) {
    // Digit d of a run's number moves it by 0, 1, -1, 2, -2 and so on, among `count` places from `own` on.
    i64 rest = run;
    const auto place = [&](i64 own, i64 count) {
      const i64 digit = rest % count;
      rest /= count;
      return (own + (digit % 2 == 1 ? (digit + 1) / 2 : count - digit / 2)) % count;
    };
    i64 tap = best;
    if (run > 0) {
      const i64 before = (best - begin) / taps;
      tap += (place(before, before + (end - best) / taps) - before) * taps;
    }
    const char* signal = job_.signal.data;
    const char* filter = job_.filter.data + tap * row.filter_stride;
    for (int axis = last_ - 1; axis >= 0; --axis) {
      const math::Axis& along = job_.axes[axis];
      i64 j = std::clamp(strongest.on[axis], firsts.on[axis], ends.on[axis] - 1);
      if (rest > 0) j = firsts.on[axis] + place(j - firsts.on[axis], ends.on[axis] - firsts.on[axis]);
      signal += (along.start + at.on[axis] - j) * along.signal_stride;
      filter += j * along.filter_stride;
    }
    if (rest > 0) break;

    if (scratch.taps != std::pair(filter, taps)) {
      scratch.weights = read(Role::filter, filter, taps, scratch.weight_buffer.data(), scratch);
      scratch.taps = {filter, taps};
    }
    const i64 first = row.start + x - tap - (taps - 1);
    const i64 count = round_up(cells, format_.lanes) + taps - 1;
    const void* numbers = scratch.cells.data();
    if (first >= 0 && first + count <= row.signal) {
      numbers = read(Role::signal, signal + first * row.signal_stride, count, scratch.cells.data(), scratch);
    } else {
      const i64 from = std::clamp<i64>(-first, 0, count);
      const i64 to = std::clamp(row.signal - first, from, count);
      std::memset(scratch.cells.data(), 0, round_up(count, format_.lanes) * format_.real_bytes);
      stage(Role::signal,
            {const_cast<char*>(signal + (first + from) * row.signal_stride), row.signal_stride, from, to, 0},
            scratch.cells.data(), scratch);
    }
    const Cleared cleared = tools_.routines.clear(
        {.signal = static_cast<const std::byte*>(numbers) + (taps - 1) * format_.real_bytes,
         .weights = scratch.weights,
         .taps = taps,
         .first_tap = std::clamp<i64>(peak - tap - 1, 0,
                                      std::max<i64>(0, taps - std::max<i64>(4, scratch.eager_taps))),
         .eager_taps = runs == 1 ? std::min(scratch.eager_taps, taps & -4) : 0,
         .cells = cells,
         .floor = floor,
         .sums = scratch.sums.data(),
         .resumes = run > 0,
         .inner_begin = runs == 1 ? -first : cells,
         .inner_end = row.signal - first - (taps - 1)},
        bits);
    if (8 * cleared.late_packets * format_.lanes > std::max<i64>(cells, 128))
      scratch.eager_taps = std::min(scratch.eager_taps + 4, max_eager_taps);
    if (!cleared.has_left) return false;
  }
  return true;
}

Box Review::reach_of(Box box, bool is_cut) const {
  for (int axis = 0; axis <= last_; ++axis) {
    const math::Axis& along = job_.axes[axis];
    box.end.on[axis] += along.filter - 1;
    if (!is_cut) continue;
    const i64 origin = along.filter - 1 - along.start;
    box.begin.on[axis] = std::max(box.begin.on[axis], origin);
    box.end.on[axis] = std::min(box.end.on[axis], origin + along.signal);
    if (box.extent(axis) <= 0) return box;
  }
  if (knows_zeros_) nonzero_.shrink(box, 1);
  return box;
}

// Tap j takes cell i of the result to place i + filter - 1 - j of the signal's plane.
std::pair<i64, i64> Review::taps_between(const Box& box, const Box& reach, int axis) const {
  const i64 taps = job_.axes[axis].filter;
  return {std::max<i64>(0, box.begin.on[axis] + taps - reach.end.on[axis]),
          std::min(taps, box.end.on[axis] - 1 + taps - reach.begin.on[axis])};
}

math::Convolution Review::part_for(const Box& box) const {
  math::Convolution part = job_;
  const Box reach = reach_of(box, job_.boundary == math::Boundary::zero);
  for (int axis = 0; axis <= last_; ++axis) {
    convolve_planner::crop_result(part, axis, box.begin.on[axis], box.extent(axis));
    const auto [first, end] = taps_between(box, reach, axis);
    math::Axis& along = part.axes[axis];
    along.filter = end - first;
    along.start -= first;
    part.filter.data += first * along.filter_stride;
  }
  return part;
}

Box Review::box_at(i64 number) const {
  Box box;
  std::copy_n(&corners_[2 * number * job_.rank], job_.rank, box.begin.on);
  std::copy_n(&corners_[(2 * number + 1) * job_.rank], job_.rank, box.end.on);
  return box;
}

double Review::cover(double limit) {
  boxes_ = 0;
  return cover(pending_.box(), limit, std::ssize(corners_) / 2 / job_.rank);
}

// A box that its pending cells do not nearly fill is halved, as in a k-d tree.
double Review::cover(Box box, double limit, i64 max_boxes) {
  const i64 needed = pending_.shrink(box, format_.lanes);
  if (needed == 0) return 0;
  i64 packets = 1;
  int longest = last_;
  for (int axis = 0; axis <= last_; ++axis) {
    packets *= axis == last_ ? divide_up(box.extent(axis), format_.lanes) : box.extent(axis);
    if (box.extent(axis) > box.extent(longest)) longest = axis;
  }
  const bool is_full = 2 * packets <= 3 * needed || box.extent(longest) <= format_.lanes;
  const double most = static_cast<double>(packets) * recipe::terms_of(job_) * tools_.rates.direct.packet_term;
  if (is_full || most <= tools_.rates.guard.box || max_boxes - boxes_ < 2) {
    std::copy_n(box.end.on, job_.rank,
                std::copy_n(box.begin.on, job_.rank, &corners_[2 * boxes_++ * job_.rank]));
    return tools_.rates.guard.box + tools_.sums.time_of(part_for(box), tools_.rates);
  }
  Box second = box;
  box.end.on[longest] = second.begin.on[longest] += box.extent(longest) / 2;
  const double first = cover(box, limit, max_boxes - divide_up(max_boxes - boxes_, 4));
  return first > limit ? first : first + cover(second, limit - first, max_boxes);
}

bool Review::settle_doubts(const math::Doubt& doubt, StrongestTap& strongest, double budget) {
  if (strongest.filter != job_.filter.data) find_strongest(job_, strongest);
  if (!sweep(doubt, strongest.at, 1)) return true;

  const CpuRates::Guard& rates = tools_.rates.guard;
  const double zeros_time = rates.marked_word * static_cast<double>(nonzero_.words());
  double time = cover(has_room_ ? std::min(budget, 2 * zeros_time) : budget);
  if (has_room_ && time > std::min(budget, 2 * zeros_time)) {
    settle_zeros();
    time = cover(budget);
  }
  // More terms may clear more cells, for less than it takes to sum them.
  const auto taps = static_cast<double>(std::min(run_taps, job_.axes[last_].filter));
  for (i64 runs = 4; runs <= max_runs && time > 0; runs *= 4) {
    Box all = pending_.box();
    const i64 left = pending_.shrink(all, format_.lanes);
    const double most = static_cast<double>(runs * left) * (rates.run + taps * rates.packet_term);
    if (most > std::min(time / 8, budget / 4)) break;
    if (count_failures(doubt.floor, strongest.at, runs) > corner_cells) continue;
    if (!sweep(doubt, strongest.at, runs)) return true;
    time = cover(budget);
  }
  if (time > budget) return false;

  means_.threads.for_each({boxes_, time / static_cast<double>(std::max<i64>(boxes_, 1))}, means_.progress,
                          [&](i64 box, int /*worker*/, const Progress& inner) {
                            tools_.sums.sum_all(part_for(box_at(box)), inner);
                          });
  return true;
}

bool Review::needs_exact(const math::Doubt& doubt, const StrongestTap& strongest) const {
  const double gain =
      math::lift_of(Type::float64, Type::float64) / math::lift_of(Type::float32, Type::float32);
  return format_.type == Type::float64 ||
         4 * count_failures(doubt.floor / gain, strongest.at, sampled_runs) > sampled_cells;
}

i64 Review::count_failures(double floor, const math::Index& strongest, i64 runs) const {
  Scratch scratch;
  i64 failures = 0;
  for (i64 sample = 0, word = 0; sample < sampled_cells; ++sample) {
    word = std::max(word, sample * pending_.words() / sampled_cells);
    while (word < pending_.words() && pending_.data()[word] == 0) ++word;
    if (word == pending_.words()) break;
    math::Index at = pending_.index_of(word);
    // The last cell of a word lies deeper in a pending region than the first.
    at.on[last_] += 63 - std::countl_zero(pending_.data()[word++]);
    u64 bit = 1;
    failures += clear(at, 1, &bit, floor, strongest, runs, scratch) ? 1 : 0;
  }
  return failures;
}

}  // namespace papilio::cpu
