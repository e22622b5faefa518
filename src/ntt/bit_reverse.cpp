// The public bit reversal.
#include <algorithm>

#include "base/bytes.hpp"
#include "base/overlap.hpp"
#include "ntt/elementwise/plan.hpp"
#include "runtime/access.hpp"

namespace papilio {
namespace {

/// log2 of the side of a square of points. Its rows are contiguous in the input, and its columns in the
/// output.
constexpr int side_bits = 5;

struct Axis {
  WalkAxis walk;
  int reversed_bits = 0;
};

/// Index (high, middle, low) comes from (reverse low, reverse middle, reverse high). With the middle
/// outermost, a square of high and low stays in cache. For 2^12 points, high and low have 5 bits each, and
/// the middle has 2.
std::vector<Axis> cut_axis(const WalkAxis& axis) {
  const int bits = log2_down(axis.extent);
  const int side = std::min(side_bits, bits / 2);
  const i64 low = power_of_two(side);
  const i64 high = axis.extent / low;
  return {{{high / low, low * axis.from_stride, low * axis.to_stride}, bits - 2 * side},
          {{low, axis.from_stride, high * axis.to_stride}, side},
          {{low, high * axis.from_stride, axis.to_stride}, side}};
}

math::CellJob job_of(const void* from, const Layout& in, void* to, const Layout& out, std::size_t axis) {
  // A complex element is aligned only as its parts are, so it is copied as two words.
  const i64 words = math::is_complex(in.type()) ? 2 : 1;
  const i64 word_bytes = bytes_of(in.type()) / words;
  const auto word = static_cast<Type>(static_cast<int>(Type::uint8) + log2_down(word_bytes));
  const WalkAxis along{in.shape()[axis], in.strides()[axis], out.strides()[axis]};
  std::vector<Axis> axes = cut_axis(along);
  const Walk batch(in, out, axis);
  for (const WalkAxis& other : std::span(batch.axes).first(batch.rank)) {
    // An inner axis of the batch goes last, unless it is short and would make short rows.
    const bool is_inner = std::abs(other.to_stride) < std::abs(along.to_stride);
    axes.insert(!is_inner ? axes.begin() : axes.end() - (other.extent < power_of_two(side_bits) ? 1 : 0),
                {other});
  }
  for (Axis& each : axes)
    each.walk = {each.walk.extent, each.walk.from_stride * words, each.walk.to_stride * words};
  axes.insert(axes.end() - 1, Axis{{words, 1, 1}});

  math::CellJob job{};
  job.operation = math::CellOperation::copy;
  job.a = {const_cast<void*>(from), word, false, {}};
  job.out = {to, word, false, {}};
  job.modulus_axis = -1;
  for (const Axis& each : axes) {
    job.extents[job.rank] = each.walk.extent;
    job.a.strides[job.rank] = each.walk.from_stride;
    job.out.strides[job.rank] = each.walk.to_stride;
    job.reversed_in[job.rank++] = each.reversed_bits;
  }
  return job;
}

/// The job of a GPU's own kernel, if the arrays are dense and their points are a few words of 4 to 16 bytes.
std::optional<math::CellJob> dense_job_of(void* from, const Layout& in, void* to, const Layout& out,
                                          std::size_t axis) {
  constexpr i64 max_point_bytes = 4096;
  i64 point_bytes = bytes_of(in.type());
  for (std::size_t inner = axis + 1; inner < in.rank(); ++inner) point_bytes *= in.shape()[inner];
  const i64 all =
      point_bytes | reinterpret_cast<std::intptr_t>(from) | reinterpret_cast<std::intptr_t>(to) | 16;
  const i64 word_bytes = all & -all;
  const i64 length = in.shape()[axis];
  if (!in.is_dense() || !out.is_dense() || word_bytes < 4 || point_bytes > max_point_bytes || length < 2)
    return std::nullopt;
  const Type word = word_bytes == 4 ? Type::uint32 : word_bytes == 8 ? Type::uint64 : Type::complex128;
  math::CellJob job{};
  job.operation = math::CellOperation::reverse;
  std::ranges::copy(
      std::array{in.size() * bytes_of(in.type()) / point_bytes / length, length, point_bytes / word_bytes},
      job.extents);
  job.a = {from, word, false, {}};
  job.out = {to, word, false, {}};
  return job;
}

}  // namespace

void bit_reverse(const Device& device, const View<const void>& in, const View<void>& out, int axis,
                 const RunOptions& options) {
  const Layout& layout = in.layout();
  const std::size_t index = checked_axis(axis, layout, 0, false);
  if (const i64 length = layout.shape()[index]; !is_power_of_two(length))
    fail(ErrorCode::invalid_value, "axis ", index, " has length ", length,
         "; a bit reversal needs a power of two");
  const View<const void> written = out;
  const bool in_place = same_elements(in.data(), layout, out.data(), out.layout());
  const Operand input{"in", in, layout,
                      in_place ? +[](const View<const void>& /*view*/) { return true; } : nullptr};
  const Operand output{"out", written, layout};
  const Call call{device, {&input, 1}, output, Aliasing::in_place, options};
  if (!call.check()) return;

  call.on_device([&](const Resident& from, const Resident& /*same*/, const Resident& to) {
    const auto dense = device.is_cpu()
                           ? std::nullopt
                           : dense_job_of(from.data(), from.layout(), to.data(), to.layout(), index);
    run_cells(device, nullptr, 8,
              dense ? *dense : job_of(from.data(), from.layout(), to.data(), to.layout(), index),
              {options.stream, nullptr, {&options.progress}});
  });
}

}  // namespace papilio
