// Slides the rows of one tile through its buffers, and writes its cells.
#include "convolve/sliding/cpu/tile.hpp"

#include <cstring>
#include <numeric>

#include "base/bytes.hpp"
#include "convolve/direct/cell_sum.hpp"
#include "convolve/sliding/rounding.hpp"

namespace papilio::cpu {

using recipe::band_rows;

SlidingTile::SlidingTile(const Sliding& sliding, i64 number, std::byte* memory)
    : sliding_(sliding),
      job_(sliding.job),
      frame_(sliding.recipe.frame),
      buffers_(sliding.buffers),
      memory_(memory),
      signal_(job_.signal.data),
      filter_(job_.filter.data) {
  char* result = job_.result.data;
  for (int place = frame_.channels(); place >= 0; --place) {
    const math::Axis& along = axis(place);
    const i64 step = sliding.recipe.steps[place];
    at_[place] = 0;
    if (step < along.length) {
      const i64 tiles = divide_up(along.length, step);
      at_[place] = number % tiles * step;
      number /= tiles;
    }
    counts_[place] = std::min(step, along.length - at_[place]);
    result += at_[place] * along.result_stride;
    if (place < frame_.first_convolved || place == frame_.channels())
      signal_ += (along.start + at_[place]) * along.signal_stride;
    if (along.is_per_item()) filter_ += at_[place] * along.filter_stride;
  }
  const i64 pixel = counts_[frame_.channels()];
  width_ = counts_[frame_.columns()] * pixel;
  writing_ = {result,
              axis(frame_.rows()).result_stride,
              axis(frame_.columns()).result_stride,
              axis(frame_.channels()).result_stride,
              pixel,
              frame_.has_dense_lines(job_, &math::Axis::result_stride, job_.result.type),
              1,
              job_.rounding,
              sliding.lanes.may_saturate,
              false};
}

const char* SlidingTile::moved(const char* source, int place, i64 index) const {
  const math::Axis& along = axis(place);
  const i64 cell =
      math::extend(job_.boundary, along.start + at_[place] - (along.filter - 1) + index, along.signal);
  return cell < 0 || source == nullptr ? nullptr : source + cell * along.signal_stride;
}

void SlidingTile::find_places() {
  const math::Axis& columns = axis(frame_.columns());
  const i64 channel_stride = axis(frame_.channels()).signal_stride;
  const i64 pixel = counts_[frame_.channels()];
  const i64 first = columns.start + at_[frame_.columns()] - (columns.filter - 1);
  const i64 count = counts_[frame_.columns()] + columns.filter - 1;
  const bool is_dense = frame_.has_dense_lines(job_, &math::Axis::signal_stride, job_.signal.type);
  const i64 begin = is_dense ? std::clamp<i64>(-first, 0, count) : 0;
  const i64 end = is_dense ? std::clamp(columns.signal - first, begin, count) : 0;
  auto* const places = reinterpret_cast<i64*>(memory_ + buffers_.places);
  for (const auto& [from, to] : {std::pair<i64, i64>{0, begin}, {end, count}}) {
    for (i64 x = from; x < to; ++x) {
      const i64 cell = math::extend(job_.boundary, first + x, columns.signal);
      for (i64 channel = 0; channel < pixel; ++channel)
        places[x * pixel + channel] =
            cell < 0 ? Reading::outside : cell * columns.signal_stride + channel * channel_stride;
    }
  }
  reading_ = {nullptr,      places, begin * pixel, end * pixel, (first + begin) * columns.signal_stride,
              job_.fill.re, 1};
}

void SlidingTile::find_planes(int place, const char* source, const char**& next) const {
  if (place == buffers_.first) {
    *next++ = source;
    return;
  }
  for (i64 tap = 0; tap < axis(place).filter + counts_[place] - 1; ++tap)
    find_planes(place + 1, moved(source, place, tap), next);
}

SlidingTile SlidingTile::part(int place, i64 begin, i64 end) const {
  SlidingTile made = *this;
  made.at_[place] += begin;
  made.counts_[place] = end - begin;
  made.width_ = made.counts_[frame_.columns()] * counts_[frame_.channels()];
  made.writing_.first += begin * axis(place).result_stride;
  return made;
}

std::pair<i64, i64> SlidingTile::interior(int place) const {
  const math::Axis& along = axis(place);
  const i64 first = along.start + at_[place];
  const i64 begin = std::clamp<i64>(along.filter - 1 - first, 0, counts_[place]);
  return {begin, std::clamp(along.signal - first, begin, counts_[place])};
}

bool SlidingTile::stores_sums() const {
  const recipe::Lanes& lanes = sliding_.lanes;
  const bool is_alike =
      math::is_integer(lanes.type)
          ? math::is_integer(job_.result.type) && size_of(job_.result.type) == 2 && lanes.scale == 1 &&
                !lanes.may_saturate
          : lanes.type == job_.result.type && (lanes.type == Type::float64 || !lanes.scales_in_doubles);
  return is_alike && writing_.is_dense && width_ * bytes_of(lanes.type) >= sliding_.vector_bytes;
}

Band::Across SlidingTile::across(const TapGroups& taps, std::byte* between) const {
  if (second_ == nullptr) return {};
  return {&taps, (axis(frame_.columns()).filter - 1) * counts_[frame_.channels()], between,
          buffers_.levels[frame_.rows()].slab_bytes};
}

std::optional<Misfits> SlidingTile::sum(const TapLists& taps) {
  // Narrower tiles lose more at their edges than a copy takes.
  constexpr i64 min_line_bytes = 2048;
  constexpr int max_zeros = 4;
  const int rows = frame_.rows();
  const int columns = frame_.columns();
  taps_ = &taps;
  if (taps[rows] != nullptr && taps[columns] != nullptr && !taps[columns]->is_in_groups())
    second_ = taps[columns];
  const Type type = sliding_.lanes.type;
  if (width_ * bytes_of(type) < min_line_bytes || type != job_.signal.type || math::is_integer(type) ||
      frame_.first_convolved < rows || taps[rows] == nullptr || taps[rows]->zeros() > max_zeros ||
      (sliding_.recipe.factors && axis(columns).filter > 1 && second_ == nullptr) || !stores_sums() ||
      !frame_.has_dense_lines(job_, &math::Axis::signal_stride, type) ||
      sliding_.lanes.max_value < math::product_lift(type))
    return sum_in_buffers();

  const auto [top, bottom] = interior(rows);
  auto [left, right] = interior(columns);
  // Each edge has a vector of cells, and the stores between them are aligned.
  const i64 vector = sliding_.vector_bytes / bytes_of(type);
  const auto is_aligned = [&](i64 column) {
    return reinterpret_cast<u64>(writing_.first + column * writing_.pixel_stride) % sliding_.vector_bytes ==
           0;
  };
  if (left > 0 && second_ != nullptr) left += vector;
  for (const i64 end = left > 0 ? left + vector : 0; left < end && !is_aligned(left);) ++left;
  if (right < counts_[columns]) right -= (right - left) % vector;
  if (bottom - top < band_rows || 2 * (right - left) < counts_[columns]) return sum_in_buffers();
  const SlidingTile middle = part(rows, top, bottom);
  const bool is_done = middle.part(columns, left, right).sum_in_signal();
  for (SlidingTile rest :
       {middle.part(columns, is_done ? right : left, counts_[columns]), middle.part(columns, 0, left),
        part(rows, 0, top), part(rows, bottom, counts_[rows])}) {
    if (rest.width_ > 0 && rest.counts_[rows] > 0) static_cast<void>(rest.sum_in_buffers());
  }
  return Misfits{};
}

bool SlidingTile::sum_in_signal() {
  const recipe::Lanes& lanes = sliding_.lanes;
  const int place = frame_.rows();
  const math::Axis& rows = axis(place);
  const double lift = math::product_lift(lanes.type);
  std::byte* const buffer = memory_ + buffers_.levels[place].offset;
  find_places();
  const TapGroups second = second_ != nullptr ? second_->groups(true) : TapGroups{};
  std::array<i64, recipe::max_sliding_taps> offsets;
  const TapGroups first = (*taps_)[place]->lifted(rows.signal_stride, offsets);
  Band::Across between = across(second, buffer);
  if (second_ != nullptr && reading_.dense >= sliding_.vector_bytes)
    between.lead = static_cast<i64>(reinterpret_cast<u64>(moved(signal_, place, 0) + reading_.dense) %
                                    sliding_.vector_bytes) /
                   bytes_of(lanes.type);
  bool are_finite = true;
  for (i64 done = 0; done < counts_[place]; done += band_rows) {
    const i64 row = std::min(done, counts_[place] - band_rows);
    const Band band{reinterpret_cast<const std::byte*>(moved(signal_, place, row) + reading_.dense) -
                        between.lead * bytes_of(lanes.type),
                    rows.signal_stride,
                    reinterpret_cast<std::byte*>(writing_.first + row * rows.result_stride),
                    rows.result_stride,
                    width_,
                    lanes.scale / lift,
                    signal_ahead(signal_, row + band_rows),
                    between};
    are_finite &= sliding_.routines.sum_band(band, first);
  }
  // The signal may hold NaNs or infinities of its own.
  for (i64 row = 0; row < counts_[place] + rows.filter - 1 && !are_finite; ++row) {
    const char* const cells = moved(signal_, place, row);
    Reading one = reading_;
    one.rows = &cells;
    sliding_.read(one, {buffer, 0, 1, reading_.end}, seen_);
  }
  return seen_.peak * lift < lanes.max_value;
}

std::optional<Misfits> SlidingTile::sum_in_buffers() {
  const recipe::Lanes& lanes = sliding_.lanes;
  find_places();
  auto** planes = reinterpret_cast<const char**>(memory_ + buffers_.sources);
  find_planes(frame_.first_convolved, signal_, planes);
  const bool is_noted = !math::is_integer(job_.signal.type) || size_of(job_.signal.type) > 2;
  seen_.has_nonfinite = !math::is_finite(job_.fill.re);
  seen_.peak = std::max(seen_.has_nonfinite ? 0 : std::abs(job_.fill.re),
                        is_noted ? 0 : recipe::interval_of(job_.signal.type).peak());

  // Cells that a lift or a partial sum may have made overflow are done again with a smaller factor. An
  // integer result shows no underflow, so it needs no lift, and all its cells may be done again.
  const bool lifts = !lanes.are_whole && !math::is_integer(job_.result.type);
  for (const double factor : {math::product_lift(lanes.type), 1.0, math::overflow_drop}) {
    if (factor > 1 && !lifts) continue;
    reading_.factor = factor;
    writing_.scale = lanes.scale / factor;
    misfits_ = {};
    sweep(buffers_.first, signal_, nullptr);
    if (seen_.peak * factor < lanes.max_value) return misfits_;
    if (job_.exact) return std::nullopt;
    writing_.repairs = true;
  }
  return misfits_;
}

void SlidingTile::sweep(int place, const char* source, std::byte* slabs) {
  const recipe::SlidingBuffers::Level& level = buffers_.levels[place];
  const i64 kept = axis(place).filter - 1;
  // Only the one axis outside the images of a volume has several results in a tile.
  const bool is_volume = place == buffers_.first && place == frame_.first_convolved + 1;
  const i64 depth = is_volume ? counts_[place - 1] : 1;
  const i64 planes = is_volume                ? axis(place - 1).filter + depth - 1
                     : place == frame_.rows() ? buffers_.planes
                                              : 1;
  const auto* const sources = reinterpret_cast<const char* const*>(memory_ + buffers_.sources);
  std::byte* const buffer = memory_ + level.offset;
  const i64 line = width_ + (axis(frame_.columns()).filter - 1) * counts_[frame_.channels()];
  const i64 used_bytes = place == frame_.rows() ? line * bytes_of(sliding_.lanes.type) : level.slab_bytes;
  for (i64 done = 0, top = 0; done < counts_[place]; done += level.batch, top += level.batch) {
    const i64 count = std::min(level.batch, counts_[place] - done);
    const i64 held = done > 0 ? kept : 0;
    if (top + kept + level.batch > level.capacity) {
      for (std::byte* plane = buffer; plane < buffer + planes * buffers_.plane_bytes;
           plane += buffers_.plane_bytes) {
        for (i64 slab = 0; slab < held; ++slab)
          std::memcpy(plane + slab * level.slab_bytes, plane + (top + slab) * level.slab_bytes, used_bytes);
      }
      top = 0;
    }
    std::byte* const cells = buffer + top * level.slab_bytes;
    if (place < frame_.rows()) {
      for (i64 slab = held; slab < kept + count; ++slab)
        sweep(place + 1, moved(source, place, done + slab), cells + slab * level.slab_bytes);
    } else {
      for (i64 plane = 0; plane < planes; ++plane) {
        if (!sliding_.recipe.factors) source = sources[plane];
        read_rows(source, done + held, kept + count - held,
                  cells + plane * buffers_.plane_bytes + held * level.slab_bytes);
      }
    }
    for (i64 plane = 0; plane < depth; ++plane) {
      char* const result = writing_.first + done * axis(place).result_stride +
                           (is_volume ? plane * axis(place - 1).result_stride : 0);
      const char* const ahead = is_volume ? sources[planes - depth + plane] : source;
      sum_slabs(place, {ahead, cells + plane * buffers_.plane_bytes, done, count}, slabs, result);
    }
  }
}

void SlidingTile::read_rows(const char* source, i64 first, i64 count, std::byte* to) {
  const i64 pitch = buffers_.levels[frame_.rows()].slab_bytes;
  const i64 pixel = counts_[frame_.channels()];
  const i64 taps = axis(frame_.columns()).filter;
  const i64 together = reading_.begin == reading_.end ? recipe::transposed_rows : band_rows;
  std::array<const char*, recipe::transposed_rows> rows;
  reading_.rows = rows.data();
  for (i64 done = 0; done < count; done += together) {
    const i64 some = std::min(together, count - done);
    for (i64 row = 0; row < some; ++row) rows[row] = moved(source, frame_.rows(), first + done + row);
    sliding_.read(reading_, {to + done * pitch, pitch, some, width_ + (taps - 1) * pixel}, seen_);
    if (second_ != nullptr) continue;
    if (const Taps* const along = (*taps_)[frame_.columns()]) {
      sliding_.routines.sum_lines({to + done * pitch, pitch, some, width_},
                                  along->groups(seen_.has_nonfinite));
    } else if (recipe::is_box(sliding_.recipe, frame_.columns())) {
      // A box takes several passes, over so few rows that they stay in the first cache.
      constexpr i64 box_bytes = 8192;
      const i64 rows_at_once = std::clamp<i64>(box_bytes / pitch, 1, band_rows);
      for (i64 row = 0; row < some; row += rows_at_once) {
        sliding_.routines.box_lines(
            {to + (done + row) * pitch, pitch, std::min(rows_at_once, some - row), width_}, taps, pixel,
            memory_ + buffers_.scratch);
      }
    }
  }
  reading_.rows = nullptr;
}

RowsAhead SlidingTile::signal_ahead(const char* source, i64 first) const {
  const math::Axis& rows = axis(frame_.rows());
  const i64 row = rows.start + at_[frame_.rows()] + first;
  if (!sliding_.prefetches || source == nullptr || reading_.begin == reading_.end || row < 0 ||
      row + band_rows > rows.signal)
    return {};
  return {source + row * rows.signal_stride + reading_.dense, rows.signal_stride,
          (reading_.end - reading_.begin) * bytes_of(job_.signal.type)};
}

void SlidingTile::sum_slabs(int place, const Batch& batch, std::byte* slabs, char* result) {
  const auto [source, cells, first, count] = batch;
  const recipe::Lanes& lanes = sliding_.lanes;
  const i64 pitch = buffers_.levels[place].slab_bytes;
  const i64 lane_bytes = bytes_of(lanes.type);
  const i64 vector = sliding_.vector_bytes / lane_bytes;
  const bool has_rows = place == frame_.rows();
  const i64 width = has_rows ? round_up(width_, vector)
                             : counts_[place + 1] * buffers_.levels[place + 1].slab_bytes / lane_bytes;
  const i64 stride = axis(place).result_stride;
  const Taps* const taps = (*taps_)[place];
  if (taps == nullptr) {
    if (recipe::is_box(sliding_.recipe, place))
      sliding_.routines.box_rows({cells, pitch, count, width}, axis(place).filter);
    if (slabs == nullptr) return write_slabs(place, cells, result, count);
    std::memcpy(slabs + first * pitch, cells, count * pitch);
    return;
  }
  const bool is_direct = slabs == nullptr && has_rows && !writing_.repairs && stores_sums();
  const TapGroups second = second_ != nullptr ? second_->groups(seen_.has_nonfinite) : TapGroups{};
  for (i64 done = 0; done < count; done += band_rows) {
    const i64 some = std::min<i64>(band_rows, count - done);
    std::byte* const own = cells + done * pitch;
    char* const to = result + done * stride;
    Band band{own, pitch, slabs != nullptr ? slabs + (first + done) * pitch : own, pitch, width, 1, {}};
    const bool stores = is_direct && some == band_rows;
    if (stores) band = {own, pitch, reinterpret_cast<std::byte*>(to), stride, width_, writing_.scale, {}};
    if (has_rows) band.ahead = signal_ahead(source, first + done + buffers_.levels[place].batch);
    if (has_rows) band.across = across(second, own);
    sliding_.routines.sum_band(band, taps->groups(seen_.has_nonfinite));
    if (slabs == nullptr && !stores) write_slabs(place, own, to, some);
  }
}

void SlidingTile::write_slabs(int place, std::byte* cells, char* to, i64 count) {
  const i64 pitch = buffers_.levels[place].slab_bytes;
  if (place == frame_.rows()) {
    Writing rows = writing_;
    rows.first = to;
    return sliding_.write({cells, pitch, count, width_}, rows, misfits_);
  }
  for (i64 slab = 0; slab < count; ++slab)
    write_slabs(place + 1, cells + slab * pitch, to + slab * axis(place).result_stride, counts_[place + 1]);
}

Misfits SlidingTile::sum_cells(const Progress& progress) const {
  Misfits misfits;
  const i64 cells =
      std::accumulate(counts_.begin(), counts_.begin() + frame_.columns(), width_, std::multiplies());
  for (i64 number = 0; number < cells; ++number) {
    if (number % width_ == 0) progress.report(0, 1);
    math::Index at;
    i64 rest = number;
    for (int place = frame_.channels(); place >= 0; rest /= counts_[place--]) {
      if (frame_.order[place] >= 0) at.on[frame_.order[place]] = at_[place] + rest % counts_[place];
    }
    if (!job_.clips) {
      math::write_float_cell(job_, at);
      continue;
    }
    const math::Fit fit =
        math::write_rounded(job_, math::result_cell(job_, at), math::float_sum(job_, at).re);
    misfits.saturated += fit == math::Fit::saturated ? 1 : 0;
    misfits.has_nan = misfits.has_nan || fit == math::Fit::nan;
  }
  return misfits;
}

}  // namespace papilio::cpu
