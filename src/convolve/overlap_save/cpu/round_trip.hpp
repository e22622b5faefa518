// Convolves one tile on a CPU: forward transform, product with a spectrum, and inverse transform. The tile is
// filled from its array during the first step, and drained to the result during the last.
//
// A tile that outgrows the cache is seen as a matrix, and takes two passes, as in Bailey's four-step FFT. The
// first does the outer steps on strips of columns, each of which is contiguous in memory. The second gathers
// a block, which is a row, does all the inner steps there and back, and returns it. Strips that hold only
// zeros are left out.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "convolve/overlap_save/cpu/routines.hpp"
#include "convolve/overlap_save/recipe.hpp"
#include "device/cpu/processor.hpp"
#include "network/cpu/sweep.hpp"

namespace papilio::cpu {

class RoundTrip {
 public:
  /// Moves points into or out of a tile, as Window::fill and Window::drain do.
  using Move = std::function<void(std::byte* data, i64 point, i64 count, i64 next)>;
  struct Source {
    Move fill;
    std::span<const i64> ends;
  };
  /// Sees the points of a signal just after they are filled, of a filter's spectrum, and of a result just
  /// before they are drained.
  class Observer {
   public:
    virtual void observe(math::Role role, std::byte* data, i64 point, i64 count, int worker) = 0;

   protected:
    ~Observer() = default;
  };
  /// The threads that share a tile, and their recipe::tile_memory. Each has its recipe::block_memory.
  struct TileWorkers {
    const Threads& threads;
    std::byte* tile;
    std::byte* blocks;
    Progress progress{};
    Observer* observer = nullptr;

    void show(math::Role role, std::byte* data, i64 point, i64 count, int worker) const {
      if (observer != nullptr) observer->observe(role, data, point, count, worker);
    }
  };

  /// For a tile of residues: its routines, and its prime with the root and with the inverse root.
  struct InField {
    const TileRoutines& routines;
    recipe::Prime forward;
    recipe::Prime inverse;
  };

  /// The tiling must outlive it. Without a field, the tile is complex.
  RoundTrip(const Processor& processor, const recipe::Tiling& tiling, const InField* field = nullptr);
  RoundTrip(const RoundTrip&) = delete;
  RoundTrip& operator=(const RoundTrip&) = delete;

  /// The observer sees a filter's spectrum, or a signal's cells.
  void find_spectrum(const TileWorkers& workers, const Source& source, std::byte* spectrum,
                     math::Role input = math::Role::filter) const;
  /// Takes such a spectrum, or a sum of their products, to its result. The tile must be complex, with one
  /// item.
  void invert(const TileWorkers& workers, const std::byte* spectrum, const Move& drain) const;
  /// The results come multiplied by the tiling's gain, and with their parts swapped if they are complex.
  /// Without a drain, they stay in the workers' tile. A single pass prefetches `ahead` between its
  /// butterflies.
  void convolve(const TileWorkers& workers, const Source& signal, const std::byte* spectrum,
                const Move& drain, Prefetch* ahead = nullptr) const;
  /// With two passes: the same, from the filter itself. Its strips take recipe::filter_memory; if that is 0,
  /// they lie in the workers' tile, in the places of the signal's strips that are left out.
  void convolve(const TileWorkers& workers, const Source& signal, const Source& filter, std::byte* strips,
                const Move& drain) const;

  /// These two are the halves of `convolve`, for a signal that meets many filters. The first leaves the
  /// tile's bytes at `kept`, after all splits but the innermost, which goes with the product.
  void split(const TileWorkers& workers, const Source& signal, std::byte* kept) const;
  void finish(const TileWorkers& workers, const std::byte* kept, const std::byte* spectrum, const Move& drain,
              Prefetch* ahead) const;

  /// Calls `visit(bytes from the tile's start, point, count, worker)` for runs of such results.
  static void for_each_run(const recipe::Tiling& tiling, const TileWorkers& workers, double point_time,
                           const std::function<void(i64, i64, i64, int)>& visit);

  [[nodiscard]] bool has_two_passes() const { return tiling_.network.passes.size() > 1; }
  /// Rough nanoseconds for one tile.
  [[nodiscard]] double time() const { return time_of(tiling_.network.points, 2 * both_ways_.levels.size()); }
  [[nodiscard]] i64 table_bytes() const { return tables_.bytes() * (inverse_tables_ ? 2 : 1); }

 private:
  [[nodiscard]] double time_of(i64 points, std::size_t steps) const;
  /// A signal has a drain, which may be empty. A filter has none.
  void in_one_pass(const TileWorkers& workers, const Sweep& sweep, const Move& fill, std::byte* data,
                   const std::byte* spectrum, const Move* drain, Prefetch* ahead = nullptr) const;

  /// Takes an input through the splits of a sweep, to dense memory.
  void transform(const TileWorkers& workers, const Sweep& sweep, const Source& source, std::byte* to) const;

  /// Fills strips and does the first pass on them. Each notes its number in its gap. A signal's strips keep
  /// their places, and a filter's take the first places that are free. Returns how many places that takes.
  i64 split_strips(const TileWorkers& workers, const Source& source, std::byte* strips, math::Role input,
                   bool is_shown) const;
  void merge_strips(const TileWorkers& workers, const Move& drain) const;
  void gather(const std::byte* strips, i64 count, math::Role input, i64 block, std::byte* to) const;
  void scatter(const std::byte* from, i64 block, std::byte* strips) const;
  [[nodiscard]] Prefetch block_of(const std::byte* strips, i64 count, i64 block) const;
  /// The second pass. Without a spectrum, each block's is made from this many places of the filter's strips.
  /// The signal comes from the workers' strips, unless it has been `kept`.
  void convolve_blocks(const TileWorkers& workers, const std::byte* spectrum, const std::byte* filter,
                       i64 places, const std::byte* kept = nullptr) const;
  [[nodiscard]] Work all_blocks() const;

  const recipe::Tiling& tiling_;
  i64 point_bytes_;
  const TileRoutines& routines_;
  Tables tables_;
  std::optional<Tables> inverse_tables_;
  Sweep forward_;
  Sweep both_ways_;
  /// Its two halves: see `split`.
  Sweep first_half_;
  Sweep second_half_;
  /// A signal's way to its spectrum, which differs from `forward_` only in what it shows, and the way back.
  Sweep signal_forward_;
  Sweep backward_;
  /// The fewest points that the innermost level takes.
  i64 unit_;
  /// With two passes: the levels of the first within a strip, and the shape of the matrix.
  Sweep splits_;
  Sweep merges_;
  i64 width_ = 0;
  i64 strips_ = 0;
  i64 blocks_ = 0;
  i64 strip_bytes_ = 0;
};

}  // namespace papilio::cpu
