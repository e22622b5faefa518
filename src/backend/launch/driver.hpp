// A back end that launches the kernels of gpu/. CUDA and SYCL supply memory, loading and launching.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/gpu/kernels.hpp"
#include "recipe/backend.hpp"

namespace papilio::launch {

struct Kernel {
  gpu::Kind kind;
  int threads = gpu::cell_threads;
  /// Blocks that should fit one multiprocessor together. It caps the registers.
  int resident = 1;
  int shared_bytes = 0;
  gpu::PassShape shape{};
  /// The second pass of a gpu::Chain.
  std::optional<gpu::PassShape> chained{};
  /// Set by Driver::load.
  void* handle = nullptr;
};

class Driver : public detail::Backend {
 public:
  /// Makes these kernels ready to launch, all at once.
  virtual void load(std::span<Kernel* const> kernels) const = 0;
  /// `functor` is a gpu::Kernel of the kernel's kind, or a gpu::Chain of two fixed ones.
  virtual void launch(const Kernel& kernel, i64 blocks, const void* functor, Stream stream) const = 0;
  /// Enqueues the zeroing of these words.
  virtual void clear(gpu::u32* words, i64 count, Stream stream) const = 0;

  /// Blocks for a kernel whose threads loop over `cells`: enough to fill the device.
  [[nodiscard]] i64 blocks_for(i64 cells) const;

  void copy(const void* from, void* to, i64 element_bytes, const Walk& walk, Stream stream) const override;
  [[nodiscard]] std::unique_ptr<recipe::NttProgram> prepare(const recipe::Ntt& ntt) const override;
  [[nodiscard]] std::unique_ptr<recipe::ConvolutionProgram> prepare(
      const recipe::Convolution& convolution) const override;
};

}  // namespace papilio::launch
