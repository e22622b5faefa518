// Turns the passes of a network into launches of the pass kernel.
#pragma once

#include <array>

#include "network/gpu/tables.hpp"

namespace papilio::launch {

/// What a launch does with the steps of a pass.
struct Role {
  /// A gpu::Action: `split` or `merge` for all steps; `spectrum` for splits that write a spectrum; or
  /// `filter` for splits, a product with a spectrum, and merges.
  int action;
  gpu::End source{};
  gpu::End sink{};
  /// These four are for fields, and are described in gpu::PassShape.
  bool admits = false;
  bool canonical = false;
  bool grouped = false;
  bool has_inverses = false;
  /// If it is not null, its steps say which outputs of the merges have twiddles.
  const recipe::Network* merges = nullptr;
  bool holds_spectrum = false;
  /// If above 1, the lines are the columns of a matrix. The number of columns in a run is padded to a
  /// multiple of the largest power of two that divides this, up to a thread's points.
  i64 columns = 1;
  /// A convolution's shape, without `bit_axes`, and the lowest bit of each of its axes in the flat index.
  gpu::ImageShape image{};
  std::span<const int> axis_shifts{};
};

/// Transforms in global memory. Strides count elements of `element_bytes`.
struct Strided {
  const void* data;
  i64 element_bytes;
  i64 item_stride;
  i64 point_stride;
  i64 group_stride = 0;
  /// If not 0, a line has only this many elements, which repeat.
  i64 period = 0;
  gpu::Window window{};
};

class PassLaunch {
 public:
  PassLaunch(const recipe::Network& network, const recipe::Pass& pass, const Tables& tables,
             const Role& role);

  /// The caller loads this before the first run.
  Kernel kernel{};

  /// Arguments for flat arrays of this many transforms each.
  [[nodiscard]] gpu::PassArguments arguments(i64 transforms, const Strided& in, const Strided& out) const;
  void run(const Driver& driver, const gpu::PassArguments& arguments, Stream stream, i64 groups = 1) const;
  /// Runs a pass of a convolution. It fills in the images' `steps` and `offsets`.
  void run(const Driver& driver, const gpu::PassArguments& arguments, gpu::Images images,
           Stream stream) const;

  [[nodiscard]] RingId ring() const { return ring_; }
  [[nodiscard]] bool in_columns() const { return form_.shape.in_columns != 0; }
  [[nodiscard]] const Tables& tables() const { return *tables_; }

 private:
  void launch(const Driver& driver, const gpu::PassArguments& arguments, std::span<const std::byte> constants,
              i64 groups, Stream stream) const;
  void add_phase(gpu::Phase phase, const gpu::Twiddles& twiddles = {});
  [[nodiscard]] const gpu::Phase& end_phase(bool last) const {
    return form_.shape.phases[last ? form_.shape.phase_count - 1 : 0];
  }
  /// What this bit of the number of a thread's point adds to the flat index.
  [[nodiscard]] i64 flat_offset(const gpu::Phase& phase, int bit) const;

  RingId ring_;
  const Tables* tables_;
  /// The columns of a run are padded to a multiple of this.
  i64 column_unit_;
  gpu::Variable<gpu::PassShape> form_{};
  gpu::PassArguments arguments_{};
};

/// Two passes with tiles of one size, in one launch: see gpu::Chain. They must outlive it.
class ChainLaunch {
 public:
  /// The first pass hands its output to the second in contiguous runs of points, `runs` for each transform.
  ChainLaunch(const PassLaunch& first, const PassLaunch& second, i64 runs);

  Kernel kernel;

  [[nodiscard]] i64 counter_bytes(i64 transforms) const {
    return (1 + transforms * runs_) * i64{sizeof(gpu::u32)};
  }
  void run(const Driver& driver, const std::array<gpu::PassArguments, 2>& arguments, i64 groups,
           std::byte* counters, Stream stream) const;

 private:
  std::array<const PassLaunch*, 2> launches_;
  /// The runs in one transform.
  i64 runs_;
};

/// Two passes with tiles of one size, in one launch: see gpu::Fusion. They must outlive it.
class FusedLaunch {
 public:
  FusedLaunch(const PassLaunch& first, const PassLaunch& second);

  Kernel kernel;

  void run(const Driver& driver, const std::array<gpu::PassArguments, 2>& arguments, i64 groups,
           Stream stream) const;

 private:
  std::array<const PassLaunch*, 2> launches_;
};

}  // namespace papilio::launch
