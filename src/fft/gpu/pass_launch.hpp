// Turns one pass of a Fourier transform into launches of its kernel.
#pragma once

#include <optional>

#include "fft/gpu/tables.hpp"
#include "fft/recipe.hpp"

namespace papilio::launch {

struct FourierOperand {
  std::byte* data;
  /// There are none for a buffer, which holds the stage's lines densely.
  std::optional<Extents> strides;
};

struct FourierJob {
  FourierOperand from;
  FourierOperand to;
};

/// Whether the passes of a real output hand their points on as pairs of reals, so that the sink can hold
/// them.
bool hands_on_pairs(const recipe::FftStage& stage);

/// The launches of one pass. The driver, the stage and the tables must outlive it.
class FourierPass {
 public:
  /// `opens` and `closes` say whether it is the stage's first launch, and its last.
  FourierPass(const Driver& driver, const recipe::Fft& fft, const recipe::FftStage& stage,
              const FourierTables& tables, std::size_t index, bool opens, bool closes);

  /// Call one of these two to set `kernel`, and load that before the first run.
  void finish();
  void chain_to(FourierPass& next);
  Kernel kernel{};

  void run(const FourierJob& job, Stream stream) const;
  void run_chain(const FourierJob& job, const FourierPass& next, const FourierJob& next_job,
                 std::byte* counters, Stream stream) const;

 private:
  /// One index of recipe::FftPass's view of a line: its extent, its strides in points in the source and the
  /// sink, and its stride in the twist's exponent.
  struct Digit {
    i64 extent;
    i64 in;
    i64 out;
    i64 twist;
  };
  /// The arguments for one job.
  struct Bound {
    gpu::FourierArguments arguments;
    /// The axes of the batch that a launch has no room for, with strides in bytes. The host loops over them.
    Walk loops;
  };

  void set_digits(std::size_t index);
  void set_source(const recipe::Fft& fft, const FourierTables& tables);
  void set_sink(const recipe::Fft& fft, const FourierTables& tables);
  void set_mirror();
  void set_staging(const recipe::FftPass& pass);
  [[nodiscard]] Bound bind(const FourierJob& job) const;
  [[nodiscard]] static i64 tiles(const gpu::FourierArguments& arguments);

  const Driver* driver_;
  const recipe::FftStage* stage_;
  RingId ring_;
  std::vector<int> batch_;
  Extents buffer_strides_;
  /// The index that this pass transforms, and the others.
  Digit point_{};
  std::vector<Digit> digits_;
  /// In a mirrored tile, the whole of the first digit.
  Digit mirror_{};
  /// In a chain, the columns of one group must stay an axis of their own, and are joined to no other.
  bool in_chain_ = false;
  gpu::FourierShape shape_{};
  gpu::FourierArguments arguments_;
};

}  // namespace papilio::launch
