// Copies, products and statistics of rows, in one instruction set.
#include "mpi/cpu/routines.hpp"

#include "network/cpu/complex_format_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

/// A short row ends before the hardware prefetcher has noticed it, so the rows this many bytes ahead are
/// prefetched.
constexpr i64 fetched_row_bytes = 2048;

/// Whether a packet is a vector register, and not a plain array.
template <class Lane>
concept InRegister = requires { Lane::end_streams(); };

template <class Lane = Native<math::u32>>
PAPILIO_KERNEL void copy_line(const char* from, char* to, bool streams) {
  math::static_for<line_bytes / sizeof(Lane)>([&](int index) PAPILIO_INLINE {
    const auto lane =
        kernel::load_unaligned<Lane>(reinterpret_cast<const math::u32*>(from) + index * Lane::size);
    auto* const at = reinterpret_cast<math::u32*>(to) + index * Lane::size;
    if constexpr (InRegister<Lane>) {
      if (streams) return lane.stream(at);
    }
    kernel::store_unaligned(at, lane);
  });
}

void copy_row_pairs(const RowPairs& given, bool streams) {
  const auto [from, from_stride, to, to_stride, rows, bytes] = given;
  const i64 ahead = (fetched_row_bytes + bytes - 1) / bytes;
  const i64 fetched = math::min(bytes, fetched_row_bytes);
  for (i64 row = 0; row < rows; ++row) {
    const char* const source = from + row * from_stride;
    char* const sink = to + row * to_stride;
    // Only the lines that a row fills are streamed. Its two ends must be read first.
    const i64 head = streams ? math::min(-reinterpret_cast<i64>(sink) & (line_bytes - 1), bytes) : 0;
    const i64 end = head + ((bytes - head) & -line_bytes);
    if (row + ahead < rows) {
      for (i64 at = 0; at < fetched; at += line_bytes) {
        __builtin_prefetch(source + ahead * from_stride + at);
        if (!streams) __builtin_prefetch(sink + ahead * to_stride + at, 1);
      }
      __builtin_prefetch(source + ahead * from_stride + fetched - 1);
      const auto next = reinterpret_cast<i64>(sink + ahead * to_stride);
      if (next % line_bytes != 0) __builtin_prefetch(sink + ahead * to_stride, 1);
      if ((next + bytes) % line_bytes != 0) __builtin_prefetch(sink + ahead * to_stride + bytes - 1, 1);
    }
    if (head > 0) __builtin_memcpy(sink, source, head);
    for (i64 at = head; at < end; at += line_bytes) copy_line(source + at, sink + at, streams);
    if (end < bytes) __builtin_memcpy(sink + end, source + end, bytes - end);
  }
}

template <class Lane = Native<math::u32>>
void end_row_streams() {
  if constexpr (InRegister<Lane>) Lane::end_streams();
}

/// Does the points from `first` on that fill packets, and returns the first that is left.
template <class Lane, class Real>
PAPILIO_KERNEL i64 multiply_points(const Real* factors, Real* points, i64 first, i64 count, bool broadcasts) {
  using Format = ComplexFormat<Lane>;
  const auto common = Format::splat({factors[0], factors[1]});
  for (; first + Format::lanes <= count; first += Format::lanes) {
    const auto x = Format::load_mixed(points + 2 * first);
    const auto w = broadcasts ? common : Format::load_mixed(factors + 2 * first);
    Format::store_mixed(points + 2 * first, {x.re * w.re - x.im * w.im, x.re * w.im + x.im * w.re});
  }
  return first;
}

template <class Real>
void multiply_row_pairs(const RowPairs& given, bool broadcasts) {
  const RowPairs rows = given;
  for (i64 row = 0; row < rows.rows; ++row) {
    const auto* const factors = reinterpret_cast<const Real*>(rows.from + row * rows.from_stride);
    auto* const points = reinterpret_cast<Real*>(rows.to + row * rows.to_stride);
    i64 done = 0;
    if constexpr (InRegister<Native<Real>>)
      done = multiply_points<Native<Real>>(factors, points, 0, rows.length, broadcasts);
    multiply_points<Real>(factors, points, done, rows.length, broadcasts);
  }
}

template <class Real, int Parts>
math::Magnitudes magnitudes_in_rows(const RowPairs& rows, double cap) {
  using Lane = Native<double>;
  const auto splat = [](double x) PAPILIO_INLINE { return math::splat<Lane>(x); };
  math::Magnitudes found;
  Lane largest = splat(found.largest);
  Lane smallest = splat(found.smallest);
  Lane sum = splat(0);
  for (i64 row = 0; row < rows.rows; ++row) {
    const auto* const cells = reinterpret_cast<const Real*>(rows.from + row * rows.from_stride);
    i64 cell = 0;
    for (; cell + Lane::size <= rows.length; cell += Lane::size) {
      const auto part = [&](int index) PAPILIO_INLINE {
        return Lane::generate([&](int lane) PAPILIO_INLINE { return cells[Parts * (cell + lane) + index]; });
      };
      const Lane re = kernel::abs(part(0));
      const Lane im = kernel::abs(part(Parts - 1));
      const auto larger = [](Lane a, Lane b) PAPILIO_INLINE { return kernel::blend(a < b, b, a); };
      const auto smaller = [](Lane a, Lane b) PAPILIO_INLINE { return kernel::blend(a < b, a, b); };
      const Lane size = Parts == 1 ? re : larger(re, im);
      largest = larger(largest, size);
      smallest = smaller(size, smallest);
      sum = sum + (smaller(size, splat(cap)) + (Parts == 1 ? re - re : (re - re) + (im - im)));
    }
    for (; cell < rows.length; ++cell) {
      found = math::join(
          found, math::magnitudes_of({cells[Parts * cell], Parts == 1 ? 0 : cells[2 * cell + 1]}, cap));
    }
  }
  for (int lane = 0; lane < Lane::size; ++lane)
    found = math::join(found, {largest.lane(lane), smallest.lane(lane), sum.lane(lane)});
  return found;
}

template <class Real>
RowRoutines::OfReal row_routines_of() {
  return {multiply_row_pairs<Real>, [](const RowPairs& rows, int parts, double cap) {
            return parts == 1 ? magnitudes_in_rows<Real, 1>(rows, cap)
                              : magnitudes_in_rows<Real, 2>(rows, cap);
          }};
}

}  // namespace

RowRoutines row_routines() {
  return {copy_row_pairs, end_row_streams<>, row_routines_of<float>(), row_routines_of<double>()};
}

}  // namespace papilio::cpu::PAPILIO_TARGET
