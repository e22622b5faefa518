// Turns the passes of a network into launches of the pass kernel.
#pragma once

#include <array>
#include <vector>

#include "network/gpu/tables.hpp"

namespace papilio::launch {

/// What a launch does with the steps of a pass.
struct Role {
  /// A gpu::Action: all splits; all merges; splits that end in the spectrum; or there and back.
  int action;
  gpu::End source{};
  gpu::End sink{};
  /// For a field: see gpu::PassShape.
  bool admits = false;
  bool canonical = false;
  bool grouped = false;
  bool has_inverses = false;
  /// Above 1, the lines are the columns of a matrix. A run has a multiple of any power of two that divides
  /// this, or is padded to one.
  i64 columns = 1;
  /// For a convolution: its shape but for `bit_axes`, and where each of its axes starts in the flat index.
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
};

class PassLaunch {
 public:
  PassLaunch(const recipe::Network& network, const recipe::Pass& pass, const Tables& tables,
             const Role& role);

  /// To be loaded before the first run.
  Kernel kernel{};

  /// Arguments for flat arrays of this many transforms each.
  [[nodiscard]] gpu::PassArguments arguments(i64 transforms, const Strided& in, const Strided& out) const;
  void run(const Driver& driver, const gpu::PassArguments& arguments, Stream stream, i64 groups = 1) const;
  /// For a convolution. It fills in what each bit of a thread's points adds in the images.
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

/// Two passes with tiles of one size, in one launch. They must outlive it.
class ChainLaunch {
 public:
  /// They hand over runs of points, of which a transform has `runs`.
  ChainLaunch(const PassLaunch& first, const PassLaunch& second, i64 runs);

  Kernel kernel;

  [[nodiscard]] i64 counter_bytes(i64 transforms) const {
    return (1 + transforms * runs_) * i64{sizeof(gpu::u32)};
  }
  void run(const Driver& driver, const std::array<gpu::PassArguments, 2>& arguments, i64 groups,
           std::byte* counters, Stream stream) const;

 private:
  std::array<const PassLaunch*, 2> launches_;
  /// In one transform.
  i64 runs_;
};

}  // namespace papilio::launch
