// Turns the passes of a network into launches of the pass kernel.
#pragma once

#include <array>
#include <vector>

#include "backend/launch/driver.hpp"

namespace papilio::launch {

/// A network's twiddles, on a device.
class Tables {
 public:
  Tables(const Driver& driver, const recipe::Network& network);
  ~Tables();
  Tables(const Tables&) = delete;
  Tables& operator=(const Tables&) = delete;

  const gpu::Twiddles& operator[](std::size_t step) const { return steps_[step]; }
  [[nodiscard]] i64 bytes() const { return bytes_; }

 private:
  const Driver& driver_;
  void* memory_ = nullptr;
  i64 bytes_ = 0;
  std::vector<gpu::Twiddles> steps_;
};

/// What a launch does with the steps of a pass.
struct Role {
  /// A gpu::Action: all splits; all merges; splits that end in the spectrum; or there and back.
  int action;
  gpu::End source{};
  gpu::End sink{};
  /// For a field: the sink gets the finished result; and it gets it bit-reversed.
  bool canonical = false;
  bool reverses = false;
  /// For an image: log2 of the points in a row of a tile.
  int column_bits = 0;
};

class PassLaunch {
 public:
  PassLaunch(const recipe::Network& network, const recipe::Pass& pass, const Tables& tables,
             const Role& role);

  /// To be loaded before the first run.
  Kernel kernel;

  /// Arguments for a flat array of this many transforms, with all but their ends filled in.
  [[nodiscard]] gpu::PassArguments arguments(i64 transforms) const;
  /// Strides count elements of `element_bytes`.
  [[nodiscard]] gpu::Lines lines(const void* data, i64 element_bytes, i64 item_stride, i64 point_stride,
                                 bool reversed = false) const;
  /// Cell 0 of tile 0 is the grid's cell `origin`, and a tile's cells before `first` are absent.
  [[nodiscard]] gpu::Image image(const math::Grid& grid, const gpu::Tiles& tiles, std::array<i64, 2> origin,
                                 std::array<i64, 2> first) const;
  void run(const Driver& driver, const gpu::PassArguments& arguments, Stream stream) const;

 private:
  void add_phase(gpu::Phase phase, const gpu::Twiddles& twiddles = {});

  gpu::PassArguments arguments_{};
};

}  // namespace papilio::launch
