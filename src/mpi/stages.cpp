// Stages, local transforms and twiddles.
#include "mpi/stages.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "ntt/field.hpp"
#include "papilio/kernel/words.hpp"
#include "runtime/access.hpp"

namespace papilio::mpi {
namespace {

/// With this many items for each rank, none has a quarter more than the mean.
constexpr i64 items_for_a_rank = 4;
/// What a local transform may need beside its arrays, in lines. A length with a large prime factor takes
/// Bluestein's chirp of twice the length, whose spectrum is found in doubles.
constexpr double smooth_lines = 2;
constexpr double rough_lines = 16;
/// The arrays between the stages leave a local transform this share of a rank's memory, and at least these
/// bytes.
constexpr double local_share = 1.0 / 16;
constexpr double ample_local_bytes = 16 << 20;
/// Modular twiddles are products from a coarse and a fine table. The fine one has at least this many, so that
/// its rows fill vectors.
constexpr i64 min_fine_twiddles = 256;

i64 in_order(i64 index, i64 length, Order order) {
  return order == Order::natural ? index : kernel::detail::reverse_index(index, log2_down(length));
}

}  // namespace

double local_bytes(i64 length, i64 cell_bytes) {
  const double lines = next_fast_len(length) == length ? smooth_lines : rough_lines;
  return lines * static_cast<double>(length * cell_bytes);
}

bool is_long(const Runner& runner, i64 length, i64 cell_bytes, i64 lines) {
  if (length * cell_bytes <= runner.chunk_bytes() / 4) return false;
  return lines < 2 * items_for_a_rank * runner.group().size() ||
         local_bytes(length, cell_bytes) > std::max(ample_local_bytes, local_share * runner.allowed_bytes());
}

bool spreads(const Runner& runner, const Extents& shape, Axes axes) {
  const i64 items = cells_of(shape, ~axes);
  return items >= items_for_a_rank * runner.group().size() || items % runner.group().size() == 0;
}

std::vector<Stage> stages_of(const Runner& runner, const Extents& shape, i64 cell_bytes,
                             std::span<const std::size_t> order) {
  // A pass holds several items at once, so a large one must be a small part of a share.
  const i64 share_bytes = cells_of(whole(shape)) / runner.group().size() * cell_bytes;
  const i64 max_bytes = std::max(runner.chunk_bytes(), share_bytes / 16);
  std::vector<Stage> stages;
  for (const std::size_t axis : order) {
    const Axes joined = only(axis) | (stages.empty() ? Axes() : stages.back().axes);
    if (!stages.empty() && !stages.back().is_long && spreads(runner, shape, joined) &&
        cells_of(shape, joined) * cell_bytes <= max_bytes) {
      stages.back().axes = joined;
    } else {
      stages.push_back(
          {only(axis), axis, is_long(runner, shape[axis], cell_bytes, cells_of(shape, ~only(axis)))});
    }
  }
  return stages;
}

i64 outer_factor(i64 length) {
  auto factor = static_cast<i64>(std::sqrt(static_cast<double>(length)));
  while (length % factor != 0) --factor;
  return factor;
}

Extents list_of(Axes axes) {
  Extents list;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis]) list.push_back(static_cast<i64>(axis));
  }
  return list;
}

Hook multiplied(const Runner& runner, std::size_t axis, const Factors& factors) {
  return [&runner, axis, factors](const Box& chunk, const View<void>& cells) {
    const Piece all = piece_of(cells, chunk);
    const Convert multiply = multiplying(Type::complex128, cells.layout().type());
    const auto multiply_lines = [&](Box line) {
      std::vector<Factor> row(line.shape[axis + 1]);
      Piece weights = Piece::dense(line, row.data(), 0);
      weights.strides[axis + 1] = sizeof(Factor);
      for (i64 left = std::exchange(line.shape[axis], 1); left > 0; --left, ++line.begin[axis]) {
        factors(line.begin[axis], line.begin[axis + 1], row);
        for_each_row(weights, all.part(line), multiply);
      }
    };
    on_threads(runner.threads(), chunk, Effort::converting, multiply_lines, ~only(axis));
  };
}

Hook complex_twiddles(Runner& runner, std::size_t axis, i64 length, bool inverse) {
  const auto root = roots_of(runner, length, inverse);
  return multiplied(runner, axis, [root](i64 k, i64 /*first*/, std::span<Factor> row) {
    const i64 count = std::ssize(row);
    const i64 fine = power_of_two(log2_up(count) / 2);
    for (i64 j = 0; j < fine; ++j) row[j] = root(k * j);
    for (i64 first = fine; first < count; first += fine) {
      const Factor coarse = root(k * first);
      for (i64 j = 0; j < std::min(fine, count - first); ++j) row[first + j] = times(row[j], coarse);
    }
  });
}

Hook modular_twiddles(Runner& runner, const NttOptions& options, i64 outer, bool inverse) {
  return [&runner, options, outer, inverse](const Box& chunk, const View<void>& cells) {
    const papilio::detail::FieldData& field = papilio::detail::Access::data(options.field);
    const auto axis = static_cast<std::size_t>(options.axis);
    const Type type = cells.layout().type();
    const i64 word_bytes = field.is_wide ? sizeof(Uint256) : bytes_of(type);
    const i64 rows = chunk.shape[axis];
    const i64 inner = chunk.shape[axis + 1];
    const i64 fine = std::min(inner, std::max(min_fine_twiddles, outer_factor(inner)));
    const View<void> halves =
        view_of(split({type, whole(chunk.shape), {{piece_of(cells, whole(chunk.shape))}}}, axis + 1, fine)
                    .pieces[0][0],
                type);

    // With n2 = coarse * fine, position (high, low) holds j2 = high * fine + low. In bit-reversed order it
    // holds j2 = rev(low) * coarse + rev(high). For coarse 2 and fine 4, position 6 is (1, 2), which holds
    // j2 = 1 * 2 + 1 = 3. In both orders, w^(k1 j2) is a factor for `high` times one for `low`.
    for (const std::size_t along : {axis + 1, axis + 2}) {
      const i64 count = halves.shape()[along];
      if (count == 1) continue;
      const bool is_major = (along == axis + 1) == (options.in_order == Order::natural);
      Extents shape = filled(halves.shape().size(), 1);
      if (field.is_list) shape[0] = chunk.shape[0];
      if (field.is_wide) shape[shape.size() - 1] = halves.shape()[shape.size() - 1];
      shape[axis] = rows;
      shape[along] = count;
      Buffer<void> table(runner.host(), type, shape);
      auto* next = static_cast<std::byte*>(table.data());
      std::vector<i64> places(count);
      for (i64 j = 0; j < count; ++j) places[j] = in_order(j, count, options.in_order) * word_bytes;
      for (std::size_t prime = 0; prime < field.primes.size(); ++prime) {
        const Modular& modular = field.primes[prime].modular;
        const Uint256 root = inverse ? modular.inverse(options.root[prime]) : options.root[prime];
        for (i64 row = 0; row < rows; ++row, next += count * word_bytes) {
          const i64 k = in_order(chunk.begin[axis] + row, outer, options.out_order);
          const Uint256 step = modular.power(root, k * (is_major ? inner / count : 1));
          Uint256 power = 1;
          for (const i64 place : places) {
            std::memcpy(next + place, power.words.data(), word_bytes);
            power = modular.multiply(power, step);
          }
        }
      }
      options.field.mul(runner.host(), halves, table, halves);
    }
  };
}

}  // namespace papilio::mpi
