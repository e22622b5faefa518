// Runs element-wise work on a CPU: dense runs of a field's own words in packets, and the rest cell by cell.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "device/cpu/processor.hpp"
#include "network/twiddles.hpp"
#include "ntt/cpu/routines.hpp"
#include "ntt/elementwise/recipe.hpp"

namespace papilio::cpu {
namespace {

using math::CellJob;
using math::CellOperation;
using math::CellRun;

/// The nanoseconds of work in a task.
constexpr double task_nanoseconds = 20e3;
/// How far ahead the planes are prefetched.
constexpr i64 words_ahead = 128;

double products_in_a_cell(const CellJob& job) {
  switch (job.operation) {
    case CellOperation::power: return 100;
    case CellOperation::invert: return 8;
    case CellOperation::evaluate: return 2 * static_cast<double>(job.present);
    default: return 1 + job.planes;
  }
}

/// The explicit CRT of math::RowOfCells::term, for a row of dense digits, in a loop that keeps its numbers in
/// registers.
template <int Planes>
void combine_planes(const CellJob& job, CellRun& cells) {
  const math::CellRow row = math::locate_row(job, cells.row);
  const auto constants =
      static_cast<const math::CellConstants<math::WordModulus>*>(job.constants)[row.modulus];
  const u64* const digits = static_cast<const u64*>(job.a.data) + row.a;
  u64* const out = static_cast<u64*>(job.out.data) + row.out;
  const i64 apart = job.plane_stride;
  for (i64 column = std::exchange(cells.first, cells.end), end = cells.end; column < end; ++column) {
    if (column % 8 == 0) {
      math::static_for<Planes>([&](int i) { __builtin_prefetch(digits + i * apart + column + words_ahead); });
      __builtin_prefetch(out + column + words_ahead);
    }
    float wraps = 0.5;
    kernel::detail::Wide sum{};
    math::static_for<Planes>([&](int i) {
      const u64 digit = digits[i * apart + column];
      wraps += static_cast<float>(static_cast<i64>(digit)) * job.reciprocals[i];
      math::add_term(constants.modulus, sum, digit, constants.weights[i]);
    });
    math::add_term(constants.modulus, sum, static_cast<i64>(wraps), constants.wrap);
    out[column] = math::total(constants.modulus, sum);
  }
}

/// CellOperation::reduce for a row of dense words, with any one-word modulus.
void reduce_words(const CellJob& job, CellRun& cells) {
  const math::CellRow row = math::locate_row(job, cells.row);
  const math::WordModulus modulus =
      static_cast<const math::CellConstants<math::WordModulus>*>(job.constants)[row.modulus].modulus;
  const u64* const words = static_cast<const u64*>(job.a.data) + row.a;
  u64* const out = static_cast<u64*>(job.out.data) + row.out;
  const i64 present = job.present;
  for (i64 column = std::exchange(cells.first, cells.end), end = cells.end; column < end; ++column)
    out[column] = column < present ? math::residue(modulus, words[column]) : 0;
}

class Cells final : public Plan<math::CellJob> {
 public:
  Cells(const Processor& processor, const recipe::Cellwise& cells)
      : threads_(processor.threads),
        cells_(cells),
        routines_(field_routines(processor.isa, cells.field.ring)) {
    for (const recipe::Prime& prime : cells.field.primes)
      rings_.push_back(recipe::field_constants(cells.field, prime));
  }

  void run(const math::CellJob& given, const Run& run) const override {
    math::CellJob job = given;
    job.constants = cells_.constants.data();
    const i64 columns = job.extents[job.rank - 1];
    i64 rows = 1;
    for (int axis = 0; axis + 1 < job.rank; ++axis) rows *= job.extents[axis];
    const double cell_time =
        products_in_a_cell(job) * (cells_.wide ? task_time::wide_product : task_time::word_product);
    const i64 length =
        std::min(columns, power_of_two(log2_up(static_cast<i64>(task_nanoseconds / cell_time) + 1)));
    const i64 runs = divide_up(columns, length);
    const bool in_packets = fits_packets(job);
    const bool to_words = job.operation == CellOperation::reduce && job.fold == 0 && !cells_.wide &&
                          size_of(job.out.type) == 8 && job.out.strides[job.rank - 1] == 1;
    const bool from_words = job.a.type == Type::uint64 && !job.a.wide && job.a.strides[job.rank - 1] == 1;
    std::atomic<bool> possible = true;
    threads_.for_each(
        {rows * runs, cell_time * static_cast<double>(length)}, run.progress, [&](i64 task, int /*worker*/) {
          CellRun cells{task / runs, task % runs * length, std::min(columns, (task % runs + 1) * length), 1};
          if (in_packets) run_packets(job, cells);
          if (to_words && job.planes == 0 && from_words) reduce_words(job, cells);
          if (to_words && job.planes == 2) combine_planes<2>(job, cells);
          if (to_words && job.planes == 3) combine_planes<3>(job, cells);
          if (cells.first == cells.end) return;
          if (!(cells_.wide ? math::run_cells<math::WideModulus>(job, cells)
                            : math::run_cells<math::WordModulus>(job, cells)))
            possible = false;
        });
    if (!possible) run.outcome->inverted_zero = true;
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override { return std::ssize(cells_.constants); }

  [[nodiscard]] bool fits_packets(const CellJob& job) const {
    if (rings_.empty() || job.operation > CellOperation::multiply || job.planes > 0 || job.fold > 0)
      return false;
    const int last = job.rank - 1;
    const Type native = recipe::word_of(point_bytes_of(cells_.field.ring));
    const auto fits = [&](const CellJob::Array& array, i64 min_stride) {
      return array.type == native && array.wide == cells_.wide && array.strides[last] >= min_stride &&
             array.strides[last] <= 1;
    };
    return fits(job.a, 1) && job.out.strides[last] == 1 && size_of(job.out.type) == size_of(native) &&
           (job.operation == CellOperation::reduce || fits(job.b, 0));
  }

  /// Does the cells that fill packets, and leaves the others in `cells`.
  void run_packets(const CellJob& job, CellRun& cells) const {
    const math::CellRow row = math::locate_row(job, cells.row);
    const i64 bytes = point_bytes_of(cells_.field.ring);
    const auto at = [&](const CellJob::Array& array, i64 offset, i64 column) {
      return static_cast<std::byte*>(array.data) + (offset + column * array.strides[job.rank - 1]) * bytes;
    };
    const bool reduces = job.operation == CellOperation::reduce;
    if (reduces && job.present < cells.end) {
      const i64 zeros = std::max(cells.first, job.present);
      std::memset(at(job.out, row.out, zeros), 0, (cells.end - zeros) * bytes);
      cells.end = zeros;
    }
    const i64 count = (cells.end - cells.first) / routines_.lanes * routines_.lanes;
    if (count == 0) return;
    routines_.map(job.operation, rings_[row.modulus].data(),
                  {at(job.a, row.a, cells.first), reduces ? nullptr : at(job.b, row.b, cells.first),
                   job.b.strides[job.rank - 1], at(job.out, row.out, cells.first), count});
    cells.first += count;
  }

  const Threads& threads_;
  recipe::Cellwise cells_;
  const FieldRoutines& routines_;
  /// The ring's constants for each prime.
  std::vector<std::vector<std::byte>> rings_;
};

}  // namespace

std::unique_ptr<Plan<math::CellJob>> make_plan(const Processor& processor, const recipe::Cellwise& cells) {
  return std::make_unique<Cells>(processor, cells);
}

}  // namespace papilio::cpu
