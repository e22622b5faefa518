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
        kernel_{cells.wide ? gpu::kind_of<gpu::FieldCells<math::WideModulus>>
                           : gpu::kind_of<gpu::FieldCells<math::WordModulus>>} {
    driver.load(std::array{&kernel_});
  }

  void run(const math::CellJob& given, const Run& run) const override {
    math::CellJob job = given;
    job.constants = constants_.data();
    const bool inverts = job.operation == CellOperation::invert;
    const bool is_dear = job.operation == CellOperation::power || job.operation == CellOperation::evaluate;
    const i64 each = inverts   ? math::RowOfCells<math::WordModulus>::inverted_together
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

  const Driver& driver_;
  Uploaded constants_;
  Kernel kernel_;
};

}  // namespace

std::unique_ptr<Plan<math::CellJob>> make_plan(const Driver& driver, const recipe::Cellwise& cells) {
  return std::make_unique<Cells>(driver, cells);
}

}  // namespace papilio::launch
