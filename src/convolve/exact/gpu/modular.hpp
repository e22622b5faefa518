// The launches that convolve exact tiles modulo primes.
#pragma once

#include "convolve/exact/recipe.hpp"
#include "convolve/overlap_save/gpu/tile_launches.hpp"

namespace papilio::launch {

class ModularLaunches {
 public:
  /// It has the tables of at least this many primes. The recipe must outlive it.
  ModularLaunches(const Driver& driver, const recipe::ExactTiles& convolution, int primes);

  [[nodiscard]] int primes() const { return static_cast<int>(network_.primes.size() / 2); }
  /// The caller loads them before the first run.
  [[nodiscard]] std::vector<Kernel*> kernels();
  [[nodiscard]] i64 table_bytes() const { return tables_.bytes() + primes_.bytes(); }

  /// Takes the filters of a batch's tiles to their spectra, which it leaves in `planes`. Or convolves their
  /// signals there with `spectra`, and joins the residues by the CRT. `filters` is 1 if all tiles share their
  /// spectra, and else the count of tiles.
  void run(const gpu::Batch& batch, math::Role input, int primes, std::byte* spectra, i64 filters,
           std::byte* planes, Stream stream) const;

 private:
  template <class Modulo>
  void run_in(const gpu::Batch& batch, math::Role input, int primes, std::byte* spectra, i64 filters,
              std::byte* planes, Stream stream) const;

  const Driver& driver_;
  /// Each prime comes twice: with its root, and with the inverse.
  recipe::Network network_;
  bool in_words_;
  Tables tables_;
  Uploaded primes_;
  Kernel residues_;
  Kernel combination_;
  RoundTrip launches_;
};

}  // namespace papilio::launch
