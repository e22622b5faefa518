// Runs element-wise work on a CPU. Modulo an odd prime, a row goes through its ring in packets: where it lies
// if it holds the field's own words densely, and else through buffers. All other work goes cell by cell.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "device/cpu/processor.hpp"
#include "network/twiddles.hpp"
#include "ntt/cpu/routines.hpp"
#include "ntt/elementwise/cpu/routines.hpp"
#include "ntt/elementwise/recipe.hpp"
#include "ntt/planner.hpp"

namespace papilio::cpu {
namespace {

using math::CellJob;
using math::CellOperation;
using math::CellRun;

/// The nanoseconds of work in a task.
constexpr double task_nanoseconds = 20e3;
/// The bytes of a buffer, and of the elements that share their inversions.
constexpr i64 buffer_bytes = 2048;
constexpr i64 inverted_bytes = 256 << 10;
/// Shorter rows than this are summed faster across the rows, and inverted faster cell by cell.
constexpr i64 min_packed_cells = 32;

double products_in_a_cell(const CellJob& job) {
  switch (job.operation) {
    case CellOperation::power: return job.b.data != nullptr ? 100 : 1 + 1.5 * math::bit_length(job.exponent);
    case CellOperation::invert: return 4;
    case CellOperation::evaluate: return 2 * static_cast<double>(job.present);
    case CellOperation::dot:
    case CellOperation::convolve: return 1 + static_cast<double>(job.terms);
    default: return 1 + job.planes;
  }
}

/// Elements of one array, and the elements from each to the next.
struct Strip {
  const CellJob::Array* array;
  i64 offset;
  i64 step;
};

/// One row of a job, modulo an odd prime. M is its WordModulus or WideModulus.
template <class M>
class PackedRow {
 public:
  PackedRow(const CellJob& job, i64 row,
            const std::vector<std::pair<const FieldRoutines*, std::vector<std::byte>>>& rings,
            const StageRoutines& stages, bool prefetches)
      : job_(job),
        row_(math::locate_row(job, row)),
        constants_(static_cast<const math::CellConstants<M>*>(job.constants)[row_.modulus]),
        routines_(*rings[row_.modulus].first),
        ring_(rings[row_.modulus].second.data()),
        stages_(stages),
        bytes_(is_wide ? i64{sizeof(Number)} : bytes_of(job.out.type)),
        prefetches_(prefetches) {}

  /// Returns false, and writes nothing, if the cells must go one by one.
  [[nodiscard]] bool run(i64 first, i64 count) const {
    const int last = job_.rank - 1;
    const auto strip = [&](const CellJob::Array& array, i64 offset) {
      return Strip{&array, offset + first * array.strides[last], array.strides[last]};
    };
    std::array inputs{strip(job_.a, row_.a), strip(job_.b, row_.b), strip(job_.c, row_.c)};
    const Strip out = strip(job_.out, row_.out);
    const bool commutes = job_.operation == CellOperation::multiply ||
                          job_.operation == CellOperation::multiply_add ||
                          job_.operation == CellOperation::dot;
    const bool swaps = commutes && inputs[0].step == 0 && job_.b.data != nullptr;
    if (swaps) std::swap(inputs[0], inputs[1]);
    switch (job_.operation) {
      case CellOperation::add:
      case CellOperation::subtract:
      case CellOperation::multiply: map(job_.operation, std::span(inputs).first(2), out, count); return true;
      case CellOperation::multiply_add: map(job_.operation, inputs, out, count); return true;
      case CellOperation::power:
        if (job_.b.data != nullptr || math::bit_length(job_.exponent) < 2) return false;
        map(job_.operation, std::span(inputs).first(1), out, count);
        return true;
      case CellOperation::invert: return count >= min_packed_cells && invert(inputs[0], out, count);
      case CellOperation::dot:
        if (job_.b.data == nullptr || job_.terms == 0) return false;
        dot(inputs, {job_.term_strides[swaps ? 1 : 0], job_.term_strides[swaps ? 0 : 1]}, out, count);
        return true;
      case CellOperation::powers:
        if (count < min_packed_cells) return false;
        powers(out, first, count);
        return true;
      default: return false;
    }
  }

 private:
  using Number = decltype(M::value);
  static constexpr bool is_wide = sizeof(Number) > 8;

  [[nodiscard]] std::byte* address_of(const Strip& strip, i64 index) const {
    return static_cast<std::byte*>(strip.array->data) + (strip.offset + index * strip.step) * bytes_;
  }
  [[nodiscard]] bool is_native(const Strip& strip) const {
    return strip.array->type == recipe::word_of(bytes_) && (strip.step == 0 || strip.step == 1);
  }
  [[nodiscard]] static Patch patch_of(const Strip& strip, i64 first, i64 count) {
    return {strip.array->data, strip.offset + first * strip.step, {1, 0}, {count, strip.step}, {1, 1}, false};
  }
  /// Copies elements to a buffer, and fills it up to `padded` with a number below 256.
  void gather(const Strip& strip, i64 first, i64 count, i64 padded, int fill, std::byte* buffer) const {
    math::WordModulus modulus{};
    if constexpr (!is_wide) modulus = constants_.modulus;
    stages_.gather(patch_of(strip, first, count), strip.array->type, modulus, {buffer, 0, 1});
    std::memset(buffer + count * bytes_, 0, (padded - count) * bytes_);
    for (i64 i = count; i < padded && fill != 0; ++i) buffer[i * bytes_] = static_cast<std::byte>(fill);
  }

  /// Calls `body(operands, first, count)` on parts of the inputs that are a multiple of `unit` elements long,
  /// but for the last, which is padded with zeros.
  template <class Body>
  void for_each_part(std::span<const Strip> inputs, i64 count, i64 unit, bool is_dense,
                     const Body& body) const {
    alignas(line_bytes) std::array<std::array<std::byte, buffer_bytes>, 3> buffers;
    is_dense = is_dense && std::ranges::all_of(inputs, [&](const Strip& strip) {
                 return strip.step == 0 || is_native(strip);
               });
    for (i64 first = 0, part = 0; first < count; first += part) {
      part = is_dense && count - first >= unit ? (count - first) & -unit
                                               : std::min(count - first, buffer_bytes / bytes_);
      Operands operands{
          .count = (part + unit - 1) & -unit, .prefetches = prefetches_, .exponent = &job_.exponent};
      for (std::size_t k = 0; k < inputs.size(); ++k) {
        const Strip& strip = inputs[k];
        const bool repeats = strip.step == 0 && (k > 0 || part == operands.count);
        operands.steps[k] = repeats ? 0 : 1;
        operands.inputs[k] = address_of(strip, first);
        if (is_native(strip) && (repeats || part == operands.count)) continue;
        gather(strip, first, repeats ? 1 : part, repeats ? 1 : operands.count, 0, buffers[k].data());
        operands.inputs[k] = buffers[k].data();
      }
      body(operands, first, part);
    }
  }

  void map(CellOperation operation, std::span<const Strip> inputs, const Strip& out, i64 count) const {
    alignas(line_bytes) std::array<std::byte, buffer_bytes> buffer;
    const i64 unit = operation == CellOperation::power ? routines_.group : routines_.lanes;
    for_each_part(inputs, count, unit, out.step == 1, [&](Operands& operands, i64 first, i64 part) {
      const bool is_direct = out.step == 1 && part == operands.count;
      operands.out = is_direct ? address_of(out, first) : buffer.data();
      routines_.map(operation, ring_, operands);
      if (!is_direct) stages_.scatter(patch_of(out, first, part), {buffer.data(), 0, 1});
    });
  }

  [[nodiscard]] bool invert(const Strip& in, const Strip& out, i64 count) const {
    const i64 padded = round_up(count, routines_.group);
    const bool is_direct = padded == count && is_native(in) && in.step == 1 && out.step == 1;
    const auto memory = std::make_unique_for_overwrite<std::byte[]>((is_direct ? 1 : 2) * padded * bytes_);
    std::byte* const copy = memory.get() + padded * bytes_;
    if (!is_direct) gather(in, 0, count, padded, 1, copy);
    if (!routines_.map(CellOperation::invert, ring_,
                       {{is_direct ? address_of(in, 0) : copy},
                        {1},
                        is_direct ? address_of(out, 0) : copy,
                        padded,
                        prefetches_,
                        &constants_.inverter,
                        memory.get()}))
      return false;
    if (!is_direct) stages_.scatter(patch_of(out, 0, count), {copy, 0, 1});
    return true;
  }

  /// The result as an input, which has the field's own words whatever its type.
  [[nodiscard]] CellJob::Array result() const {
    CellJob::Array array;
    array.data = job_.out.data;
    array.type = recipe::word_of(bytes_);
    array.wide = is_wide;
    return array;
  }

  /// The packets run along the sums, or else across them, whichever has the shorter steps.
  void dot(std::array<Strip, 3> inputs, std::array<i64, 2> term_steps, const Strip& out, i64 count) const {
    const bool along = count < job_.terms &&
                       (count < min_packed_cells || std::abs(term_steps[0]) + std::abs(term_steps[1]) <=
                                                        std::abs(inputs[0].step) + std::abs(inputs[1].step));
    const bool is_dense =
        job_.terms >= min_packed_cells && std::abs(term_steps[0]) <= 1 && std::abs(term_steps[1]) <= 1;
    if (!along && !is_dense) {
      const CellJob::Array sums = result();
      inputs[2] = {&sums, out.offset, out.step};
      for (i64 term = 0; term < job_.terms;
           ++term, inputs[0].offset += term_steps[0], inputs[1].offset += term_steps[1])
        map(term == 0 ? CellOperation::multiply : CellOperation::multiply_add,
            std::span(inputs).first(term == 0 ? 2 : 3), out, count);
      return;
    }
    alignas(line_bytes) std::array<std::byte, buffer_bytes> sums;
    const CellJob::Array packet{sums.data(), recipe::word_of(bytes_), is_wide, {}};
    for (i64 cell = 0; cell < count; ++cell) {
      const std::array terms{Strip{inputs[0].array, inputs[0].offset + cell * inputs[0].step, term_steps[0]},
                             Strip{inputs[1].array, inputs[1].offset + cell * inputs[1].step, term_steps[1]}};
      Number total{};
      for_each_part(
          terms, job_.terms, routines_.lanes, true, [&](Operands& operands, i64 /*first*/, i64 /*part*/) {
            operands.out = sums.data();
            routines_.map(CellOperation::dot, ring_, operands);
            for (int lane = 0; lane < routines_.lanes; ++lane)
              total =
                  math::add(constants_.modulus, total, math::read_residue(constants_.modulus, packet, lane));
          });
      math::write_residue(job_.out, out.offset + cell * out.step, total);
    }
  }

  /// Those that are known, times the next one, are as many more.
  void powers(const Strip& out, i64 first, i64 count) const {
    const M& m = constants_.modulus;
    const Number x = math::read_residue(m, job_.a, row_.a);
    Number next = math::power(m, x, math::widened(first));
    i64 known = 0;
    for (; known < field_leaf; ++known, next = math::multiply(m, next, x))
      math::write_residue(job_.out, out.offset + known * out.step, next);
    Number ratio = math::power(m, x, math::widened(known));
    const CellJob::Array earlier = result();
    // A little-endian number starts with the narrower word that has its value.
    const CellJob::Array factor{&ratio, recipe::word_of(bytes_), is_wide, {}};
    for (; known < count; known *= 2, ratio = math::multiply(m, ratio, ratio)) {
      map(CellOperation::multiply, std::array{Strip{&earlier, out.offset, out.step}, Strip{&factor, 0, 0}},
          {out.array, out.offset + known * out.step, out.step}, std::min(known, count - known));
    }
  }

  const CellJob& job_;
  math::CellRow row_;
  const math::CellConstants<M>& constants_;
  const FieldRoutines& routines_;
  const void* ring_;
  const StageRoutines& stages_;
  i64 bytes_;
  bool prefetches_;
};

class Cells final : public Plan<math::CellJob> {
 public:
  Cells(const Processor& processor, const recipe::Cellwise& cells)
      : threads_(processor.threads),
        cells_(cells),
        cache_bytes_(processor.machine.cache_bytes),
        stages_(stage_routines(processor.isa, cells.element_bytes)),
        residues_(residue_routines(processor.isa)) {
    for (const recipe::Prime& prime : cells.primes) {
      const RingId ring = ntt_planner::ring_for({&prime, 1}, cells.element_bytes, processor.machine);
      rings_.emplace_back(&field_routines(processor.isa, ring), recipe::field_constants(ring, 1, prime));
    }
  }

  void run(const math::CellJob& given, const Run& run) const override {
    math::CellJob job = given;
    job.constants = cells_.constants.data();
    const bool is_wide = cells_.element_bytes > 8;
    const i64 columns = job.extents[job.rank - 1];
    i64 rows = 1;
    for (int axis = 0; axis + 1 < job.rank; ++axis) rows *= job.extents[axis];
    const double product_time = is_wide ? task_time::wide_product : task_time::word_product;
    const double cell_time =
        products_in_a_cell(job) * product_time * (rings_.empty() ? 1 : task_time::packed_share);
    // A task of inversions needs many cells for each power, and one of sums across rows needs whole cache
    // lines.
    const i64 least = job.operation == CellOperation::invert ? inverted_bytes / cells_.element_bytes
                      : job.operation == CellOperation::dot && std::abs(job.term_strides[0]) > 1
                          ? buffer_bytes / 2 / cells_.element_bytes
                          : 1;
    const i64 length = std::min(
        columns, std::max(least, power_of_two(log2_up(static_cast<i64>(task_nanoseconds / cell_time) + 1))));
    const i64 runs = divide_up(columns, length);
    const bool prefetches =
        rows * columns * std::max<i64>(1, job.terms) * cells_.element_bytes > cache_bytes_;
    std::atomic<bool> possible = true;
    threads_.for_each({rows * runs, cell_time * static_cast<double>(length)}, run.progress,
                      [&](i64 task, int /*worker*/) {
                        const CellRun cells{task / runs, task % runs * length,
                                            std::min(columns, (task % runs + 1) * length), 1};
                        if (!(is_wide ? run_cells<math::WideModulus>(job, cells, prefetches)
                                      : run_cells<math::WordModulus>(job, cells, prefetches)))
                          possible = false;
                      });
    if (!possible) run.outcome->inverted_zero = true;
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override { return std::ssize(cells_.constants); }

  /// Does the first cells of sums and of sums of products, where the inputs are dense and have the type of
  /// the result. Returns how many.
  template <class M>
  [[nodiscard]] i64 run_without_ring(const CellJob& job, const CellRun& cells) const {
    const bool sums = job.operation == CellOperation::add || job.operation == CellOperation::subtract;
    const i64 bytes = cells_.element_bytes;
    const Type type = recipe::word_of(bytes);
    if (!(sums || (job.operation == CellOperation::dot && bytes == 4)) || job.b.data == nullptr ||
        job.a.type != type || job.b.type != type || job.out.type != type)
      return 0;
    const int last = job.rank - 1;
    const math::CellRow row = math::locate_row(job, cells.row);
    const M& modulus = static_cast<const math::CellConstants<M>*>(job.constants)[row.modulus].modulus;
    const auto at = [&](const CellJob::Array& array, i64 offset, i64 cell) {
      return static_cast<std::byte*>(array.data) + (offset + cell * array.strides[last]) * bytes;
    };
    const auto runs_at = [&](i64 cell, i64 count) {
      return DenseRuns{at(job.a, row.a, cell), at(job.b, row.b, cell), at(job.out, row.out, cell), count};
    };
    if (sums) {
      if (job.a.strides[last] != 1 || job.b.strides[last] != 1 || job.out.strides[last] != 1) return 0;
      return residues_.sum(job.operation == CellOperation::subtract, bytes, &modulus.value,
                           runs_at(cells.first, cells.end - cells.first));
    }
    if constexpr (std::is_same_v<M, math::WordModulus>) {
      if (job.term_strides[0] != 1 || job.term_strides[1] != 1 || job.terms < min_packed_cells) return 0;
      for (i64 cell = cells.first; cell < cells.end; ++cell) {
        const DenseRuns runs = runs_at(cell, job.terms);
        *static_cast<math::u32*>(runs.out) = math::u32(residues_.dot(modulus, runs));
      }
    }
    return cells.end - cells.first;
  }

  template <class M>
  [[nodiscard]] bool run_cells(const CellJob& job, CellRun cells, bool prefetches) const {
    cells.first += run_without_ring<M>(job, cells);
    if (cells.first == cells.end) return true;
    const bool is_packed =
        !rings_.empty() &&
        PackedRow<M>(job, cells.row, rings_, stages_, prefetches).run(cells.first, cells.end - cells.first);
    return is_packed || math::run_cells<M>(job, cells);
  }

  const Threads& threads_;
  recipe::Cellwise cells_;
  i64 cache_bytes_;
  const StageRoutines& stages_;
  const ResidueRoutines& residues_;
  /// The routines and the constants of each prime's ring.
  std::vector<std::pair<const FieldRoutines*, std::vector<std::byte>>> rings_;
};

}  // namespace

std::unique_ptr<Plan<math::CellJob>> make_plan(const Processor& processor, const recipe::Cellwise& cells) {
  return std::make_unique<Cells>(processor, cells);
}

}  // namespace papilio::cpu
