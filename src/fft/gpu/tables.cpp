// Computes the tables of one stage of a Fourier transform.
#include "fft/gpu/tables.hpp"

#include "fft/chirp.hpp"

namespace papilio::launch {

FourierTables::FourierTables(const Driver& driver, RingId ring, const recipe::FftStage& stage)
    : trig_bits_(recipe::root_table_bits(8 * stage.trig.n)),
      twist_bits_(recipe::root_table_bits(stage.inner_points())),
      postprocessing_bits_(recipe::root_table_bits(stage.length)) {
  std::vector<std::byte> bytes;
  const auto append = [&](const recipe::ComplexTable& table) {
    const i64 offset = std::ssize(bytes);
    bytes.insert(bytes.end(), table.data(), table.data() + table.bytes());
    bytes.resize(round_up(std::ssize(bytes), 128));
    return offset;
  };

  for (const recipe::FftPass& pass : stage.passes) {
    auto& offsets = twiddles_.emplace_back();
    i64 span = pass.radices[0];
    for (std::size_t step = 1; step < pass.radices.size(); span *= pass.radices[step++]) {
      const int radix = pass.radices[step];
      const recipe::Roots roots(span * radix);
      recipe::ComplexTable table(ring, span * (radix - 1));
      for (int i = 1; i < radix; ++i) {
        for (i64 place = 0; place < span; ++place) table.set((i - 1) * span + place, roots(i * place));
      }
      offsets.at(step) = append(table);
    }
  }
  if (stage.passes.size() > 1 && ring == rings::complex128)
    twist_ = append(recipe::root_table(ring, stage.inner_points(), false, twist_bits_));
  if (stage.halved && stage.passes.size() > 1) {
    postprocessing_ = append(recipe::root_table(ring, stage.length, false, postprocessing_bits_));
  } else if (stage.halved) {
    const recipe::Roots roots(stage.length);
    recipe::ComplexTable table(ring, stage.points());
    for (i64 k = 0; k < stage.points(); ++k) table.set(k, roots(k));
    postprocessing_ = append(table);
  }
  if (const math::Trig& trig = stage.trig; trig.type > 1 && stage.passes.size() > 1) {
    trig_roots_ = append(recipe::root_table(ring, 8 * trig.n, false, trig_bits_));
  } else if (trig.type > 1) {
    const recipe::Roots roots(8 * trig.n);
    const i64 terms = stage.kind == FftKind::complex ? stage.length : stage.length / 2 + 1;
    for (const bool in_sink : {false, true}) {
      if (stage.kind == (in_sink ? FftKind::real_output : FftKind::real_input)) continue;
      recipe::ComplexTable table(ring, terms);
      for (i64 k = 0; k < terms; ++k)
        table.set(k, roots(in_sink ? trig.sink_twiddle(k) : trig.source_twiddle(k)));
      term_twiddles_.at(in_sink ? 1 : 0) = append(table);
    }
  }
  if (stage.padded > 0) {
    const auto upload = [&](const recipe::ComplexTable& table) {
      return Uploaded(driver, std::span(table.data(), table.bytes()));
    };
    chirp_ = upload(stage.chirp->factors(ring, true, stage.points()));
    spectrum_ = upload(stage.chirp->spectrum(ring, false, 1, stage.padded));
  }
  memory_ = Uploaded(driver, bytes);
}

gpu::FourierArguments FourierTables::arguments(std::size_t pass) const {
  const std::byte* const base = memory_.data();
  gpu::FourierArguments arguments{};
  for (int step = 0; step < gpu::max_fourier_steps; ++step)
    arguments.twiddles[step] = base + twiddles_[pass][step];
  arguments.twist = {base + twist_, twist_bits_};
  arguments.postprocessing = {base + postprocessing_, postprocessing_bits_};
  arguments.spectrum = spectrum_.data();
  arguments.trig_roots = {base + trig_roots_, trig_bits_};
  arguments.in.term_twiddles = base + term_twiddles_[0];
  arguments.out.term_twiddles = base + term_twiddles_[1];
  return arguments;
}

}  // namespace papilio::launch
