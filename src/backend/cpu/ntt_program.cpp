// Runs number-theoretic transforms: each pass sweeps its tiles, where they lie or in a gathered copy.
#include <algorithm>

#include "backend/cpu/programs.hpp"
#include "backend/cpu/sweep.hpp"

namespace papilio::cpu {
namespace {

constexpr i64 point_bytes = sizeof(u64);
/// Rough nanoseconds for one point of one step, or of a reversal.
constexpr double step_time = 1.2;
/// Points in one task of a reversal.
constexpr i64 reversal_points = 1 << 15;

/// Whether the third step from the end has twiddles of its own, and runs of whole leaves as its rows.
bool carries(const recipe::Ntt& ntt) {
  return !ntt.across && ntt.network.steps.size() > 3 && ntt.network.passes.back().count >= 3;
}

class NttProgram final : public recipe::NttProgram {
 public:
  NttProgram(const Processor& processor, const recipe::Ntt& ntt)
      : team_(processor.team),
        routines_(processor.routines.goldilocks),
        ntt_(ntt),
        tables_(ntt.network, ntt.across ? 1 : processor.machine.vector_bytes / point_bytes, processor.machine,
                carries(ntt)) {
    const recipe::Network& network = ntt.network;
    const i64 leaf_points = field_leaf * processor.machine.vector_bytes / point_bytes;
    for (const recipe::Pass& pass : network.passes) {
      Pass made{{{}, point_bytes, resident_points(processor.machine, point_bytes, 2 * leaf_points)},
                network.length_of(pass),
                network.stride_of(pass),
                pass.width};
      for (std::size_t index = pass.first; index < pass.first + pass.count; ++index) {
        const recipe::Step& step = network.steps[index];
        const i64 stride = step.stride / made.stride * pass.width;
        const StepRoutines both = stride == 1 ? routines_.leaf : routines_.step(step.radix, step.twiddled);
        made.sweep.levels.push_back({&tables_[index], ntt.merges ? nullptr : both.split,
                                     ntt.merges ? both.merge : nullptr, step.radix, stride});
      }
      tile_points_ = std::max(tile_points_, made.length * made.width);
      workers_ = std::max(workers_, team_.workers_for(work_of(made, ntt.batch)));
      passes_.insert(ntt.merges ? passes_.begin() : passes_.end(), std::move(made));
    }
  }

  [[nodiscard]] i64 workspace_bytes() const override { return workers_ * tile_points_ * point_bytes; }
  [[nodiscard]] i64 table_bytes() const override { return tables_.bytes(); }

  void run(const recipe::Lines& lines, const recipe::Run& run) const override {
    const i64 passes = std::ssize(passes_);
    const bool reverses_apart = ntt_.reverses && passes > 1;
    const i64 trips = passes + (reverses_apart ? 1 : 0);
    for (i64 index = 0; index < passes; ++index) {
      if (index > 0) run.progress.report(index, trips);
      team_.for_each(work_of(passes_[index], lines.items.extent), run.progress.part(index, trips),
                     [&](i64 task, int worker) {
                       run_tile(index, task, lines,
                                reinterpret_cast<u64*>(run.workspace) + worker * tile_points_);
                     });
    }
    if (reverses_apart) reverse(lines, run.progress.part(passes, trips));
  }

 private:
  struct Pass {
    Sweep sweep;
    i64 length;
    i64 stride;
    i64 width;
  };

  [[nodiscard]] Work work_of(const Pass& pass, i64 items) const {
    const i64 transforms = ntt_.network.points / pass.length;
    return {ntt_.across ? transforms * divide_up(items, pass.width) : transforms / pass.width * items,
            step_time * static_cast<double>(pass.length * pass.width * (std::ssize(pass.sweep.levels) + 1))};
  }

  void run_tile(i64 index, i64 task, const recipe::Lines& lines, u64* scratch) const {
    const Pass& pass = passes_[index];
    // Tasks count the tiles that lie side by side fastest, then the rest of a block, blocks, and items.
    i64 item = 0;
    i64 columns = pass.width;
    if (ntt_.across) {
      const i64 groups = divide_up(lines.items.extent, pass.width);
      item = task % groups * pass.width;
      columns = std::min(columns, lines.items.extent - item);
      task /= groups;
    } else {
      task *= pass.width;
      item = task / (ntt_.network.points / pass.length);
      task %= ntt_.network.points / pass.length;
    }
    const i64 block = task / pass.stride;
    const i64 first = block * pass.length * pass.stride + task % pass.stride;
    const auto patch = [&](const void* data, i64 point_stride, i64 item_stride) {
      Patch patch{const_cast<void*>(data),
                  item * item_stride + first * point_stride,
                  pass.length,
                  pass.stride * point_stride,
                  columns,
                  ntt_.across ? item_stride : point_stride};
      return pass.width > 1 ? patch : Patch{patch.data, patch.offset, 1, 0, pass.length, point_stride};
    };
    const Patch out = patch(lines.out, lines.points.to_stride, lines.items.to_stride);
    const Patch in = index == 0 ? patch(lines.in, lines.points.from_stride, lines.items.from_stride) : out;
    const Type type = index == 0 ? ntt_.input_type : Type::uint64;

    // One step is too little work to pay for two copies, and hides its own loads.
    const bool dense = type == Type::uint64 && in.column_stride == 1 && out.column_stride == 1;
    if (pass.sweep.levels.size() == 1 && !ntt_.across && pass.width > 1 && dense) {
      const Level& level = pass.sweep.levels[0];
      (ntt_.merges ? level.up : level.down)(
          *level.table, {static_cast<u64*>(out.data) + out.offset, nullptr, pass.stride, pass.width, block, 1,
                         static_cast<const u64*>(in.data) + in.offset});
      return;
    }

    // A contiguous run of the output is its own tile.
    const bool in_place = pass.width == 1 && out.column_stride == 1;
    u64* const tile = in_place ? static_cast<u64*>(out.data) + out.offset : scratch;
    const i64 width = pass.width > 1 ? pass.width : pass.length;
    if (!in_place || in.data != out.data || type != Type::uint64) routines_.gather(type)(in, tile, width);
    pass.sweep.run(0, block, reinterpret_cast<std::byte*>(tile));
    if (!in_place) routines_.scatter(out, tile, width);
    if (ntt_.reverses && passes_.size() == 1) routines_.reverse(whole(lines, item, columns), 0, 1);
  }

  [[nodiscard]] Patch whole(const recipe::Lines& lines, i64 item, i64 items) const {
    return {lines.out, item * lines.items.to_stride, ntt_.network.points, lines.points.to_stride,
            items,     lines.items.to_stride};
  }

  // Reversing in the last pass would need a second array, since it sends each tile to all the others.
  void reverse(const recipe::Lines& lines, const recipe::Progress& progress) const {
    const i64 together = ntt_.across ? lines.items.extent : 1;
    const i64 parts =
        std::clamp<i64>(ntt_.network.points * together / reversal_points, 1, ntt_.network.points);
    team_.for_each({lines.items.extent / together * parts, step_time * reversal_points}, progress,
                   [&](i64 task, int /*worker*/) {
                     routines_.reverse(whole(lines, task / parts, together), task % parts, parts);
                   });
  }

  const Team& team_;
  const FieldRoutines& routines_;
  recipe::Ntt ntt_;
  Tables tables_;
  /// In the order in which they run.
  std::vector<Pass> passes_;
  i64 tile_points_ = 0;
  int workers_ = 1;
};

}  // namespace

std::unique_ptr<recipe::NttProgram> ntt_program(const Processor& processor, const recipe::Ntt& ntt) {
  return std::make_unique<NttProgram>(processor, ntt);
}

}  // namespace papilio::cpu
