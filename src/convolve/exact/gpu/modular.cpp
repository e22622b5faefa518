// The launches that convolve exact tiles modulo primes.
#include "convolve/exact/gpu/modular.hpp"

namespace papilio::launch {
namespace {

/// Tables come for a multiple of this many primes. With so many, their form no longer depends on the count,
/// and neither do the kernels.
constexpr int prime_batch = 8;

recipe::Network network_of(const recipe::ExactTiles& convolution, int primes) {
  recipe::Network network = convolution.tiling.network;
  const recipe::ExactPrimes& list = *convolution.list;
  for (int index = 0; index < std::min(round_up(primes, prime_batch), std::ssize(list.primes())); ++index) {
    for (const bool inverse : {false, true})
      network.primes.push_back(list.for_network(index, network.longest_axis(), inverse));
  }
  return network;
}

}  // namespace

ModularLaunches::ModularLaunches(const Driver& driver, const recipe::ExactTiles& convolution, int primes)
    : driver_(driver),
      network_(network_of(convolution, primes)),
      in_words_(network_.ring == rings::word31),
      tables_(driver, network_),
      primes_(driver, std::span(convolution.list->tables(this->primes()),
                                this->primes() * recipe::ExactPrimes::table_bytes)),
      residues_{.kind = in_words_ ? gpu::kind_of<gpu::Residues<math::exact::WordModulo>>
                                  : gpu::kind_of<gpu::Residues<math::exact::FloatModulo<double>>>,
                .resident = 4,
                .shared_bytes = gpu::TileCells::shared_bytes},
      combination_{.kind = in_words_ ? gpu::kind_of<gpu::Combination<math::exact::WordModulo>>
                                     : gpu::kind_of<gpu::Combination<math::exact::FloatModulo<double>>>,
                   .resident = 4,
                   .shared_bytes = gpu::TileCells::shared_bytes} {
  launches_ = RoundTrip(network_, [&](std::size_t pass, int action, math::Role /*input*/) {
    return PassLaunch(network_, network_.passes[pass], tables_,
                      {.action = action,
                       .source = {0, static_cast<int>(Type::uint32), 0},
                       .grouped = true,
                       .has_inverses = true});
  });
}

std::vector<Kernel*> ModularLaunches::kernels() {
  std::vector<Kernel*> kernels = launches_.kernels();
  kernels.insert(kernels.begin(), {&residues_, &combination_});
  return kernels;
}

template <class Modulo>
void ModularLaunches::run_in(const gpu::Batch& batch, math::Role input, int primes, std::byte* spectra,
                             i64 filters, std::byte* planes, Stream stream) const {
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
    arguments.spectra = spectra;
    arguments.spectrum_count = static_cast<gpu::u32>(filters * parts);
    launch.run(driver_, arguments, stream, primes);
  }
  if (input == math::Role::filter) return;
  const gpu::Combination<Modulo> combination{batch, tables, primes, reinterpret_cast<Word*>(planes)};
  driver_.launch(combination_, blocks, &combination, stream);
}

void ModularLaunches::run(const gpu::Batch& batch, math::Role input, int primes, std::byte* spectra,
                          i64 filters, std::byte* planes, Stream stream) const {
  if (in_words_)
    return run_in<math::exact::WordModulo>(batch, input, primes, spectra, filters, planes, stream);
  run_in<math::exact::FloatModulo<double>>(batch, input, primes, spectra, filters, planes, stream);
}

}  // namespace papilio::launch
