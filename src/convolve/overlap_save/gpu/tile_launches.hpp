// The launches that take tiles through a transform: one fused, or several passes.
#pragma once

#include <functional>

#include "convolve/recipe.hpp"
#include "network/gpu/pass_launch.hpp"

namespace papilio::launch {

/// The passes of a convolution in any ring. A filter splits to its spectrum. A signal splits, meets that in
/// the innermost pass, and merges back. A bank's signal splits to its spectra, and those of its result do the
/// rest.
class RoundTrip {
 public:
  using MakeLaunch = std::function<PassLaunch(std::size_t pass, int action, math::Role input)>;

  RoundTrip() = default;
  RoundTrip(const recipe::Network& network, const MakeLaunch& make, bool is_bank = false);

  /// In the order in which they run.
  [[nodiscard]] const std::vector<PassLaunch>& of(math::Role input) const {
    return input == math::Role::filter ? filter_ : input == math::Role::signal ? signal_ : result_;
  }
  [[nodiscard]] std::vector<Kernel*> kernels();
  [[nodiscard]] i64 bytes() const {
    return (std::ssize(filter_) + std::ssize(signal_) + std::ssize(result_)) * i64{sizeof(PassLaunch)};
  }

 private:
  std::vector<PassLaunch> filter_;
  std::vector<PassLaunch> signal_;
  std::vector<PassLaunch> result_;
};

/// The passes of tiles in floating point. The first reads the job's arrays, and the last writes its result.
class TileLaunches {
 public:
  /// The tiling must outlive it. `bank` is a gpu::ImageBank.
  TileLaunches(const Driver& driver, const math::Convolution& job, const recipe::Tiling& tiling,
               int bank = gpu::ImageBank::none);

  /// The caller loads them before the first run.
  [[nodiscard]] std::vector<Kernel*> kernels() { return launches_.kernels(); }
  [[nodiscard]] i64 table_bytes() const { return tables_.bytes() + launches_.bytes(); }
  [[nodiscard]] bool is_fused() const { return tiling_.network.passes.size() == 1; }
  /// The job's axis that has this index in gpu::Images.
  [[nodiscard]] int axis_at(int index) const { return order_[index]; }

  /// The arguments with which the passes read this input. Each filter counts as one tile.
  [[nodiscard]] gpu::Images images_of(const math::Convolution& job, math::Role input) const;
  /// Takes `count` filters to their spectra, or as many tiles through the passes of their role. The memory at
  /// `between` holds them from pass to pass.
  void run(math::Role input, gpu::Images& images, std::byte* between, i64 first, i64 count,
           Stream stream) const;

 private:
  [[nodiscard]] i64 columns() const { return tiling_.cuts.back().tile; }
  /// Whether each block of this forward pass lies in a few columns of the last axis, so that blocks of zeros
  /// can be skipped.
  [[nodiscard]] bool prunes(std::size_t pass) const;
  [[nodiscard]] PassLaunch launch_of(const math::Convolution& job, std::size_t pass, int action,
                                     math::Role input) const;

  const Driver& driver_;
  const recipe::Tiling& tiling_;
  int bank_;
  Tables tables_;
  /// The job's axes in the order of gpu::Images, and the shifts of those that a tile spans.
  std::vector<int> order_;
  std::vector<int> shifts_;
  RoundTrip launches_;
};

}  // namespace papilio::launch
