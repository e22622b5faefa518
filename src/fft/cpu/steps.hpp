// The steps of one pass of a Fourier transform, with their twiddles.
#pragma once

#include <vector>

#include "fft/cpu/bundle_routines.hpp"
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
  /// The arrays are far out of cache, so the steps prefetch.
  bool fetches_ahead = false;
  /// Only the steps of a bundle need these.
  const BundleRoutines* bundles = nullptr;

  [[nodiscard]] i64 point_bytes() const { return point_bytes_of(ring); }
  /// Sets one lane of a table of packets.
  [[gnu::always_inline]] void set_lane(recipe::ComplexTable& table, i64 packet, int lane,
                                       recipe::Precise value) const {
    table.set_parts(2 * packet * routines.lanes + lane, (2 * packet + 1) * routines.lanes + lane, value);
  }
  [[nodiscard]] int point_of(int lane) const {
    return point_of_lane(lane, routines.lanes, static_cast<int>(point_bytes() / 2));
  }
};

const FftChoices& fft_choices(Isa isa, RingId ring);
/// The routines on this many lanes. A short transform may take the narrower vectors of an earlier instruction
/// set.
const FftRoutines& routines_on(Isa widest, RingId ring, int lanes);

/// A mixed-radix DIT transform of one length. `begin` reads the input into a tile and does all steps but the
/// last. `finish` does the last, and writes the output.
class Steps {
 public:
  enum class Use {
    /// Lanes hold neighbouring points of one line.
    line,
    /// Lanes hold neighbouring columns of a matrix.
    columns,
    /// As `columns`, but `begin` does the last step too, and leaves the result in the tile.
    kept_columns,
    /// All steps work in place on the tile of a bundle: on packets, or on the slots of an odd real transform.
    bundle,
    real_bundle,
  };

  Steps(const FftContext& context, const recipe::FftPass& pass, Use use, double scale);

  /// The rows of the input lie `stride` points apart.
  void begin(const void* from, i64 stride, const Tile& tile) const;
  void finish(const Tile& tile, const Matrix& to) const { finish_(last_, tile, to); }
  /// Finishes a tile of columns, with the kind of store that suits the output.
  void finish(const Tile& tile, void* to, i64 stride) const {
    finish(tile, matrix(to, stride, tile.width, length_));
  }
  /// Transforms a bundle, whose input j is in the packet or slot `place_of(j)`.
  void run_in_place(std::byte* tile) const { combine(levels_.size(), tile, 1); }
  [[nodiscard]] i64 place_of(i64 j) const {
    return i64{order_[j % std::ssize(order_)]} * leaf_.size + j / std::ssize(order_);
  }
  /// Describes a matrix of `rows` rows, with the kind of store that suits writing `width` points of each.
  [[nodiscard]] Matrix matrix(void* data, i64 stride, i64 width, i64 rows) const;

  /// How many tiles the columns make. Each holds `width`, and the last also takes a remainder of under
  /// `lanes`.
  [[nodiscard]] i64 tiles(i64 columns) const {
    return columns < width_ + lanes_ ? 1 : divide_up(columns - lanes_ + 1, width_);
  }
  [[nodiscard]] i64 first_column(i64 tile) const { return tile * width_; }
  [[nodiscard]] Tile tile(std::byte* data, i64 index, i64 columns) const {
    const i64 left = columns - index * width_;
    return {data, left < width_ + lanes_ ? left : width_, pitch_, prefetches_};
  }
  /// The bytes for any one tile of a matrix with this many columns, as packets or as mixed points.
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
    /// How many transforms this step leaves in one column, and the bytes of each.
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
  /// Up to this many bytes fit L1, and go through their steps breadth first. More go depth first.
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
