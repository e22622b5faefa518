// Runs element-wise work on a GPU.
#include <algorithm>

#include "device/gpu/driver.hpp"
#include "ntt/elementwise/recipe.hpp"

namespace papilio::launch {
namespace {

using math::CellOperation;

/// The cells that a thread takes in cheap work. They share the divisions that locate their row.
constexpr i64 cheap_cells = 8;
constexpr i64 max_blocks = 1 << 20;

class Cells final : public Plan<math::CellJob> {
 public:
  Cells(const Driver& driver, const recipe::Cellwise& cells)
      : driver_(driver),
        constants_(driver, cells.constants),
        element_bytes_(cells.element_bytes),
        kernel_{element_bytes_ > 8 ? gpu::kind_of<gpu::FieldCells<math::WideModulus>>
                                   : gpu::kind_of<gpu::FieldCells<math::WordModulus>>},
        dense_(cells.constants.empty() ? kernel_of<gpu::BitReversal>(gpu::BitReversal::shared_bytes)
               : element_bytes_ == 4   ? kernel_of<gpu::DenseCells<gpu::u32>>()
               : element_bytes_ == 8   ? kernel_of<gpu::DenseCells<u64>>()
                                       : kernel_of<gpu::DenseCells<math::WideWord>>()) {
    driver.load(std::array{&kernel_, &dense_});
  }

  void run(const math::CellJob& given, const Run& run) const override {
    math::CellJob job = given;
    job.constants = constants_.data();
    if (job.operation == CellOperation::reverse) return reverse(job, run.stream);
    if (run_dense(job, run.stream)) return;
    const bool inverts = job.operation == CellOperation::invert;
    const bool is_dear =
        job.operation == CellOperation::power || job.operation == CellOperation::evaluate || job.terms > 0;
    const i64 each = inverts || job.operation == CellOperation::powers
                         ? math::RowOfCells<math::WordModulus>::inverted_together
                     : is_dear ? 1
                               : cheap_cells;
    const i64 columns = job.extents[job.rank - 1];
    // The functors for one-word and wide moduli have the same layout, so this one serves both.
    gpu::FieldCells<math::WordModulus> functor{
        job, 1, std::min(columns, round_up(divide_up(columns, each), 1 << gpu::warp_bits)), nullptr};
    for (int axis = 0; axis + 1 < job.rank; ++axis) functor.rows *= job.extents[axis];

    gpu::u32 impossible = 0;
    const bool may_fail = inverts || (job.operation == CellOperation::power && job.b.data != nullptr);
    const Uploaded flag(driver_, std::as_bytes(std::span(&impossible, may_fail ? 1 : 0)));
    functor.impossible = reinterpret_cast<gpu::u32*>(const_cast<std::byte*>(flag.data()));
    driver_.launch(kernel_,
                   std::min(max_blocks, divide_up(functor.rows * functor.row_threads, gpu::cell_threads)),
                   &functor, run.stream);
    if (may_fail) driver_.transfer(flag.data(), &impossible, sizeof(impossible), run.stream);
    if (impossible != 0) run.outcome->inverted_zero = true;
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override { return constants_.bytes(); }

  /// Returns false, and does nothing, unless gpu::DenseCells takes the job.
  bool run_dense(const math::CellJob& given, Stream stream) const {
    const auto fits = [&](const math::CellJob::Array& array) {
      return array.data == nullptr || (array.wide ? 32 : bytes_of(array.type)) == element_bytes_;
    };
    const int planes = given.modulus_axis == 0 || given.rank == 3 ? 1 : 0;
    if (given.operation > CellOperation::power ||
        (given.operation == CellOperation::power && given.b.data != nullptr) || given.rank > 3 ||
        given.planes > 0 || given.fold > 0 || given.present < given.extents[given.rank - 1] ||
        !fits(given.a) || !fits(given.b) || !fits(given.c) || !fits(given.out))
      return false;
    // The functors of all words have the same layout, so this one serves.
    gpu::DenseCells<u64> functor{given, 0};
    math::CellJob& job = functor.job;
    for (; job.rank < 3; ++job.rank) {
      for (i64* const list :
           {+job.extents, +job.a.strides, +job.b.strides, +job.c.strides, +job.out.strides}) {
        std::shift_right(list + planes, list + 3, 1);
        list[planes] = list == job.extents ? 1 : 0;
      }
    }
    const i64 cells = job.extents[1] * job.extents[2];
    const i64 block_cells = gpu::cell_threads * (i64{sizeof(math::WideWord)} / element_bytes_);
    const i64 blocks = divide_up(cells, block_cells);
    constexpr i64 limit = i64{1} << 31;
    if ((job.extents[1] > 1 && cells >= limit) || blocks * job.extents[0] >= limit ||
        (job.extents[0] > 1 && 4 * cells < block_cells))
      return false;
    functor.plane_blocks = static_cast<gpu::u32>(blocks);
    driver_.launch(dense_, blocks * job.extents[0], &functor, stream);
    return true;
  }

  void reverse(const math::CellJob& job, Stream stream) const {
    const i64 word_bytes = bytes_of(job.a.type);
    const i64 points = job.extents[0] * job.extents[1];
    const int side_bits = log2_down(gpu::BitReversal::square_bytes / (job.extents[2] * word_bytes)) / 2;
    const gpu::BitReversal functor{job.a.data,
                                   job.out.data,
                                   points,
                                   log2_down(job.extents[1]),
                                   side_bits,
                                   static_cast<gpu::u32>(job.extents[2]),
                                   static_cast<int>(word_bytes)};
    driver_.launch(dense_, divide_up(points, power_of_two(2 * side_bits)), &functor, stream);
  }

  const Driver& driver_;
  Uploaded constants_;
  i64 element_bytes_;
  /// The kernel that takes any job; and that of arithmetic on dense arrays, or with no modulus of bit
  /// reversal.
  Kernel kernel_;
  Kernel dense_;
};

}  // namespace

std::unique_ptr<Plan<math::CellJob>> make_plan(const Driver& driver, const recipe::Cellwise& cells) {
  return std::make_unique<Cells>(driver, cells);
}

}  // namespace papilio::launch
