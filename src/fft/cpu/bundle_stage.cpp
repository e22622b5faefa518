// A stage that copies its lines to the tiles of bundles, transforms those, and copies them back.
#include <algorithm>
#include <cstdlib>

#include "base/bytes.hpp"
#include "base/element.hpp"
#include "fft/bundle_axes.hpp"
#include "fft/cpu/bundle.hpp"
#include "fft/cpu/stage.hpp"

namespace papilio::cpu {
namespace {

using fft_planner::LaneAccess;

const BundleRoutines& bundle_routines_on(Isa widest, RingId ring, int lanes) {
  for (Isa isa = Isa::baseline; isa <= widest; isa = Isa{static_cast<int>(isa) + 1}) {
    const BundleRoutines& routines = ring == rings::complex64
                                         ? PAPILIO_ROUTINES(isa, bundle_routines<float>())
                                         : PAPILIO_ROUTINES(isa, bundle_routines<double>());
    if (routines.lanes == lanes) return routines;
  }
  fail(ErrorCode::device, "the CPU has no bundles of ", lanes, " lanes");
}

class BundleStage final : public Stage {
 public:
  BundleStage(const Processor& processor, RingId ring, bool inverse, const recipe::FftStage& stage)
      : Stage(processor, ring, inverse, stage),
        routines(bundle_routines_on(processor.isa, ring, stage.lanes)),
        bundle(context, routines, stage) {}

  [[nodiscard]] i64 table_bytes() const override { return bundle.table_bytes(); }
  [[nodiscard]] std::unique_ptr<Route> route(const Extents& shape, const Extents& from,
                                             const Extents& to) const override;

  const BundleRoutines& routines;
  const Bundle bundle;
  /// The slots from one tile to the next. It is odd, so that their slots fall into different cache sets.
  const i64 pitch = bundle.slots() + 1;
  const i64 tile_bytes = pitch * routines.lanes * context.point_bytes() / 2;
};

/// The copies between the tiles of a task and the source, or the sink.
class BundleEnd {
 public:
  /// Its tiles for one index of the stack take `stack_pitch` slots.
  BundleEnd(const BundleStage& stage, const fft_planner::BundleAxes& axes, i64 point_stride, i64 stack_pitch,
            bool is_sink)
      : stage_(stage),
        is_sink_(is_sink),
        access_(is_sink ? axes.to : axes.from),
        type_(is_sink ? stage.recipe.sink_type : stage.recipe.source_type),
        parts_(math::is_complex(type_) ? 2 : 1),
        point_stride_(parts_ * point_stride),
        line_stride_(parts_ * (is_sink ? axes.items.to_stride : axes.items.from_stride)),
        weights_(stage.context.ring) {
    const TapList& taps = is_sink ? stage.bundle.sink() : stage.bundle.source();
    const i64 members = takes_whole_stack() ? axes.stack.extent : 1;
    slots_.reserve(members * taps.slots.size());
    for (std::size_t first = 0; first < taps.slots.size(); first += parts_) {
      for (i64 member = 0; member < members; ++member) {
        for (std::size_t tap = first; tap < first + parts_; ++tap) {
          slots_.push_back(static_cast<math::i32>(taps.slots[tap] + member * stack_pitch));
          weights_.push_back(taps.weights[tap]);
        }
      }
    }
  }

  [[nodiscard]] bool takes_whole_stack() const { return access_ == LaneAccess::interleaved; }

  void copy(std::byte* data, i64 lines, std::byte* tiles, bool prefetches) const {
    const BundleRoutines& routines = stage_.routines;
    const Taps taps{slots_.data(), weights_.data(), std::ssize(slots_)};
    if (access_ == LaneAccess::columns) {
      (is_sink_ ? routines.write_columns : routines.read_columns)(
          {data, lines, point_stride_, parts_, prefetches ? prefetched_rows * point_stride_ : 0}, taps, tiles,
          stage_.pitch);
    } else if (access_ != LaneAccess::singly) {
      (is_sink_ ? routines.write_rows : routines.read_rows)(
          {data, lines, line_stride_, parts_, prefetches ? lines * line_stride_ : 0}, taps, tiles,
          stage_.pitch);
    } else if (stage_.context.ring == rings::complex64) {
      copy_singly(data, lines, reinterpret_cast<float*>(tiles), prefetches);
    } else {
      copy_singly(data, lines, reinterpret_cast<double*>(tiles), prefetches);
    }
  }

 private:
  /// How many rows ahead the copies of columns prefetch. Those of single numbers go twice as far.
  static constexpr i64 prefetched_rows = 8;
  /// How many numbers of one line a copy of single numbers may take at a time.
  static constexpr i64 run_taps = 32;

  template <class Real>
  void copy_singly(std::byte* data, i64 lines, Real* tiles, bool prefetches) const {
    const i64 lanes = stage_.routines.lanes;
    const i64 used = std::min(lanes, lines);
    const i64 number_bytes = bytes_of(math::part_of(type_));
    // A line whose points lie closer than the lines do is read for a while, since the lines may share a cache
    // set.
    const bool by_lines = std::abs(point_stride_) < std::abs(line_stride_);
    const i64 together = by_lines ? run_taps : 1;
    const auto* const weights = static_cast<const Real*>(weights_.data());
    const auto offset = [&](i64 tap) {
      return parts_ == 2 ? tap / 2 * point_stride_ + tap % 2 : tap * point_stride_;
    };
    const auto for_each = [&](auto visit) {
      for (i64 next = 0; next < lines; next += lanes, tiles += stage_.pitch * lanes) {
        const i64 first = std::min(next, lines - used) * line_stride_;
        for (i64 tap = 0; tap < std::ssize(slots_); tap += together) {
          const i64 end = std::min(tap + together, std::ssize(slots_));
          for (i64 lane = 0, line = first; lane < used; ++lane, line += line_stride_) {
            if (prefetches && !by_lines)
              __builtin_prefetch(
                  data + (line + offset(tap) + 2 * prefetched_rows * point_stride_) * number_bytes, 0, 2);
            for (i64 each = tap; each < end; ++each)
              visit(tiles[slots_[each] * lanes + lane], weights[each], line + offset(each));
          }
          for (i64 each = tap; !is_sink_ && used < lanes && each < end; ++each)
            std::fill_n(tiles + slots_[each] * lanes + used, lanes - used, 0);
        }
      }
    };
    auto* const reals = reinterpret_cast<Real*>(data);
    if (is_sink_) return for_each([=](Real lane, Real weight, i64 at) { reals[at] = lane * weight; });
    if (!math::is_integer(type_))
      return for_each([=](Real& lane, Real weight, i64 at) { lane = reals[at] * weight; });
    math::for_type<Type::uint64>(type_, [&](auto type) {
      for_each([=](Real& lane, Real weight, i64 at) {
        lane = math::read_as<Real>(data, Type{type.value}, at) * weight;
      });
    });
  }

  const BundleStage& stage_;
  bool is_sink_;
  LaneAccess access_;
  Type type_;
  int parts_;
  /// These count real numbers.
  i64 point_stride_;
  i64 line_stride_;
  std::vector<math::i32> slots_;
  Reals weights_;
};

/// How many lines along `items` a task takes, and how many indices of the stack.
struct BundleTask {
  i64 width;
  i64 height;
  /// The last task along `items` also takes a remainder of under a bundle, for which the tiles have room.
  i64 count;
  i64 max_bundles;

  BundleTask(const BundleStage& stage, const fft_planner::BundleAxes& axes) {
    const i64 lanes = stage.routines.lanes;
    const Machine& machine = stage.context.machine;
    const auto either = [&](LaneAccess access) { return axes.from == access || axes.to == access; };
    const i64 least_height = either(LaneAccess::interleaved) ? axes.stack.extent : 1;
    const i64 near = std::max<i64>(1, machine.near_bytes / 4 / stage.tile_bytes);
    i64 bundles = std::max<i64>(1, near / least_height);
    if (either(LaneAccess::columns)) {
      const i64 row_bytes =
          lanes * std::min(bytes_of(stage.recipe.source_type), bytes_of(stage.recipe.sink_type));
      const i64 wanted = stage.context.fetches_ahead ? far_row_bytes : line_bytes;
      bundles = std::max(
          bundles, std::min(wanted / row_bytes, machine.cache_bytes / 2 / stage.tile_bytes / least_height));
    }
    const i64 items = axes.items.extent;
    width = bundles * lanes;
    count = items < width + lanes ? 1 : divide_up(items - lanes + 1, width);
    max_bundles = divide_up(std::max(std::min(width, items), items - (count - 1) * width), lanes);
    height = std::clamp(near / max_bundles, least_height, axes.stack.extent);
  }

  /// Rows shorter than this waste the memory's bandwidth.
  static constexpr i64 far_row_bytes = 512;
};

class BundleRoute final : public Route {
 public:
  BundleRoute(const BundleStage& stage, const fft_planner::BundleAxes& axes, const WalkAxis& points)
      : Route(stage.recipe),
        stage_(stage),
        items_(axes.items),
        stack_(axes.stack),
        task_(stage, axes),
        source_(stage, axes, points.from_stride, task_.max_bundles * stage.pitch, false),
        sink_(stage, axes, points.to_stride, task_.max_bundles * stage.pitch, true) {
    set_tasks(axes.others, task_.count * divide_up(stack_.extent, task_.height),
              task_time::fft_slot * static_cast<double>(task_.max_bundles * task_.height * stage.pitch));
  }

 private:
  [[nodiscard]] i64 task_bytes(bool /*in_place*/, const Threads& /*threads*/) const override {
    return round_up(task_.max_bundles * task_.height * stage_.tile_bytes, workspace_alignment);
  }

  void run_task(const std::byte* from, std::byte* to, i64 index, const LineRun& run) const override {
    const i64 column = index % task_.count;
    const i64 first = column * task_.width;
    const i64 lines = column + 1 == task_.count ? items_.extent - first : task_.width;
    const i64 bottom = index / task_.count * task_.height;
    const i64 height = std::min(task_.height, stack_.extent - bottom);
    const i64 level_bytes = task_.max_bundles * stage_.tile_bytes;
    const bool prefetches = stage_.context.fetches_ahead;

    for (i64 level = 0; level < (source_.takes_whole_stack() ? 1 : height); ++level) {
      source_.copy(const_cast<std::byte*>(from) +
                       (first * items_.from_stride + (bottom + level) * stack_.from_stride) * source_bytes,
                   lines, run.scratch + level * level_bytes, prefetches);
    }
    for (i64 level = 0; level < height; ++level) {
      std::byte* tile = run.scratch + level * level_bytes;
      for (i64 line = 0; line < lines; line += stage_.routines.lanes, tile += stage_.tile_bytes)
        stage_.bundle.run(tile);
    }
    for (i64 level = 0; level < (sink_.takes_whole_stack() ? 1 : height); ++level) {
      sink_.copy(to + (first * items_.to_stride + (bottom + level) * stack_.to_stride) * sink_bytes, lines,
                 run.scratch + level * level_bytes, prefetches && from != to);
    }
  }

  const BundleStage& stage_;
  WalkAxis items_;
  WalkAxis stack_;
  BundleTask task_;
  BundleEnd source_;
  BundleEnd sink_;
};

std::unique_ptr<Route> BundleStage::route(const Extents& shape, const Extents& from,
                                          const Extents& to) const {
  // A slot takes about this many cycles of arithmetic, which only weighs idle lanes against slower copies.
  constexpr double slot_cycles = 5;
  const fft_planner::BundleWork work{routines.lanes, tile_bytes, slot_cycles * static_cast<double>(pitch)};
  return std::make_unique<BundleRoute>(
      *this, fft_planner::bundle_axes(recipe, shape, from, to, work, context.machine),
      WalkAxis{recipe.length, from[recipe.axis], to[recipe.axis]});
}

}  // namespace

std::unique_ptr<Stage> bundle_stage(const Processor& processor, RingId ring, bool inverse,
                                    const recipe::FftStage& stage) {
  return std::make_unique<BundleStage>(processor, ring, inverse, stage);
}

}  // namespace papilio::cpu
