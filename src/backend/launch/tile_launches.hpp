// The launches that take tiles through a transform in floating point: one fused, or several passes.
#pragma once

#include "backend/launch/passes.hpp"

namespace papilio::launch {

class TileLaunches {
 public:
  /// The tiling must outlive it.
  TileLaunches(const Driver& driver, const math::Convolution& job, const recipe::Tiling& tiling);

  /// To be loaded before the first run.
  [[nodiscard]] std::vector<Kernel*> kernels();
  [[nodiscard]] i64 table_bytes() const;
  [[nodiscard]] bool is_fused() const { return signal_launches_.size() == 1; }

  /// The tiles of the filters are one for each.
  [[nodiscard]] gpu::Images images_of(const math::Convolution& job, math::Role input) const;
  /// Takes `count` filters to their spectra, or as many tiles there and back. Between passes they lie
  /// `between`.
  void run(math::Role input, gpu::Images& images, std::byte* between, i64 first, i64 count,
           Stream stream) const;

 private:
  [[nodiscard]] i64 columns() const { return tiling_.cuts.back().tile; }
  /// Whether a pass that splits has each of its blocks in a few columns of the last axis.
  [[nodiscard]] bool prunes(std::size_t pass) const;
  [[nodiscard]] PassLaunch launch_of(const math::Convolution& job, std::size_t pass, int action,
                                     math::Role input) const;

  const Driver& driver_;
  const recipe::Tiling& tiling_;
  Tables tables_;
  /// The job's axes in the order of gpu::Images, and the shifts of those that a tile spans.
  std::vector<int> order_;
  std::vector<int> shifts_;
  std::vector<PassLaunch> filter_launches_;
  std::vector<PassLaunch> signal_launches_;
};

}  // namespace papilio::launch
