// Twiddles as products from two small tables. With j2 = high * fine + low, w^(k1 j2) is w^(k1 fine high)
// times w^(k1 low). The tables have a row for each k1 of a rank's part, and lie on its device.
#include "mpi/twiddles.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "mpi/stages.hpp"
#include "ntt/field.hpp"
#include "papilio/kernel/words.hpp"
#include "runtime/access.hpp"

namespace papilio::mpi {
namespace {

/// The table for `low` has rows of at least this many, so that they fill vectors.
constexpr i64 min_fine_twiddles = 256;

i64 in_order(i64 index, i64 length, Order order) {
  return order == Order::natural ? index : kernel::detail::reverse_index(index, log2_down(length));
}

struct TwiddleTable {
  Buffer<void> cells;
  [[nodiscard]] std::size_t table_bytes() const { return bytes_of(cells.layout()); }
};

/// The table with this key, or else a new one that `fill(data)` writes on the host.
template <class Fill>
std::shared_ptr<const TwiddleTable> table_of(Runner& runner, const PlanKey& key, const Layout& layout,
                                             const Fill& fill) {
  return runner.twiddles().get(key, [&] {
    Buffer<void> table(Device(), layout.type(), layout.shape());
    fill(static_cast<std::byte*>(table.data()));
    if (runner.device().is_cpu()) return TwiddleTable{std::move(table)};
    Buffer<void> on_gpu(runner.device(), layout.type(), layout.shape());
    copy(table, on_gpu, runner.cells().stream());
    return TwiddleTable{std::move(on_gpu)};
  });
}

void write_factors(std::span<const Factor> factors, Type type, std::byte* to) {
  if (type == Type::complex128) std::ranges::copy(factors, reinterpret_cast<Factor*>(to));
  if (type == Type::complex64)
    std::copy(factors.begin(), factors.end(), reinterpret_cast<std::complex<float>*>(to));
}

/// A chunk whose axis of j2 has become (high, low). Image 1 has its whole rows, and image 2 what is left.
std::optional<Piece> in_two(Piece piece, std::size_t axis, i64 fine, i64 image) {
  const Remap remap{.kind = Remap::Kind::split, .axis = axis, .inner = fine, .end = piece.box.shape[axis]};
  return remap.apply(piece, image) ? std::optional(piece) : std::nullopt;
}

}  // namespace

Hook multiplied(Runner& runner, std::size_t axis, const Factors& factors) {
  return [&runner, axis, factors](const Box& chunk, const View<void>& cells) {
    const Type type = cells.layout().type();
    const Box matrix{{chunk.begin[axis], chunk.begin[axis + 1]}, {chunk.shape[axis], chunk.shape[axis + 1]}};
    const Piece table = runner.factors(type, matrix);
    const auto write_rows = [&](Box rows) {
      std::vector<Factor> row(rows.shape[1]);
      for (i64 left = rows.shape[0]; left > 0; --left, ++rows.begin[0]) {
        factors(rows.begin[0], rows.begin[1], row);
        write_factors(row, type, table.part(rows).data());
      }
    };
    on_threads(runner.threads(), matrix, Effort::rounding, write_rows, only(1));
    Piece spread = Piece::dense(chunk, table.data(), 0, table.place);
    spread.strides[axis] = table.strides[0];
    spread.strides[axis + 1] = table.strides[1];
    runner.cells().multiply({piece_of(cells, chunk), type}, spread);
  };
}

Hook complex_twiddles(Runner& runner, std::size_t axis, i64 length, bool inverse) {
  return [&runner, axis, length, inverse](const Box& chunk, const View<void>& cells) {
    const Type type = cells.layout().type();
    const i64 first = runner.part().begin[axis];
    const i64 rows = runner.part().shape[axis];
    const i64 inner = chunk.shape[axis + 1];
    const i64 fine = power_of_two(log2_up(inner) / 2);
    for (const std::size_t along : {axis + 1, axis + 2}) {
      const i64 step = along == axis + 1 ? fine : 1;
      const i64 count = along == axis + 1 ? divide_up(inner, fine) : fine;
      const i64 pitch = count * bytes_of(type);
      const PlanKey key("complex", type, length, inverse, first, rows, step, count);
      const auto table = table_of(runner, key, {type, {rows, count}}, [&](std::byte* data) {
        const auto root = roots_of(runner, length, inverse);
        std::vector<Factor> row(count);
        for (i64 k = first; k < first + rows; ++k, data += pitch) {
          for (i64 j = 0; j < count; ++j) row[j] = root(k * j * step);
          write_factors(row, type, data);
        }
      });
      for (const i64 image : {1, 2}) {
        const std::optional<Piece> piece = in_two(piece_of(cells, chunk), axis + 1, fine, image);
        if (!piece) continue;
        Piece factors = Piece::dense(piece->box, table->cells.data(), 0);
        factors.strides[axis] = pitch;
        factors.strides[along] = bytes_of(type);
        factors.address += (chunk.begin[axis] - first) * pitch + piece->box.begin[along] * bytes_of(type);
        runner.cells().multiply({*piece, type}, factors);
      }
    }
  };
}

Hook modular_twiddles(Runner& runner, const NttOptions& options, i64 outer, bool inverse) {
  return [&runner, options, outer, inverse](const Box& chunk, const View<void>& cells) {
    const papilio::detail::FieldData& field = papilio::detail::Access::data(options.field);
    const auto axis = static_cast<std::size_t>(options.axis);
    const Type type = cells.layout().type();
    const i64 word_bytes = field.is_wide ? sizeof(Uint256) : bytes_of(type);
    const i64 first = runner.part().begin[axis];
    const i64 rows = runner.part().shape[axis];
    const i64 inner = chunk.shape[axis + 1];
    const i64 fine = std::min(inner, std::max(min_fine_twiddles, outer_factor(inner)));
    const View<void> halves =
        runner.cells().view_of({in_two(piece_of(cells, chunk), axis + 1, fine, 1).value(), type});

    // With n2 = coarse * fine, position (high, low) holds j2 = high * fine + low. In bit-reversed order it
    // holds j2 = rev(low) * coarse + rev(high). For coarse 2 and fine 4, position 6 is (1, 2), which holds
    // j2 = 1 * 2 + 1 = 3.
    for (const std::size_t along : {axis + 1, axis + 2}) {
      const i64 count = halves.shape()[along];
      if (count == 1) continue;
      const bool is_major = (along == axis + 1) == (options.in_order == Order::natural);
      Extents shape = filled(halves.shape().size(), 1);
      if (field.is_list) shape[0] = chunk.shape[0];
      if (field.is_wide) shape[shape.size() - 1] = halves.shape()[shape.size() - 1];
      shape[axis] = rows;
      shape[along] = count;
      const Layout layout(type, shape);
      const auto table = table_of(
          runner, PlanKey("modular", options, outer, inverse, first, inner, layout), layout,
          [&](std::byte* next) {
            std::vector<i64> places(count);
            for (i64 j = 0; j < count; ++j) places[j] = in_order(j, count, options.in_order) * word_bytes;
            for (std::size_t prime = 0; prime < field.primes.size(); ++prime) {
              const Modular& modular = field.primes[prime].modular;
              const Uint256 root = inverse ? modular.inverse(options.root[prime]) : options.root[prime];
              for (i64 row = first; row < first + rows; ++row, next += count * word_bytes) {
                const Uint256 step = modular.power(
                    root, in_order(row, outer, options.out_order) * (is_major ? inner / count : 1));
                Uint256 power = 1;
                for (const i64 place : places) {
                  std::memcpy(next + place, power.words.data(), word_bytes);
                  power = modular.multiply(power, step);
                }
              }
            }
          });
      shape[axis] = chunk.shape[axis];
      const auto* const own_rows = static_cast<const std::byte*>(table->cells.data()) +
                                   (chunk.begin[axis] - first) * count * word_bytes;
      const View<const void> factors(own_rows, Layout(type, shape, layout.strides()), table->cells.device());
      options.field.mul(runner.device(), halves, factors, halves, {.stream = runner.cells().stream()});
    }
  };
}

}  // namespace papilio::mpi
