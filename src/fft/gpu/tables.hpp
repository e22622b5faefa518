// The tables of one stage of a Fourier transform, on a device. All are for the forward direction.
#pragma once

#include <array>
#include <vector>

#include "device/gpu/driver.hpp"
#include "fft/recipe.hpp"

namespace papilio::launch {

class FourierTables {
 public:
  FourierTables(const Driver& driver, RingId ring, const recipe::FftStage& stage);

  /// The arguments of a pass, with only the addresses of its tables filled in.
  [[nodiscard]] gpu::FourierArguments arguments(std::size_t pass) const;
  /// The conjugate of the forward chirp of Bluestein's algorithm.
  [[nodiscard]] const void* chirp() const { return chirp_.data(); }
  [[nodiscard]] i64 bytes() const { return memory_.bytes() + chirp_.bytes() + spectrum_.bytes(); }

 private:
  // These are offsets into `memory_`, in bytes.
  std::vector<std::array<i64, gpu::max_fourier_steps>> twiddles_;
  i64 twist_ = 0;
  i64 postprocessing_ = 0;
  i64 trig_roots_ = 0;
  /// Those of the source's terms, and of the sink's.
  std::array<i64, 2> term_twiddles_{};
  int trig_bits_;
  int twist_bits_;
  int postprocessing_bits_;
  Uploaded memory_;
  /// These two are as long as the line, or longer, so they are uploaded without a copy into `memory_`.
  Uploaded chirp_;
  Uploaded spectrum_;
};

}  // namespace papilio::launch
