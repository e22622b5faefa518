// Builds real, cosine and sine transforms of a bundle round its Fourier transform, and wires them to the
// lines.
#include "fft/cpu/bundle.hpp"

#include <optional>

#include "base/element.hpp"

namespace papilio::cpu {
namespace {

using math::i32;
using recipe::Precise;

/// The slots of all real numbers on both sides of a stage's Fourier transform. A complex number's imaginary
/// part follows its real part. An input that is ignored has the slot -1.
struct Ports {
  std::vector<i32> in;
  std::vector<Wire> out;
};

/// Adds the forward transform of a stage's kind to a program, with the twiddles of a cosine or sine
/// transform.
class CoreBuilder {
 public:
  CoreBuilder(BundleProgram& program, const BundleRoutines& routines, const recipe::FftStage& stage)
      : program_(program), routines_(routines), stage_(stage), n_(stage.length) {
    if (stage.trig.type > 1) trig_roots_.emplace(8 * stage.trig.n);
  }

  Ports build() {
    if (stage_.kind == FftKind::complex) return complex();
    if (stage_.halved) return halved(stage_.kind == FftKind::real_input);
    return stage_.kind == FftKind::real_input ? odd_real_input() : odd_real_output();
  }

 private:
  /// The twiddle of term k of the source or the sink.
  [[nodiscard]] Precise twiddle(i64 k, bool in_sink) const {
    if (!trig_roots_) return {1, 0};
    return (*trig_roots_)(in_sink ? stage_.trig.sink_twiddle(k) : stage_.trig.source_twiddle(k));
  }

  static Ports ports_of(const BundleProgram::Packets& packets) {
    Ports ports;
    for (const i32 packet : packets.in) ports.in.insert(ports.in.end(), {2 * packet, 2 * packet + 1});
    for (const i32 packet : packets.out) ports.out.insert(ports.out.end(), {{2 * packet}, {2 * packet + 1}});
    return ports;
  }

  Ports complex() {
    const BundleProgram::Packets packets = program_.add_complex_transform(stage_);
    if (trig_roots_) {
      BundleProgram::Map& before = program_.prepend(routines_.multiply);
      BundleProgram::Map& after = program_.append(routines_.multiply);
      for (i64 k = 0; k < n_; ++k) {
        before.add({packets.in[k], packets.in[k]}, {twiddle(k, false)});
        after.add({packets.out[k], packets.out[k]}, {twiddle(k, true)});
      }
    }
    return ports_of(packets);
  }

  /// This is math::real_postprocess, in a form that takes the twiddles too: term k becomes (1 + t) times
  /// itself, plus (1 - t) times the conjugate of term h - k.
  Ports halved(bool real_input) {
    const i64 half = n_ / 2;
    BundleProgram::Packets packets = program_.add_complex_transform(stage_);
    std::vector<i32>& terms = real_input ? packets.out : packets.in;
    terms.push_back(program_.allocate(1));
    BundleProgram::Map& map =
        real_input ? program_.append(routines_.mix_conjugates) : program_.prepend(routines_.mix_conjugates);
    const recipe::Roots roots(n_);
    const auto factor = [&](i64 k, int sign) {
      const Precise t = recipe::times(roots(k), {0, real_input ? -1.0L * sign : 1.0L * sign});
      if (real_input) return recipe::times({(1 + t.re) / 2, t.im / 2}, twiddle(k, true));
      const Precise other = twiddle(half - k, false);
      return recipe::times({1 + t.re, t.im}, sign > 0 ? twiddle(k, false) : Precise{other.re, -other.im});
    };
    for (i64 k = 0; k <= half / 2; ++k) {
      map.add({terms[k], terms[real_input && k == 0 ? 0 : half - k], terms[k], terms[half - k]},
              {factor(k, 1), factor(k, -1), factor(half - k, 1), factor(half - k, -1)});
    }
    Ports ports = ports_of(packets);
    if (trig_roots_) return ports;
    for (const i64 k : {i64{0}, half}) {
      if (real_input) {
        ports.out[2 * k + 1] = {program_.zero()};
      } else {
        program_.clear(std::exchange(ports.in[2 * k + 1], -1));
      }
    }
    return ports;
  }

  /// Multiplies the complex number on these wires by a factor, and leaves the product in slots u and v.
  static void rotate(BundleProgram::Map& map, Wire re, Wire im, i32 u, i32 v, Precise factor) {
    map.add({re.slot, im.slot, u, v}, {{factor.re, -factor.im * im.sign}, {factor.im, factor.re * im.sign}});
  }

  /// Multiplies each term k of a real transform by `factor(k)`. Term 0 gets its real part alone.
  void rotate_terms(std::vector<Wire>& terms, const auto& factor) {
    BundleProgram::Map& map = program_.append(routines_.mix);
    for (i64 k = 0; k <= n_ / 2; ++k) {
      Wire& im = terms[2 * k + 1];
      rotate(map, terms[2 * k], im, terms[2 * k].slot, k == 0 ? terms[0].slot : im.slot, factor(k));
      im.sign = 1;
    }
  }

  Ports odd_real_input() {
    BundleProgram::Wires wires = program_.add_real_transform(stage_);
    if (trig_roots_) rotate_terms(wires.out, [&](i64 k) { return twiddle(k, true); });
    return {wires.in, wires.out};
  }

  /// By the Hartley transform, which is its own inverse and a real FFT but for one map: the parts of (1 + i)
  /// X[k] are the Hartley terms k and n - k. The forward transform then gives the points in reverse.
  Ports odd_real_output() {
    BundleProgram::Wires wires = program_.add_real_transform(stage_);
    rotate_terms(wires.out, [](i64 /*k*/) { return Precise{1, 1}; });
    BundleProgram::Map& before = program_.prepend(routines_.mix);
    Ports ports{{wires.in[0], -1}, std::vector(n_, wires.out[0])};
    for (i64 k = 1; k <= n_ / 2; ++k) {
      const i32 re = wires.in[k];
      const i32 im = wires.in[n_ - k];
      rotate(before, {re}, {im}, re, im, recipe::times({1, 1}, twiddle(k, false)));
      ports.in.insert(ports.in.end(), {re, im});
      ports.out[n_ - k] = wires.out[2 * k];
      ports.out[k] = wires.out[2 * k + 1];
    }
    return ports;
  }

  BundleProgram& program_;
  const BundleRoutines& routines_;
  const recipe::FftStage& stage_;
  i64 n_;
  std::optional<recipe::Roots> trig_roots_;
};

/// Which real number of a line is number `port` of that side of the Fourier transform. An inverse transform
/// is the forward one between two conjugations.
math::Tap tap_of(const recipe::FftStage& stage, bool inverse, i64 port, bool in_sink) {
  const math::Trig& trig = stage.trig;
  const bool is_real = stage.kind == (in_sink ? FftKind::real_output : FftKind::real_input);
  const int part = static_cast<int>(port % 2);
  if (is_real) return trig.type > 0 ? trig.signal(port) : math::Tap{port, 1};
  if (trig.type > 0) return in_sink ? trig.sink_term(port / 2, part) : trig.source_term(port / 2, part);
  if (!in_sink && !math::is_complex(stage.source_type)) return {part == 0 ? port / 2 : -1, 1};
  return {port, inverse && part == 1 ? -1 : 1};
}

}  // namespace

Bundle::Bundle(const FftContext& context, const BundleRoutines& routines, const recipe::FftStage& stage)
    : program_(context, routines) {
  const Ports ports = CoreBuilder(program_, routines, stage).build();
  const auto weight = [&](const math::Tap& tap, bool in_sink) {
    const bool weighted = stage.orthogonal && stage.trig.is_weighted(tap.element, in_sink);
    return tap.sign * (weighted ? math::orthogonal_weight<double>(in_sink) : 1);
  };

  const i64 sources = stage.source_points() * (math::is_complex(stage.source_type) ? 2 : 1);
  const i32 unused = 2 * program_.allocate(1);
  source_ = {std::vector(sources, unused), std::vector(sources, 0.0)};
  BundleProgram::Map& copies = program_.prepend(routines.mix);
  for (i64 port = 0; port < std::ssize(ports.in); ++port) {
    const i32 slot = ports.in[port];
    const math::Tap tap = tap_of(stage, context.inverse, port, false);
    if (slot < 0) continue;
    if (tap.element < 0 || tap.element >= sources) {
      program_.clear(slot);
    } else if (const i32 first = source_.slots[tap.element]; first != unused) {
      const Precise sign{(source_.weights[tap.element] < 0) == (tap.sign < 0) ? 1.0L : -1.0L, 0};
      copies.add({first, program_.zero(), slot, slot}, {sign, sign});
    } else {
      source_.slots[tap.element] = slot;
      source_.weights[tap.element] = stage.scale * weight(tap, false);
    }
  }

  const i64 sinks = stage.sink_points() * (math::is_complex(stage.sink_type) ? 2 : 1);
  sink_ = {std::vector<i32>(sinks), std::vector<double>(sinks)};
  // Where two ports have one element, the real part comes last and stays.
  for (i64 port = std::ssize(ports.out); port-- > 0;) {
    const math::Tap tap = tap_of(stage, context.inverse, port, true);
    if (tap.element < 0 || tap.element >= sinks) continue;
    sink_.slots[tap.element] = ports.out[port].slot;
    // A zero keeps its sign.
    sink_.weights[tap.element] =
        program_.is_zero(ports.out[port].slot) ? 1 : ports.out[port].sign * weight(tap, true);
  }
}

i64 Bundle::table_bytes() const {
  // A route has its own copy of the taps.
  return program_.table_bytes() +
         2 * (std::ssize(source_.slots) + std::ssize(sink_.slots)) * i64{sizeof(i32) + sizeof(double)};
}

}  // namespace papilio::cpu
