// The launches that convolve exact tiles modulo primes.
#pragma once

#include "convolve/exact/recipe.hpp"
#include "convolve/overlap_save/gpu/tile_launches.hpp"

namespace papilio::launch {

class ModularLaunches {
 public:
  /// It has the tables of at least this many primes. The recipe must outlive it.
  ModularLaunches(const Driver& driver, const recipe::ExactTiles& convolution, int primes)
      : driver_(driver),
        network_(network_of(convolution, primes)),
        in_words_(network_.ring == rings::word31),
        tables_(driver, network_),
        primes_(driver, std::span(convolution.list->tables(this->primes()),
                                  this->primes() * recipe::ExactPrimes::table_bytes)),
        residues_(kernel_of<gpu::Residues>()),
        combination_(kernel_of<gpu::Combination>()) {
    launches_ = RoundTrip(network_, [&](std::size_t pass, int action, math::Role /*input*/) {
      return PassLaunch(network_, network_.passes[pass], tables_,
                        {.action = action,
                         .source = {0, static_cast<int>(in_words_ ? Type::uint32 : Type::uint64), 0},
                         .grouped = true,
                         .has_inverses = true});
    });
  }

  [[nodiscard]] int primes() const { return static_cast<int>(network_.primes.size() / 2); }
  /// The caller loads them before the first run.
  [[nodiscard]] std::vector<Kernel*> kernels() {
    std::vector<Kernel*> kernels = launches_.kernels();
    kernels.insert(kernels.begin(), {&residues_, &combination_});
    return kernels;
  }

  [[nodiscard]] i64 table_bytes() const { return tables_.bytes() + primes_.bytes(); }

  /// Takes the filters of a batch's tiles to their spectra, which it leaves in `planes`. Or convolves their
  /// signals there with `spectra`, and joins the residues by the CRT. `filters` is 1 if all tiles share their
  /// spectra, and else the count of tiles.
  void run(const gpu::Batch& batch, math::Role input, int primes, std::byte* spectra, i64 filters,
           std::byte* planes, Stream stream) const {
    if (in_words_)
      return run_in<math::exact::WordModulo>(batch, input, primes, spectra, filters, planes, stream);
    run_in<math::exact::FloatModulo<double>>(batch, input, primes, spectra, filters, planes, stream);
  }

 private:
  /// Tables come for a multiple of this many primes. With so many, their form no longer depends on the count,
  /// and neither do the kernels.
  static constexpr int prime_batch = 8;

  static recipe::Network network_of(const recipe::ExactTiles& convolution, int primes) {
    recipe::Network network = convolution.tiling.network;
    const recipe::ExactPrimes& list = *convolution.list;
    for (int index = 0; index < std::min(round_up(primes, prime_batch), std::ssize(list.primes())); ++index) {
      for (const bool inverse : {false, true})
        network.primes.push_back(list.for_network(index, network.longest_axis(), inverse));
    }
    return network;
  }

  /// A kernel on the cells of tiles, in the arithmetic of this ring.
  template <template <class> class Functor>
  [[nodiscard]] Kernel kernel_of() const {
    return in_words_
               ? launch::kernel_of<Functor<math::exact::WordModulo>>(gpu::TileCells::shared_bytes)
               : launch::kernel_of<Functor<math::exact::FloatModulo<double>>>(gpu::TileCells::shared_bytes);
  }

  template <class Modulo>
  void run_in(const gpu::Batch& batch, math::Role input, int primes, std::byte* spectra, i64 filters,
              std::byte* planes, Stream stream) const {
    using Word = typename Modulo::Word;
    const auto* const tables =
        reinterpret_cast<const math::exact::Prime<typename Modulo::Number>*>(primes_.data());
    const i64 blocks = batch.blocks(gpu::plane_thread_points);
    const gpu::Residues<Modulo> residues{batch, input, tables, primes, reinterpret_cast<Word*>(planes)};
    driver_.launch(residues_, blocks, &residues, stream);

    const int parts = batch.round.policy.parts;
    const Strided lines{planes, sizeof(Word), network_.points, 1, batch.count * parts * network_.points};
    for (const PassLaunch& launch : launches_.of(input)) {
      gpu::PassArguments arguments = launch.arguments(batch.count * parts, lines, lines);
      arguments.spectra = {spectra, filters * parts, 1, 1, static_cast<gpu::u32>(filters * parts)};
      launch.run(driver_, arguments, stream, primes);
    }
    if (input == math::Role::filter) return;
    const gpu::Combination<Modulo> combination{batch, tables, primes, reinterpret_cast<Word*>(planes)};
    driver_.launch(combination_, blocks, &combination, stream);
  }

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
