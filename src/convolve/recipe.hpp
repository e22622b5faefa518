// A convolution's plan as plain, printable data.
#pragma once

#include <memory>
#include <ostream>
#include <span>
#include <vector>

#include "convolve/exact/prime_list.hpp"
#include "convolve/exact/strategy.hpp"
#include "papilio/convolve.hpp"

namespace papilio::recipe {

inline std::span<math::Axis> axes_of(math::Convolution& job) { return std::span(job.axes).first(job.rank); }
inline std::span<const math::Axis> axes_of(const math::Convolution& job) {
  return std::span(job.axes).first(job.rank);
}
i64 cells_of(const math::Convolution& job);
/// The cells of one filter.
double taps_of(const math::Convolution& job);
/// The most terms that a cell has.
double terms_of(const math::Convolution& job);

/// Tiles, and what is done in one. The axes that a tile spans come last. In a transform, the last of all may
/// be a batch, whose items lie side by side and do not mix.
struct Tiling {
  std::vector<math::Cut> cuts{};
  /// For direct sums, only its ring is set, to tell the precision.
  Network network{};
  /// A real tile is held as a complex one of half the size: along its first axis, the first half is the real
  /// part and the second half the imaginary part. Products modulo X^n - i are then real ones modulo
  /// X^2n + 1, which serves overlap-save as well as X^2n - 1 does, and needs no step to untangle.
  bool right_angle = false;

  /// The filters of a batch, and the tiles of each.
  struct Count {
    i64 filters = 1;
    i64 tiles = 1;
    [[nodiscard]] i64 all() const { return filters * tiles; }
  };
  [[nodiscard]] Count count(const math::Convolution& job) const;
  [[nodiscard]] bool has_one_piece(const math::Convolution& job) const;
  /// The first axis that a tile spans.
  [[nodiscard]] int first_axis() const;
  [[nodiscard]] i64 cells() const;
  [[nodiscard]] Type real_type() const {
    return network.ring == rings::complex64 ? Type::float32 : Type::float64;
  }
  [[nodiscard]] i64 bytes() const { return network.points * point_bytes_of(network.ring); }
  /// What a transform leaves its results multiplied by.
  [[nodiscard]] double gain() const;

  /// On a CPU, the first of two passes works on strips that each lie together. The gaps between them keep a
  /// block's parts out of one set of the cache.
  [[nodiscard]] i64 strip_bytes() const;
  [[nodiscard]] i64 block_points() const { return network.stride_of(network.passes[0]); }
  /// Whether these points of a block lie beyond these extents, whatever the block.
  [[nodiscard]] bool is_beyond(std::span<const i64> extents, i64 point) const;
};

struct Convolution {
  enum class Method {
    /// Each cell by itself, from the arrays.
    cell_sums,
    /// Neighbouring cells together, from a copy of their part of the signal.
    tile_sums,
    /// For an exact job: tiles, each of which takes the way that suits its values.
    transform,
    /// After those: marks the cells that non-finite numbers reach.
    marks
  };
  /// It has the planned strides, and no data.
  math::Convolution job{};
  Method method = Method::cell_sums;
  Tiling tiling{};
  /// The spectra of all filters are made once, and kept in the plan.
  bool keeps_spectra = false;
  /// The workspace that one thread needs, or a GPU; and the most that there may be.
  i64 workspace_bytes = 0;
  i64 memory_limit = 0;

  /// On a CPU: one tile is transformed together with its filter, whose spectrum is never stored.
  bool pairs = false;
  /// On a GPU: how many filters, and how many tiles, go through their passes together.
  i64 filters_at_once = 1;
  i64 tiles_at_once = 1;

  /// For the cells that a transform leaves non-finite: see convolve/repair/rounds.hpp. A crew has a plane to
  /// work in, the planes of its sums, and some for spectra.
  struct Repair {
    /// The spectra that a thread may keep from tile to tile: of the values, and of two kinds of count.
    static constexpr i64 max_spectra = 3;
    Tiling tiling{};
    i64 spectra = 1;
    i64 tile_bytes = 0;
    /// On a GPU.
    i64 concurrent_tiles = 1;
  } repair{};

  /// For exact tiles, whose `tiling` is that of the transforms modulo primes.
  struct Exact {
    ConvolutionMethod asked = ConvolutionMethod::automatic;
    /// The memory is planned for this many primes, and no values of these types need more than the second.
    int primes = 0;
    int max_primes = 0;
    ExactPrimes* list = nullptr;
    /// The same cuts, in doubles.
    Tiling fourier{};
    math::exact::Policy policy{};
    /// The way that ordinary values of these types take.
    math::exact::Strategy usual = math::exact::Strategy::none;
    /// That is a transform in doubles, which gives whole sums whatever the values.
    bool is_settled = false;
  } exact{};

  /// For a job that clips: the recipe that gives the sums of one block of the result. The other members, but
  /// for the job and its memory, are copies of that one's.
  std::shared_ptr<const Convolution> block_sums{};
  /// In that recipe: the memory of the block, which `memory_limit` leaves out.
  i64 block_bytes = 0;

  /// An exact program keeps spectra only where it has no limit, and makes them as it needs them.
  [[nodiscard]] i64 kept_bytes() const {
    return keeps_spectra && !job.exact ? tiling.count(job).filters * tiling.bytes() : 0;
  }
};

/// On a GPU, a workspace starts with this many bytes of flags and of partial surveys.
inline constexpr i64 flag_bytes = 256;
inline constexpr i64 stats_bytes = 16 << 10;

/// The most terms of a piece of direct sums on a CPU, and the memory of a thread that does them.
inline constexpr i64 max_piece_taps = 256;
i64 sum_memory(const Convolution& convolution);
/// What direct sums in tiles multiply their weights by, and divide their sums by: see math::product_lift.
double weight_lift(const Convolution& convolution);

/// On a CPU: the room in which a thread notes what its spectra are of.
inline constexpr i64 label_bytes = 256;
/// On a CPU: the memory in which a thread, or a team, transforms one tile; and that of each thread beside it.
i64 tile_memory(const Tiling& tiling);
i64 block_memory(const Tiling& tiling);
/// That of a filter's spectrum, or of the strips that a paired filter has.
i64 filter_memory(const Convolution& convolution);

std::ostream& operator<<(std::ostream& stream, const Convolution& convolution);

}  // namespace papilio::recipe
