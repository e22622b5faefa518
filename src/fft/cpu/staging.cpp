// Copies lines between arrays and buffers.
#include "fft/cpu/staging.hpp"

#include <cstdlib>
#include <cstring>

#include "base/bytes.hpp"
#include "base/element.hpp"
#include "base/walk.hpp"
#include "fft/cpu/steps.hpp"

namespace papilio::cpu {
namespace {

using math::is_complex;

/// Dense runs of this many points pay for a call of memcpy or memset.
constexpr i64 min_copied_points = 16;

bool is_single(Type type) { return type == Type::float32 || type == Type::complex64; }

/// Calls `visit(offset in from, offset in to)` for each element. The inner loop takes the axis whose strides
/// have the smaller sum.
template <class Visit>
void for_each_cell(const LineSet& from, const LineSet& to, i64 points, i64 lines, Visit visit) {
  WalkAxis inner{points, from.point_stride, to.point_stride};
  WalkAxis outer{lines, from.line_stride, to.line_stride};
  const auto reach = [](const WalkAxis& axis) {
    return std::abs(axis.from_stride) + std::abs(axis.to_stride);
  };
  if (points == 1 || (lines > 1 && reach(outer) < reach(inner))) std::swap(inner, outer);
  for (i64 i = 0; i < outer.extent; ++i) {
    for (i64 j = 0; j < inner.extent; ++j)
      visit(i * outer.from_stride + j * inner.from_stride, i * outer.to_stride + j * inner.to_stride);
  }
}

template <class Real>
void copy_as(const LineSet& from, const LineSet& to, i64 points, i64 lines) {
  const auto* const source = reinterpret_cast<const Real*>(from.data);
  auto* const sink = reinterpret_cast<Real*>(to.data);
  const auto copy_reals = [&](auto read) {
    if (!is_complex(to.type))
      return for_each_cell(from, to, points, lines, [=](i64 i, i64 j) { sink[j] = read(i); });
    for_each_cell(from, to, points, lines, [=](i64 i, i64 j) {
      sink[2 * j] = read(i);
      sink[2 * j + 1] = 0;
    });
  };
  if (is_complex(from.type) && is_complex(to.type)) {
    for_each_cell(from, to, points, lines,
                  [=](i64 i, i64 j) { __builtin_memcpy(sink + 2 * j, source + 2 * i, 2 * sizeof(Real)); });
  } else if (math::is_integer(from.type)) {
    // Integers give double precision.
    if constexpr (sizeof(Real) == sizeof(double)) {
      math::for_type<Type::uint64>(from.type, [&](auto type) {
        copy_reals([=](i64 i) { return math::read_as<Real>(source, Type{type.value}, i); });
      });
    }
  } else {
    copy_reals([=](i64 i) { return source[i]; });
  }
}

LineSet from_point(LineSet set, i64 point) {
  set.data += point * set.point_stride * bytes_of(set.type);
  return set;
}

}  // namespace

const FftRoutines* Stager::vectors_within(i64 lanes) const {
  for (int isa = static_cast<int>(widest_); isa >= 0; --isa) {
    const FftChoices& choices = fft_choices(Isa{isa}, ring_);
    for (const FftRoutines* const routines : {&choices.native, &choices.narrow}) {
      if (routines->lanes > 1 && routines->lanes <= lanes) return routines;
    }
  }
  return nullptr;
}

void Stager::copy(const LineSet& from, const LineSet& to, i64 points, i64 lines) const {
  if (const FftRoutines* const routines = vectors_within(std::min(points, lines));
      routines != nullptr && from.type == to.type) {
    const auto transpose = is_complex(to.type) ? routines->transpose : routines->transpose_reals;
    if (from.point_stride == 1 && to.line_stride == 1)
      return transpose({from.data, from.line_stride}, lines, points, {to.data, to.point_stride});
    if (from.line_stride == 1 && to.point_stride == 1)
      return transpose({from.data, from.point_stride}, points, lines, {to.data, to.line_stride});
  }
  if (from.type == to.type && from.point_stride == 1 && to.point_stride == 1 && points >= min_copied_points) {
    const i64 bytes = bytes_of(to.type);
    for (i64 line = 0; line < lines; ++line)
      std::memcpy(to.data + line * to.line_stride * bytes, from.data + line * from.line_stride * bytes,
                  points * bytes);
    return;
  }
  (is_single(to.type) ? copy_as<float> : copy_as<double>)(from, to, points, lines);
}

void Stager::fill(const recipe::FftStage& stage, const LineSet& from, const LineSet& buffer,
                  i64 lines) const {
  const i64 present = stage.source_points();
  copy(from, buffer, present, lines);
  const i64 zeros = stage.used_points() - present;
  if (zeros >= min_copied_points && buffer.point_stride == 1) {
    const i64 bytes = bytes_of(buffer.type);
    for (i64 line = 0; line < lines; ++line)
      std::memset(buffer.data + (line * buffer.line_stride + present) * bytes, 0, zeros * bytes);
  } else if (zeros > 0) {
    double zero[2] = {};
    copy({reinterpret_cast<std::byte*>(zero), buffer.type, 0, 0}, from_point(buffer, present), zeros, lines);
  }
}

}  // namespace papilio::cpu
