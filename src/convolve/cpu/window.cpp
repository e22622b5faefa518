// Fills and drains tiles, row by row.
#include "convolve/cpu/window.hpp"

#include "base/bytes.hpp"
#include "convolve/exact/integers.hpp"

namespace papilio::cpu {

using math::Role;

TileFormat::TileFormat(const Processor& processor, RingId ring, Kind kind)
    : kind(kind),
      routines(ring == rings::complex64 ? PAPILIO_ROUTINES(processor.isa, row_routines<float>())
                                        : PAPILIO_ROUTINES(processor.isa, row_routines<double>())),
      type(ring == rings::complex64 ? Type::float32 : Type::float64),
      real_bytes(point_bytes_of(ring) / 2),
      lanes(processor.machine.vector_bytes / real_bytes) {}

Window::Window(const TileFormat& format, const math::Tile& tile, Role role, const WindowOptions& options)
    : format_(format),
      tile_(tile),
      operand_(math::operand_of(tile.job, role)),
      options_(options),
      data_(operand_.data) {
  for (int axis = 0; axis < tile.job.rank; ++axis) {
    const math::Side side = tile.side(role, axis);
    ends_[axis] = side.end;
    if (tile.cuts[axis].tile > 1) {
      spans_[rank_++] = {side, tile.cuts[axis].tile, axis};
    } else {
      is_there_ = move(data_, side, 0) && is_there_;
    }
  }
  if (format.kind == TileFormat::Kind::right_angle) half_cells_ = spans_[0].points /= 2;

  const math::Range range = math::range_of(operand_.type);
  const Type type = math::part_of(operand_.type);
  const double floor = role != Role::result || type == format.type ? range.min_normal : range.floor;
  for (int half = 0; half < 2; ++half) {
    parts_[half] = format.kind == TileFormat::Kind::complex ? half : options.part;
    stagings_[half] = {format.halves() * format.lanes,
                       parts_[half] == 1 && operand_.conjugated ? -options.factor : options.factor,
                       tile.job.flushes ? floor : 0, type == format.type ? math::infinity() : range.ceiling};
  }
  if (role == Role::result) {
    drain_ = format.routines.drain(type);
  } else {
    fill_ = format.routines.fill(type);
  }
}

i64 Window::bytes_to(i64 next) const {
  int axis = rank_ - 1;
  for (; axis > 0 && next >= spans_[axis].points; --axis) next /= spans_[axis].points;
  return next * spans_[axis].stride;
}

Prefetch Window::footprint() const {
  const bool is_dense = row().stride == bytes_of(operand_.type);
  if (rank_ > 2 || !is_dense || !is_there_ || data_ == nullptr) return {};
  const char* first = data_;
  std::array<i64, 2> counts{1, 1};
  for (int axis = 0; axis < rank_; ++axis) {
    const Span& span = spans_[axis];
    const i64 begin = std::max<i64>(span.corner + span.begin, 0);
    const i64 count = std::min(span.corner + span.end, span.extent) - begin;
    if (count <= 0) return {};
    first += begin * span.stride;
    counts[rank_ - 1 - axis] = count;
  }
  return {first, counts[0] * row().stride, counts[0] * row().stride, spans_[0].stride, counts[1] - 1};
}

void Window::fill(std::byte* data, i64 point, i64 count, i64 next) const {
  const i64 ahead = bytes_to(next);
  for_each_line(point, count, [&](const Line& line) {
    fill_line(line, ahead,
              data + (line.offset * format_.halves() + line.half * format_.lanes) * format_.real_bytes);
  });
}

void Window::fill_line(const Line& line, i64 ahead, std::byte* to) const {
  const Staging& staging = stagings_[line.half];
  const auto set = [&](i64 begin, i64 end, double value) {
    if (begin < end) format_.routines.set(begin, end, value, staging.pitch, to);
  };
  if (line.begin == line.end) return set(0, line.count, options_.absent);
  set(0, line.begin, options_.absent);
  set(line.end, line.count, options_.absent);

  const math::Convolution& job = tile_.job;
  const int part = parts_[line.half];
  for (i64 x = line.begin, end = x; x < line.end; x = end) {
    const auto [cell, step, count] =
        line.data == nullptr ? math::Stretch{-1, 0, line.end - x}
                             : math::stretch_from(job.boundary, line.corner + x, row().extent, line.end - x);
    end = x + count;
    if (options_.rests) {
      for (i64 i = 0; i < count; ++i) {
        reinterpret_cast<double*>(to)[x + i] =
            cell < 0 ? job.fill_rest
                     : math::exact::rest_of(math::exact::read_integer(
                           line.data + (cell + i * step) * row().stride, operand_.type));
      }
    } else if (cell < 0) {
      set(x, end, (part == 0 ? job.fill.re : job.fill.im) * staging.factor);
    } else if (part == 1 && !math::is_complex(operand_.type)) {
      set(x, end, 0 * staging.factor);
    } else {
      char* const first = line.data + cell * row().stride + i64{part} * math::part_bytes(operand_.type);
      fill_({first, step * row().stride, x, end, ahead}, staging, to);
    }
  }
}

const void* Window::view(std::byte* data, i64 point, i64 count, bool may_alias) const {
  const void* found = data;
  for_each_line(point, count, [&](const Line& line) {
    if (may_alias && operand_.type == format_.type && row().stride == format_.real_bytes &&
        !tile_.job.flushes && line.data != nullptr && line.end - line.begin == count && line.corner >= 0 &&
        line.corner + count <= row().extent) {
      found = line.data + line.corner * row().stride;
    } else {
      fill_line(line, 0, data);
    }
  });
  return found;
}

bool Window::drain(const std::byte* data, i64 point, i64 count, i64 next, Least* least) const {
  const i64 ahead = bytes_to(next);
  const int halves = format_.halves();
  bool finite = true;
  Least unwanted;
  if (least == nullptr) least = &unwanted;
  void* const lanes =
      format_.type == Type::float64 ? static_cast<void*>(least->doubles.data()) : least->floats.data();
  for_each_line(point, count, [&](const Line& line) {
    if (line.begin == line.end) return;
    char* const first = line.data + (line.corner + line.begin) * row().stride +
                        i64{parts_[line.half]} * math::part_bytes(operand_.type);
    finite =
        drain_({first, row().stride, line.begin, line.end, ahead}, stagings_[line.half],
               data + (line.offset * halves + (halves - 1 - line.half) * format_.lanes) * format_.real_bytes,
               lanes) &&
        finite;
  });
  return finite;
}

math::Index Window::index_of(i64 point, int half) const {
  math::Index at = tile_.at;
  for (int axis = rank_ - 1; axis >= 0; point /= spans_[axis--].points) {
    const Span& span = spans_[axis];
    at.on[span.axis] = span.corner + point % span.points + (axis == 0 ? half * half_cells_ : 0);
  }
  return at;
}

}  // namespace papilio::cpu
