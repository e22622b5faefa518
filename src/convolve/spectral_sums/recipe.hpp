// Convolution whose filter comes in pieces, the products of which are summed in the spectrum, so that one
// inverse transform serves them all. A piece is one item of a summed axis, as a layer's input channel is; or
// it is a run of taps of a filter that is far longer than the result, as in a kernel's gradient.
//
// The result goes in blocks. Each tile of a block's signal, and each piece of its filters, is transformed
// once, a chunk of pieces at a time. The guard takes the sum of the pieces' peaks for its estimate of the
// noise.
#pragma once

#include "convolve/overlap_save/recipe.hpp"
#include "convolve/spectral_sums/products.hpp"

namespace papilio::recipe {

struct SpectralSums : Method {
  /// The recipe of the first block. An axis on which its filter has several pieces has only one tile.
  OverlapSave block{};

  /// The guard judges `min_weight` by the peak of the whole filter's spectrum, which is never found here.
  static bool serves(const Request& request) {
    return OverlapSave::serves(request) && request.job.min_weight == 0;
  }
};

/// Some of the pieces on each axis of a block, and the spectra that they take.
class Chunk {
 public:
  /// The first chunk of a job that the recipe can run. Both must outlive it.
  Chunk(const OverlapSave& block, const math::Convolution& job);

  /// Moves on in row-major order. Returns false after the last.
  bool next();
  /// How many chunks the job has.
  [[nodiscard]] i64 all() const;
  /// One chunk with all the pieces.
  [[nodiscard]] Chunk whole() const;

  [[nodiscard]] i64 first(int axis) const { return first_.on[axis]; }
  /// How many spectra an array has along an axis, and in all. They are numbered in row-major order. Those of
  /// the signal follow its cells on an axis that a tile spans, and so go from the last piece to the first.
  [[nodiscard]] i64 count(math::Role role, int axis) const;
  [[nodiscard]] i64 count(math::Role role) const;
  /// The tile, with its piece, whose spectrum has this number.
  [[nodiscard]] math::Tile tile(math::Role role, i64 number) const;

  /// All but the addresses. Kept spectra of the filters are those of the `whole()`.
  [[nodiscard]] math::Products products(i64 pitch) const;
  /// The number of the first of the filters' spectra that `products` reads.
  [[nodiscard]] i64 first_filter() const;

 private:
  [[nodiscard]] i64 pieces(int axis) const;
  /// Whether the signal's spectra go from the last piece to the first.
  [[nodiscard]] bool descends(int axis) const {
    return pieces(axis) > 1 && block_.tiling.cuts[axis].tile > 1;
  }
  [[nodiscard]] i64 unit(math::Role role, int axis) const;

  const OverlapSave& block_;
  const math::Convolution& job_;
  math::Index first_{};
  math::Index at_once_{};
};

/// The places of a block's spectra in its workspace, from the end of what its device keeps there.
struct SpectrumMemory {
  SpectrumMemory(const OverlapSave& block, Machine::Kind kind);

  /// The bytes from one spectrum to the next. A CPU's have a gap, so that they use all sets of its caches.
  i64 pitch;
  /// The memory starts with the peaks of the signal's spectra. Each peak has `tile_peak_bytes`.
  i64 filter_peaks;
  i64 sum_peaks;
  /// For each sum, the peak that stands for its filter's.
  i64 unit_peaks;
  i64 signals;
  i64 filters;
  i64 sums;
  i64 errors;
  i64 bytes;
};

std::ostream& operator<<(std::ostream& stream, const SpectralSums& convolution);
std::unique_ptr<MethodPlan> prepare_method(const detail::Backend& backend, const SpectralSums& convolution);

}  // namespace papilio::recipe

namespace papilio::convolve_planner {

double complete(recipe::SpectralSums& convolution, const Machine& machine);

}  // namespace papilio::convolve_planner

namespace papilio::cpu {
std::unique_ptr<MethodPlan> make_summing_plan(const detail::Backend& backend,
                                              const recipe::OverlapSave& block);
}

namespace papilio::launch {
std::unique_ptr<MethodPlan> make_summing_plan(const Driver& driver, const recipe::OverlapSave& block);
}
