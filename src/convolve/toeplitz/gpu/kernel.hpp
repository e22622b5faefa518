// The kernels of exact sums by Toeplitz products: one makes the filter's matrices, and one the sums.
#pragma once

#include "convolve/cell.hpp"
#include "convolve/sliding/gpu/images.hpp"
#include "convolve/toeplitz/block.hpp"
#include "device/gpu/forms.hpp"
#include "papilio/kernel/matrix.hpp"

namespace papilio::gpu {

struct ToeplitzArguments : FramedImages {
  int lead;
  int groups;
  int chunks;
  int pitch;
  int plane_bytes;
  /// For each chunk, group and plane, the words of each thread of a sub-group.
  u32* matrices;
};

/// A block makes both planes of one matrix. The first block also finds what bounds the sums.
struct ToeplitzMatrices : ToeplitzArguments {
  static constexpr int threads = math::ToeplitzBlock::threads;
  static constexpr int resident_threads = threads;
  /// Of the weights, each clamped to 18 bits: the least and the greatest, and the sums of each sign.
  struct Bounds {
    i64 low;
    i64 high;
    i64 negative;
    i64 positive;

    PAPILIO_KERNEL Bounds operator+(const Bounds& other) const {
      return {math::min(low, other.low), math::max(high, other.high), negative + other.negative,
              positive + other.positive};
    }
  };
  /// It may be null.
  Bounds* bounds;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const int thread = group.local_index();
    const int block = int(group.index());
    // Row g + 8 i of a matrix is the result at (i, g). Column 4 q + b + 16 i is the cell at (q, b + 4 i).
    const int lane = thread / 4;
    const int row = block % groups * 4 + lane % 4 - thread % 2;
    const int first = block / groups * 8 + thread / 2 % 2 * 4 - lane / 4 - lead;
    const int pixel = int(channels.length);
    u32 planes[2] = {};
    math::static_for<4>([&](int byte) PAPILIO_INLINE {
      const int cell = first + byte;
      if (u32(row) >= rows.filter || cell < 0 || cell % pixel != 0 || cell / pixel >= columns.filter) return;
      const u32 bits = u32(weight(rows.filter - 1 - row, columns.filter - 1 - cell / pixel));
      planes[0] |= (bits & 255) << 8 * byte;
      planes[1] |= (bits >> 8 & 255) << 8 * byte;
    });
    matrices[2 * block * threads + thread] = planes[0];
    matrices[(2 * block + 1) * threads + thread] = planes[1];
    if (block > 0 || bounds == nullptr) return;
    Bounds own{};
    PAPILIO_DETAIL_ROLLED
    for (int tap = thread; tap < rows.filter * columns.filter; tap += threads) {
      const i64 value = weight(tap / int(columns.filter), tap % int(columns.filter));
      own = own + Bounds{value, value, math::max<i64>(-value, 0), math::max<i64>(value, 0)};
    }
    own = kernel::reduce(group, own, [](const Bounds& a, const Bounds& b) { return a + b; });
    if (thread == 0) *bounds = own;
  }

 private:
  [[nodiscard]] PAPILIO_KERNEL i64 weight(i64 row, i64 column) const {
    constexpr i64 most = 1 << 17;
    const i64 value = math::read_as<i64, Type::uint64>(
        job.filter.data + row * rows.filter_stride + column * columns.filter_stride, job.filter.type, 0);
    return value < 0 && !math::is_signed(job.filter.type) ? most : math::min(math::max(value, -most), most);
  }
};

struct ToeplitzShape {
  int source;
  int sink;
  /// The narrowest type that holds the weights.
  int filter;
};
PAPILIO_KERNEL constexpr int phase_count(const ToeplitzShape& /*shape*/) { return 0; }

template <Type Source, Type Filter>
struct ToeplitzTypes {
  PAPILIO_KERNEL static bool pin(ToeplitzShape& shape) {
    return all_of(pinned(shape.source, Source), pinned(shape.filter, Filter));
  }
};
template <Type Sink>
struct ToeplitzSink {
  PAPILIO_KERNEL static bool pin(ToeplitzShape& shape) { return pinned(shape.sink, Sink); }
};

/// Sum is i32 if both inputs have one plane, and else i64. A block's warps take the halves of a tile's
/// columns, and of each 4 rows.
template <class Sum, class Form>
struct ToeplitzSums : ToeplitzArguments {
  using Block = math::ToeplitzBlock;
  static constexpr int threads = Block::threads;
  static constexpr int resident_threads = 3 * threads;
  static constexpr int max_planes = sizeof(Sum) / 4;
  static constexpr int pairs = Block::pairs(max_planes > 1);
  /// Those of the products of planes i and j are number i + j.
  using Sums = math::i32[pairs][2 * max_planes - 1][4];

  Form form;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const Place place = place_of(group.index(), 4 * pairs);
    const Planes planes = planes_of(place.item, 0);
    Form::apart([&]() PAPILIO_INLINE { copy_tile(group, planes.signal, place); });
    kernel::barrier(group);
    const int thread = group.local_index();
    const int left = thread / 64 * 64;
    const int top = thread / 32 % 2 * 2;
    if (place.left * channels.length + left >= columns.length * channels.length) return;
    // Patches lie in such an order that each store of a warp has 32 neighbouring cells.
    const int patch = thread % 32 / 4;
    const char* const cells =
        group.template shared<char>() + row_at(top + thread % 4) + left + 8 * (patch / 2 + patch % 2 * 4);
    Sums sums = {};
    using Usual = kernel::detail::Conditional<max_planes == 1, ToeplitzTypes<Type::uint8, Type::int8>,
                                              ToeplitzTypes<Type::uint16, Type::int16>>;
    form.template narrowed<Usual, AnyShape>(
        [&](const auto& usual) PAPILIO_INLINE { multiply(group.sub_group(), usual.shape, cells, sums); });
    form.template narrowed<ToeplitzSink<max_planes == 1 ? Type::int32 : Type::int64>, AnyShape>(
        [&](const auto& usual) PAPILIO_INLINE {
          write(group, Type(usual.shape.sink), planes.result, place, top, left + thread % 4 * 8 + patch,
                sums);
        });
  }

 private:
  template <int Words>
  struct alignas(4 * Words) Run {
    u32 words[Words];
  };
  /// The groups whose rows a thread holds at once.
  static constexpr int piece_groups = 4;

  PAPILIO_KERNEL static int planes_in(int type) {
    return max_planes > 1 && (Type(type) == Type::int16 || Type(type) == Type::uint16) ? 2 : 1;
  }
  /// With a pitch of 64 modulo 128, any four rows in turn start 0, 16, 64 and 80 bytes into the banks.
  [[nodiscard]] PAPILIO_KERNEL int row_at(int row) const { return row * pitch + (row & 2) * 8; }

  /// A thread takes a run of 8 cells from each of several rows, and loads some before it stores any.
  template <class Group>
  PAPILIO_KERNEL void copy_tile(const Group& group, const char* signal, Place place) const {
    constexpr int together = 7;
    using Cells = Run<2 * max_planes>;
    const auto type = Type(form.shape.source);
    const int size = planes_in(form.shape.source);
    const int pixel = int(channels.length);
    const int runs = Block::columns / 8 + chunks - 1;
    const int height = 4 * (pairs + groups) - 2;
    const int apart = math::max(1, threads / runs);
    auto* const offsets = reinterpret_cast<i64*>(group.template shared<char>() + size * plane_bytes);
    PAPILIO_DETAIL_ROLLED
    for (int row = group.local_index(); row < height; row += threads)
      offsets[row] = row_offset(rows.start + place.top - (rows.filter - 1) + row);
    kernel::barrier(group);
    const bool is_dense = columns.signal_stride == pixel * size &&
                          (pixel == 1 || channels.signal_stride == size) && type != Type::boolean;
    PAPILIO_DETAIL_ROLLED
    for (int task = group.local_index(); task < runs * apart; task += threads) {
      const int run = task % runs;
      const i64 first = (columns.start + place.left - (columns.filter - 1)) * pixel - lead + 8 * run;
      const bool is_inside = is_dense && first >= 0 && first + 8 <= columns.signal * pixel;
      char* const tile = group.template shared<char>() + 8 * run;
      const auto put = [&](int row, const Cells& cells) PAPILIO_INLINE {
        auto* const low = reinterpret_cast<Run<2>*>(tile + row_at(row));
        if (size == 1) return store_wide(low, {{cells.words[0], cells.words[1]}});
        math::static_for<2>([&](int plane) PAPILIO_INLINE {
          const auto bytes = [&](int i) PAPILIO_INLINE {
            const u32 a = cells.words[i % (2 * max_planes)] >> 8 * plane & 0xff00ff;
            const u32 b = cells.words[(i + 1) % (2 * max_planes)] >> 8 * plane & 0xff00ff;
            return ((a | a >> 8) & 0xffff) | (b | b >> 8) << 16;
          };
          store_wide(reinterpret_cast<Run<2>*>(tile + plane * plane_bytes + row_at(row)),
                     {{bytes(0), bytes(2)}});
        });
      };
      const auto packed = [&](auto value_of) PAPILIO_INLINE {
        Cells cells{};
        math::static_for<8>([&](int i) PAPILIO_INLINE {
          const u32 value = u32(value_of(i));
          if (size == 1) cells.words[i / 4] |= (value & 255) << i % 4 * 8;
          if (size == 2) cells.words[i / 2 % (2 * max_planes)] |= (value & 0xffff) << i % 2 * 16;
        });
        return cells;
      };
      const auto fill = u32(math::i32(job.fill.re));
      const char* const from = signal + first * size;
      const bool is_aligned = ((reinterpret_cast<u64>(from) | u64(rows.signal_stride)) & (8 * size - 1)) == 0;
      // Calls `load(offset)` on the thread's rows that are not the fill's.
      const auto copy_rows = [&](auto load) PAPILIO_INLINE {
        PAPILIO_DETAIL_ROLLED
        for (int row = task / runs; row < height; row += together * apart) {
          Cells cells[together];
          Form::template repeat<together>([&](int i) PAPILIO_INLINE {
            const i64 offset = row + i * apart < height ? offsets[row + i * apart] : outside;
            cells[i] = packed([&](int /*cell*/) PAPILIO_INLINE { return fill; });
            if (offset != outside) cells[i] = load(offset);
          });
          Form::template repeat<together>([&](int i) PAPILIO_INLINE {
            if (row + i * apart < height) put(row + i * apart, cells[i]);
          });
        }
      };
      if (is_inside && is_aligned) {
        copy_rows([&](i64 offset) PAPILIO_INLINE -> Cells {
          if (size == max_planes) return load_wide(reinterpret_cast<const Cells*>(from + offset));
          const Run<2> own = load_wide(reinterpret_cast<const Run<2>*>(from + offset));
          return {{own.words[0], own.words[1]}};
        });
        continue;
      }
      i64 places[8];
      Form::template repeat<8>([&](int i) PAPILIO_INLINE {
        // Adding whole pixels keeps the cell's number in the tile from being negative.
        const int cell = 8 * run + i - lead + 8 * pixel;
        places[i] = is_inside
                        ? (first + i) * size
                        : column_offset(columns.start + place.left - (columns.filter - 1) + cell / pixel - 8,
                                        cell % pixel);
      });
      copy_rows([&](i64 offset) PAPILIO_INLINE {
        return packed([&](int i) PAPILIO_INLINE {
          return places[i] == outside
                     ? fill
                     : u32(math::read_as<math::i32, Type::uint64>(signal + offset + places[i], type, 0));
        });
      });
    }
  }

  template <class SubGroup>
  PAPILIO_KERNEL void multiply(const SubGroup& group, const ToeplitzShape& shape, const char* cells,
                               Sums& sums) const {
    const auto* matrix = reinterpret_cast<const Run<4>*>(matrices) + group.local_index();
    const int signal_planes = planes_in(shape.source);
    const int filter_planes = planes_in(shape.filter);
    // Each matrix is loaded while the one before it is multiplied.
    Run<4> next[max_planes];
    const auto fetch = [&](int plane) PAPILIO_INLINE {
      if (plane < filter_planes) next[plane] = load_wide(matrix + plane * 32);
    };
    math::static_for<max_planes>(fetch);
    PAPILIO_DETAIL_ROLLED
    for (int chunk = 0; chunk < chunks; ++chunk) {
      PAPILIO_DETAIL_ROLLED
      for (int first = 0; first < groups; first += piece_groups) {
        const char* const start = cells + 8 * chunk + 4 * first * pitch;
        Run<2> window[pairs + piece_groups - 1][max_planes];
        const auto load = [&](int i) PAPILIO_INLINE {
          math::static_for<max_planes>([&](int h) PAPILIO_INLINE {
            if (h < signal_planes)
              window[i][h] =
                  load_wide(reinterpret_cast<const Run<2>*>(start + h * plane_bytes + 4 * i * pitch));
          });
        };
        Form::template repeat<pairs - 1>(load);
        Form::template repeat<piece_groups>([&](int k) PAPILIO_INLINE {
          if (first + k >= groups) return;
          load(pairs - 1 + k);
          const Run<4> planes[2]{next[0], next[max_planes - 1]};
          matrix += 2 * 32;
          math::static_for<max_planes>(fetch);
          Form::template repeat<max_planes * max_planes>([&](int both) PAPILIO_INLINE {
            const int e = both / max_planes;
            const int h = both % max_planes;
            if (e >= filter_planes || h >= signal_planes) return;
            const Run<4> weights = planes[e];
            // Only the highest plane of a signed number has a sign.
            const int signs = 2 * int{e + 1 == filter_planes && math::is_signed(Type(shape.filter))} +
                              int{h + 1 == signal_planes && math::is_signed(Type(shape.source))};
            math::static_for<4>([&](auto each) PAPILIO_INLINE {
              constexpr int own = decltype(each)::value;
              if (signs != own) return;
              Form::template repeat<pairs>([&](int j) PAPILIO_INLINE {
                kernel::matrix_multiply_add<own / 2 != 0, own % 2 != 0>(
                    group, weights.words, window[k + j][h].words, sums[j][e + h]);
              });
            });
          });
        });
      }
    }
  }

  /// The thread's first cell is `top` rows and `left` cells into the tile.
  template <class Group>
  PAPILIO_KERNEL void write(const Group& group, Type type, char* result, Place place, int top, int left,
                            const Sums& sums) const {
    const int pixel = int(channels.length);
    const int height = int(math::min<i64>(4 * pairs, rows.length - place.top)) - top;
    char* cells[2];
    int heights[2];
    math::static_for<2>([&](int half) PAPILIO_INLINE {
      const int cell = left + 32 * half;
      const i64 x = place.left + cell / pixel;
      cells[half] = result + (place.top + top) * rows.result_stride + x * columns.result_stride +
                    cell % pixel * channels.result_stride;
      heights[half] = cell < step * pixel && x < columns.length ? height : 0;
    });
    constexpr int sum_bits = 8 * sizeof(Sum) - 1;
    const int bits = math::min(math::value_bits(type), sum_bits);
    const Sum high = Sum(~u64{0} >> (64 - bits));
    const Sum low = math::is_signed(type) ? ~high : 0;
    u32 saturated = 0;
    Form::branch(misfits == nullptr && math::min(heights[0], heights[1]) >= 4 * pairs - 2,
                 [&](bool is_plain) PAPILIO_INLINE {
                   Form::template repeat<4 * pairs>([&](int number) PAPILIO_INLINE {
                     const int j = number / 4;
                     const int i = number % 4;
                     Sum sum = sums[j][0][i];
                     if constexpr (max_planes > 1)
                       sum += i64{sums[j][1][i]} * 256 + i64{sums[j][2][i]} * 65536;
                     char* const cell = cells[i % 2];
                     cells[i % 2] += (i < 2 ? 1 : 3) * rows.result_stride;
                     if (!is_plain && 4 * j + i / 2 >= heights[i % 2]) return;
                     if (!math::is_integer(type)) return math::write_real(cell, type, double(sum));
                     const Sum inside = is_plain ? sum : math::min(math::max(sum, low), high);
                     saturated += u32{inside != sum};
                     write_integer(cell, type, inside);
                   });
                 });
    if (misfits != nullptr) misfits->add(group, saturated, false);
  }
};

}  // namespace papilio::gpu
