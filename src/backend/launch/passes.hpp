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

  const gpu::Twiddles& operator[](std::size_t step) const { return steps_[step]; }
  [[nodiscard]] i64 bytes() const { return memory_.bytes(); }

 private:
  Uploaded memory_;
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

/// Transforms in global memory. Strides count elements of `element_bytes`.
struct Strided {
  const void* data;
  i64 element_bytes;
  i64 item_stride;
  i64 point_stride;
};

/// Cell 0 of tile 0 is the grid's cell `origin`, and a tile's cells before `first` are absent.
struct Tiled {
  math::Grid grid;
  std::array<i64, 2> origin;
  std::array<i64, 2> first;
};

class PassLaunch {
 public:
  PassLaunch(const recipe::Network& network, const recipe::Pass& pass, const Tables& tables,
             const Role& role);

  /// To be loaded before the first run.
  Kernel kernel;

  /// Arguments for a flat array of this many transforms.
  [[nodiscard]] gpu::PassArguments arguments(i64 transforms, const Strided& in, const Strided& out) const;
  void add_images(gpu::PassArguments& arguments, const gpu::Tiles& tiles, const Tiled& signal,
                  const Tiled& result) const;
  void run(const Driver& driver, const gpu::PassArguments& arguments, Stream stream) const;

  [[nodiscard]] i64 tiles(i64 transforms) const {
    return divide_up(transforms << arguments_.point_bits, power_of_two(form_.shape.tile_bits));
  }
  /// Each run of this many tiles covers a run of the flat array.
  [[nodiscard]] i64 group_tiles() const {
    return power_of_two(arguments_.high_position - form_.shape.low_bits);
  }

 private:
  void add_phase(gpu::Phase phase, const gpu::Twiddles& twiddles = {});
  [[nodiscard]] const gpu::Phase& end_phase(bool last) const {
    return form_.shape.phases[last ? form_.shape.phase_count - 1 : 0];
  }
  /// What this bit of the number of a thread's point adds to the flat index.
  [[nodiscard]] i64 flat_offset(const gpu::Phase& phase, int bit) const;

  gpu::Variable form_{};
  gpu::PassArguments arguments_{};
};

/// Two passes with tiles of one size, in one launch. They must outlive it.
class ChainLaunch {
 public:
  ChainLaunch(const PassLaunch& first, const PassLaunch& second);

  Kernel kernel;

  [[nodiscard]] i64 counter_bytes(i64 transforms) const;
  void run(const Driver& driver, const std::array<gpu::PassArguments, 2>& arguments, std::byte* counters,
           Stream stream) const;

 private:
  const PassLaunch* first_;
  i64 group_tiles_;
};

}  // namespace papilio::launch
