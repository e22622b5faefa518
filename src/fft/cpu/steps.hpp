// The steps of one pass of a Fourier transform, with their twiddles.
#pragma once

#include <vector>

#include "fft/cpu/routines.hpp"
#include "fft/recipe.hpp"
#include "ring/roots.hpp"
#include "runtime/machine.hpp"

namespace papilio::cpu {

/// What all parts of a stage share.
struct FftContext {
  const FftRoutines& routines;
  const Machine& machine;
  RingId ring;
  bool inverse;
  /// The arrays are far out of cache.
  bool fetches_ahead = false;

  [[nodiscard]] i64 point_bytes() const { return point_bytes_of(ring); }
  /// Sets one lane of a table of packets.
  void set_lane(recipe::ComplexTable& table, i64 packet, int lane, recipe::Precise value) const {
    table.set_parts(2 * packet * routines.lanes + lane, (2 * packet + 1) * routines.lanes + lane, value);
  }
  [[nodiscard]] int point_of(int lane) const {
    return point_of_lane(lane, routines.lanes, static_cast<int>(point_bytes() / 2));
  }
};

class Steps {
 public:
  enum class Use {
    line,
    columns,
    /// `begin` does the last step too, and leaves the result in the tile.
    kept_columns,
  };

  Steps(const FftContext& context, const recipe::FftPass& pass, Use use, double scale);

  /// Reads rows that lie `stride` apart.
  void begin(const void* from, i64 stride, const Tile& tile) const;
  void finish(const Tile& tile, const Matrix& to) const { finish_(last_, tile, to); }
  /// The same for columns, with the stores that suit them.
  void finish(const Tile& tile, void* to, i64 stride) const {
    finish(tile, matrix(to, stride, tile.width, length_));
  }
  /// For writing `width` points of some of its rows.
  [[nodiscard]] Matrix matrix(void* data, i64 stride, i64 width, i64 rows) const;

  /// A tile holds `width` columns. The last one also takes any that would not fill a packet.
  [[nodiscard]] i64 tiles(i64 columns) const {
    return columns < width_ + lanes_ ? 1 : divide_up(columns - lanes_ + 1, width_);
  }
  [[nodiscard]] i64 first_column(i64 tile) const { return tile * width_; }
  [[nodiscard]] Tile tile(std::byte* data, i64 index, i64 columns) const {
    const i64 left = columns - index * width_;
    return {data, left < width_ + lanes_ ? left : width_, pitch_, prefetches_};
  }
  /// Enough for any tile of so many columns, as packets or as mixed points.
  [[nodiscard]] i64 tile_bytes(i64 columns) const;

  [[nodiscard]] i64 length() const { return length_; }
  [[nodiscard]] i64 width() const { return width_; }
  /// A rough time for one tile.
  [[nodiscard]] double nanoseconds() const;
  [[nodiscard]] i64 table_bytes() const;

 private:
  struct Level {
    FftRoutines::Combine combine;
    Combination step;
    /// In one column.
    i64 blocks;
    i64 block_bytes;
  };

  Radix radix_of(const FftContext& context, int size);
  Combination combination(const FftContext& context, int radix, i64 span, bool line, double scale);
  void combine(std::size_t levels, std::byte* data, i64 blocks) const;

  i64 length_;
  i64 width_;
  int lanes_;
  bool inverse_;
  bool prefetches_;
  i64 packet_bytes_;
  i64 pitch_;
  /// Blocks of at most this size go through their levels one level at a time.
  i64 resident_bytes_;

  std::vector<recipe::ComplexTable> tables_;
  std::vector<math::i32> order_;
  FftRoutines::Begin begin_;
  Radix leaf_{};
  std::vector<Level> levels_;
  FftRoutines::Finish finish_ = nullptr;
  Combination last_{};
};

}  // namespace papilio::cpu
