// Runs number-theoretic transforms: each pass sweeps its tiles, where they lie or in a gathered copy.
#include <algorithm>
#include <cstring>
#include <deque>

#include "base/modular.hpp"
#include "device/cpu/processor.hpp"
#include "network/cpu/sweep.hpp"
#include "ntt/cpu/routines.hpp"
#include "ntt/recipe.hpp"

namespace papilio::cpu {
namespace {

/// The points in one task of a bit reversal.
constexpr i64 reversal_points = 1 << 15;

/// Whether the third step from the end can apply the leaf's `high` twiddles, as its `carried` table, which
/// spares the leaf a product for each twiddle. That step must be in the last pass, have twiddles of its own,
/// and have the leaf's radix.
bool carries(const recipe::Ntt& ntt) {
  const std::vector<recipe::Step>& steps = ntt.network.steps;
  return ntt.columns == 1 && ntt.network.passes.back().count >= 3 && steps[steps.size() - 3].blocks > 1 &&
         steps[steps.size() - 3].radix == field_leaf;
}

const StageRoutines& stages_for(Isa isa, i64 point_bytes) {
  if (point_bytes == 4) return PAPILIO_ROUTINES(isa, stage_routines<math::u32>());
  if (point_bytes == 8) return PAPILIO_ROUTINES(isa, stage_routines<u64>());
  return PAPILIO_ROUTINES(isa, stage_routines<math::WideWord>());
}

/// The lines of a run in one array. Strides count elements.
struct Array {
  void* data;
  Type type;
  i64 point_stride;
  i64 item_stride;
  i64 group_stride;
};

/// What a pass reads and writes in one run.
struct Trip {
  Array from;
  Array to;
  i64 items;
  /// Whether `from` is the input, which every coset reads from its start.
  bool reads_input;
  /// Whether the pass reads, and whether it writes, in bit-reversed order.
  bool reverses_in;
  bool reverses_out;
};

class NetworkPlan final : public Plan<recipe::Lines> {
 public:
  NetworkPlan(const Processor& processor, const recipe::Ntt& ntt)
      : threads_(processor.threads),
        ntt_(ntt),
        point_bytes_(point_bytes_of(ntt.network.ring)),
        near_bytes_(processor.machine.near_bytes),
        lanes_(field_routines(processor.isa, ntt.network.ring).lanes),
        stages_(stages_for(processor.isa, point_bytes_)),
        native_(recipe::word_of(point_bytes_)) {
    const recipe::Network& network = ntt.network;
    const FieldRoutines& routines = field_routines(processor.isa, network.ring);
    const bool has_leaves = ntt.columns % routines.lanes != 0;
    for (const recipe::Prime& prime : network.primes) {
      Tables& tables = tables_.emplace_back(network, has_leaves ? routines.lanes : 1, processor.machine,
                                            &prime, has_leaves && carries(ntt));
      tables[ntt.merges ? network.steps.size() - 1 : 0].admits = true;
      tables[ntt.merges ? 0 : network.steps.size() - 1].finishes = true;
      moduli_.push_back(Modular(prime.modulus).word());
    }
    const i64 resident = resident_points(processor.machine, point_bytes_,
                                         has_leaves ? 2 * field_leaf * routines.lanes * ntt.columns : 0);
    for (const recipe::Pass& pass : network.passes) {
      PassSweeps made{{}, network.length_of(pass), network.stride_of(pass), pass.width, pass.together};
      for (const Tables& tables : tables_) {
        Sweep& sweep = made.sweeps.emplace_back(Sweep{{}, point_bytes_, resident});
        for (std::size_t index = pass.first; index < pass.first + pass.count; ++index) {
          const recipe::Step& step = network.steps[index];
          const i64 stride = step.stride / made.stride * pass.width * ntt.columns;
          const StepRoutines both = stride % routines.lanes != 0 ? routines.leaf
                                    : tables[index].carried != nullptr
                                        ? routines.carrying
                                        : routines.step(step.radix, step.twiddled);
          sweep.levels.push_back({&tables[index], ntt.merges ? nullptr : both.split,
                                  ntt.merges ? both.merge : nullptr, step.radix, stride});
        }
      }
      const bool keeps_all =
          pass.together > 1 && (ntt.copies == 1 || &pass != &network.passes.front() || !ntt.may_read_output);
      scratch_bytes_ =
          std::max(scratch_bytes_, tile_points(made) * (keeps_all ? pass.together : 1) * point_bytes_);
      // However the batch is cut into groups, they have no more strips than lines.
      workers_ = std::max(workers_, threads_.workers_for(work_of(
                                        made, ntt.grouped ? ntt.batch : divide_up(ntt.batch, ntt.columns))));
      passes_.insert(ntt.merges ? passes_.begin() : passes_.end(), std::move(made));
    }
    scratch_bytes_ = round_up(scratch_bytes_, workspace_alignment);
    scratch_ = reserve(workers_ * scratch_bytes_);
    copy_ = reserve(ntt.copy_bytes());
  }

  void describe(std::ostream& stream) const override { stream << ntt_; }
  [[nodiscard]] i64 own_table_bytes() const override { return std::ssize(tables_) * tables_.front().bytes(); }

  void run(const recipe::Lines& lines, const Run& run) const override {
    const i64 items = lines.items.extent;
    const i64 points = ntt_.network.points;
    const Array in{const_cast<void*>(lines.in), ntt_.input_type, lines.points.from_stride,
                   lines.items.from_stride, lines.groups.from_stride};
    const Array out{lines.out, native_, lines.points.to_stride, lines.items.to_stride,
                    lines.groups.to_stride};
    const bool by_rows = ntt_.columns > 1;
    const Array copy{run.at(copy_), native_, by_rows ? items : 1, by_rows ? 1 : points, items * points};
    const Array& between = ntt_.uses_copy ? copy : out;

    // A pass that reverses sends each tile to all the others, so in place a reversal takes a pass of its own.
    const i64 passes = std::ssize(passes_);
    const bool reverses_first = ntt_.reverses_input && in.data == out.data;
    const bool reverses_out = ntt_.reverses_output &&
                              (ntt_.uses_copy || (passes == 1 && (ntt_.copies > 1 || items < ntt_.columns)));
    const bool reverses_last = ntt_.reverses_output && !reverses_out;
    const i64 trips = passes + (reverses_first ? 1 : 0) + (reverses_last ? 1 : 0);
    i64 done = 0;
    const auto next_part = [&] {
      if (done > 0) run.progress.report(done, trips);
      return run.progress.part(done++, trips);
    };

    if (reverses_first) reverse(out, lines, next_part());
    for (i64 index = 0; index < passes; ++index) {
      const bool last = index + 1 == passes;
      const Trip trip{index == 0 ? in : between,
                      last ? out : between,
                      items,
                      index == 0,
                      index == 0 && ntt_.reverses_input && !reverses_first,
                      last && reverses_out};
      const PassSweeps& pass = passes_[index];
      threads_.for_each(work_of(pass, lines.groups.extent * divide_up(items, ntt_.columns)), next_part(),
                        [&](i64 task, int worker) {
                          run_task(pass, trip, task, run.at(scratch_) + worker * scratch_bytes_);
                        });
    }
    if (reverses_last) reverse(out, lines, next_part());
  }

 private:
  struct PassSweeps {
    /// The pass's sweep for each prime.
    std::vector<Sweep> sweeps;
    i64 length;
    i64 stride;
    i64 width;
    i64 together;
  };

  /// Where a task's first tile starts, and how many items it has.
  struct Corner {
    i64 group;
    i64 item;
    i64 items;
    i64 point;
  };

  [[nodiscard]] i64 tile_points(const PassSweeps& pass) const {
    return pass.length * pass.width * ntt_.columns;
  }
  [[nodiscard]] i64 tasks_in_a_strip(const PassSweeps& pass) const {
    return ntt_.network.points / (pass.length * pass.width * pass.together);
  }
  [[nodiscard]] double time_of_a_step() const {
    return point_bytes_ > 8 ? task_time::wide_ntt_step
                            : task_time::ntt_step * static_cast<double>(point_bytes_) / 8;
  }
  [[nodiscard]] Work work_of(const PassSweeps& pass, i64 strips) const {
    const i64 steps = tile_points(pass) * pass.together * (std::ssize(pass.sweeps.front().levels) + 1);
    return {strips * tasks_in_a_strip(pass), time_of_a_step() * static_cast<double>(steps)};
  }

  /// Tasks count the strips of a matrix fastest, then tiles that lie side by side, blocks, lines and groups.
  /// In a pass of length 16, stride 64 and width 8, task 11 of a line starts at column 88. That is column 24
  /// of block 1, which is point 64 * 16 + 24.
  [[nodiscard]] Corner corner_of(const PassSweeps& pass, i64 items, i64 task) const {
    const i64 strips = divide_up(items, ntt_.columns);
    const i64 each = tasks_in_a_strip(pass);
    const i64 item = (ntt_.columns > 1 ? task : task / each) % strips * ntt_.columns;
    const i64 column = (ntt_.columns > 1 ? task / strips : task) % each * pass.width;
    return {task / (strips * each), item, std::min(ntt_.columns, items - item),
            column / pass.stride * pass.stride * pass.length + column % pass.stride};
  }

  /// The elements of an array that a tile holds. In an outer pass its rows are the points of the transforms,
  /// which lie side by side. In the innermost pass a row is one transform, and a reversed patch has all those
  /// of a task.
  [[nodiscard]] Patch patch_of(const PassSweeps& pass, const Array& array, const Corner& corner, i64 point,
                               bool reversed) const {
    const bool inner = pass.stride == 1;
    const i64 rows = !inner ? pass.length : reversed ? pass.together : 1;
    const i64 along = inner ? pass.length : pass.width;
    const i64 all = ntt_.network.points;
    if (reversed) point = kernel::detail::reverse_index(point, log2_down(all));
    return {array.data,
            corner.group * array.group_stride + corner.item * array.item_stride + point * array.point_stride,
            {rows, array.point_stride * (reversed ? 1 : pass.stride)},
            {along, array.point_stride * (reversed ? all / along : 1)},
            {corner.items, array.item_stride},
            reversed};
  }

  [[nodiscard]] bool is_dense(const Array& array, const Corner& corner) const {
    return array.type == native_ && array.point_stride == ntt_.columns && corner.items == ntt_.columns &&
           (ntt_.columns == 1 || array.item_stride == 1);
  }
  /// Whether an array's vectors straddle lines of the cache, as those of one from malloc do.
  static bool straddles(const Array& array) {
    return reinterpret_cast<std::uintptr_t>(array.data) % line_bytes != 0;
  }
  [[nodiscard]] std::byte* address_of(const Patch& patch) const {
    return static_cast<std::byte*>(patch.data) + patch.offset * point_bytes_;
  }

  /// Runs a step on one tile of an array. Where vectors would straddle lines of the cache, every tile starts
  /// later, at the next whole vector. That leaves some columns at both ends of a block, which together fill
  /// one vector, and the last tile takes those through a copy.
  void step_in_array(const PassSweeps& pass, const Level& level, i64 block, bool is_last,
                     const std::byte* from, std::byte* to) const {
    const auto step = [&](const std::byte* in, std::byte* out, i64 stride, i64 width) {
      (ntt_.merges ? level.up : level.down)(*level.table, {out, nullptr, stride, width, block, 1, in});
    };
    const i64 stride = pass.stride * ntt_.columns;
    const i64 width = pass.width * ntt_.columns;
    const i64 packet = lanes_ * point_bytes_;
    const auto head = static_cast<i64>((0 - reinterpret_cast<std::uintptr_t>(to)) % packet);
    if (head == 0 || packet > line_bytes || head % point_bytes_ != 0 || width % lanes_ != 0)
      return step(from, to, stride, width);
    if (!is_last || width > lanes_) step(from + head, to + head, stride, is_last ? width - lanes_ : width);
    if (!is_last) return;
    alignas(line_bytes) std::array<std::byte, field_leaf * line_bytes> seam;
    const auto for_each_part = [&](const auto& visit) {
      for (i64 row = 0; row < level.radix; ++row) {
        const i64 end = (row * stride + width) * point_bytes_;
        visit(&seam[row * packet], end - stride * point_bytes_, head);
        visit(&seam[row * packet + head], end - (packet - head), packet - head);
      }
    };
    for_each_part([&](std::byte* own, i64 offset, i64 bytes) { std::memcpy(own, from + offset, bytes); });
    step(seam.data(), seam.data(), lanes_, lanes_);
    for_each_part([&](const std::byte* own, i64 offset, i64 bytes) { std::memcpy(to + offset, own, bytes); });
  }

  void run_task(const PassSweeps& pass, const Trip& trip, i64 task, std::byte* scratch) const {
    const Corner corner = corner_of(pass, trip.items, task);
    const std::size_t prime = tables_.size() > 1 ? corner.group : 0;
    const Sweep& sweep = pass.sweeps[prime];
    const i64 columns = ntt_.columns;
    const i64 apart = ntt_.network.points / pass.together;
    const bool inner = pass.stride == 1;
    const bool dense_in = !trip.reverses_in && is_dense(trip.from, corner);
    const bool dense_out = !trip.reverses_out && is_dense(trip.to, corner);
    // A contiguous run of the output is its own tile, unless copying it costs less than straddling does.
    const bool in_place =
        inner && dense_out &&
        !(straddles(trip.to) && pass.together == 1 && tile_points(pass) * point_bytes_ > near_bytes_);
    const bool reverses = trip.reverses_in || trip.reverses_out;
    const PatchCopy first{
        in_place ? address_of(patch_of(pass, trip.to, corner, corner.point, false)) : scratch,
        !inner     ? pass.width * columns
        : in_place ? apart * columns
        : reverses ? tile_points(pass)
                   : 0,
        columns};

    if (trip.reverses_in)
      stages_.gather(patch_of(pass, trip.from, corner, corner.point, true), trip.from.type, moduli_[prime],
                     first);
    for (i64 row = pass.together - 1; row >= 0; --row) {
      const i64 point = corner.point + row * apart;
      const i64 block = point / (pass.length * pass.stride);
      const Patch from =
          patch_of(pass, trip.from, corner,
                   trip.reads_input ? point % (ntt_.network.points / ntt_.copies) : point, false);
      const Patch to = patch_of(pass, trip.to, corner, point, false);
      // One step is too little work to pay for two copies, and hides its own loads.
      if (!inner && sweep.levels.size() == 1 && dense_in && dense_out) {
        const bool is_last = (point + pass.width) % pass.stride == 0;
        step_in_array(pass, sweep.levels.front(), block, is_last, address_of(from), address_of(to));
        continue;
      }
      std::byte* const data =
          static_cast<std::byte*>(first.data) + (inner ? row * first.row_stride * point_bytes_ : 0);
      const PatchCopy tile{data, first.row_stride, columns};
      if (!trip.reverses_in && !(dense_in && address_of(from) == data))
        stages_.gather(from, trip.from.type, moduli_[prime], tile);
      sweep.run(0, block, data);
      if (!in_place && !trip.reverses_out) stages_.scatter(to, tile);
    }
    if (trip.reverses_out) stages_.scatter(patch_of(pass, trip.to, corner, corner.point, true), first);
  }

  void reverse(const Array& array, const recipe::Lines& lines, const Progress& progress) const {
    const i64 points = ntt_.network.points;
    const i64 items = lines.items.extent;
    const bool by_rows = std::abs(array.item_stride) < std::abs(array.point_stride);
    const i64 together = by_rows ? items : std::clamp<i64>(reversal_points / points, 1, items);
    const i64 strips = divide_up(items, together);
    const i64 parts =
        power_of_two(log2_down(std::clamp<i64>(points * together / reversal_points, 1, points)));
    const double time =
        task_time::ntt_step * static_cast<double>(points * together) / static_cast<double>(parts);
    threads_.for_each({lines.groups.extent * strips * parts, time}, progress, [&](i64 task, int /*worker*/) {
      const i64 item = task / parts % strips * together;
      stages_.reverse({array.data,
                       task / parts / strips * array.group_stride + item * array.item_stride,
                       {1, 0},
                       {points, array.point_stride},
                       {std::min(together, items - item), array.item_stride},
                       false},
                      task % parts, parts);
    });
  }

  const Threads& threads_;
  recipe::Ntt ntt_;
  i64 point_bytes_;
  i64 near_bytes_;
  i64 lanes_;
  const StageRoutines& stages_;
  Type native_;
  /// The tables and the modulus of each prime.
  std::deque<Tables> tables_;
  std::vector<math::WordModulus> moduli_;
  /// The passes, in the order in which they run.
  std::vector<PassSweeps> passes_;
  i64 scratch_bytes_ = 0;
  int workers_ = 1;
  /// A tile for each worker, and the dense copy of all lines.
  Region scratch_;
  Region copy_;
};

}  // namespace

const FieldRoutines& field_routines(Isa isa, RingId ring) {
  static constexpr FieldRoutines none{};
  const FieldRoutines* found = &none;
  math::with_ring(ring, [&]<class Entry>(Entry /*entry*/) {
    if constexpr (Entry::has_cpu_routines)
      found = &PAPILIO_ROUTINES(isa, ring_routines<math::id_of<Entry>>());
  });
  return *found;
}

std::unique_ptr<Plan<recipe::Lines>> make_plan(const Processor& processor, const recipe::Ntt& ntt) {
  return std::make_unique<NetworkPlan>(processor, ntt);
}

}  // namespace papilio::cpu
