// The cosine or sine transform of one dense line. math::Trig's maps are evenly spaced runs of elements, so
// vectors copy them.
#include <optional>

#include "fft/cpu/line.hpp"

namespace papilio::cpu {
namespace {

/// The twiddles of one side of the core, whose exponents are evenly spaced.
class TermTwiddles {
 public:
  TermTwiddles(RingId ring, const math::Trig& trig, i64 terms, bool in_sink)
      : terms_(terms), fine_(ring, std::min(terms, span_of(terms))) {
    const recipe::Roots roots(8 * trig.n);
    const auto exponent = [&](i64 k) { return in_sink ? trig.sink_twiddle(k) : trig.source_twiddle(k); };
    for (i64 k = 0; k < std::min(terms, span_of(terms)); ++k) {
      const recipe::Precise root = roots(exponent(k) - exponent(0));
      fine_.set(k, {root.re - 1, root.im});
    }
    for (i64 k = 0; k < terms; k += span_of(terms)) {
      const recipe::Precise root = roots(exponent(k));
      coarse_.push_back({static_cast<double>(root.re), static_cast<double>(root.im)});
    }
  }

  /// Multiplies the terms of a part, in the sense of `by_parts`.
  template <class Real>
  void apply(const FftRoutines& routines, Real* terms, i64 first, i64 end) const {
    const i64 span = span_of(terms_);
    for (i64 k = first; k < end; k += span)
      routines.rotate(terms + 2 * k, fine_.data(), coarse_[k / span], std::min(span, end - k));
  }

  [[nodiscard]] i64 bytes() const {
    return fine_.bytes() + std::ssize(coarse_) * i64{sizeof(math::Complex<double>)};
  }

 private:
  /// How many terms share a coarse twiddle.
  static i64 span_of(i64 terms) { return terms > part_points ? part_points / 4 : part_points; }

  i64 terms_;
  recipe::ComplexTable fine_;
  std::vector<math::Complex<double>> coarse_;
};

template <class Real>
class TrigLine final : public Line {
 public:
  TrigLine(const FftContext& context, const recipe::FftStage& stage, std::unique_ptr<Line> core)
      : routines_(context.routines),
        trig_(stage.trig),
        orthogonal_(stage.orthogonal),
        kind_(stage.kind),
        length_(stage.length),
        terms_(kind_ == FftKind::complex ? length_ : length_ / 2 + 1),
        buffer_bytes_(round_up(terms_ * context.point_bytes(), workspace_alignment)),
        core_(std::move(core)) {
    if (kind_ != FftKind::real_input) before_.emplace(context.ring, trig_, terms_, false);
    if (kind_ != FftKind::real_output && trig_.type > 1) after_.emplace(context.ring, trig_, terms_, true);
  }

  [[nodiscard]] i64 scratch_bytes(bool /*in_place*/, const Threads& threads) const override {
    return 2 * buffer_bytes_ + core_->scratch_bytes(false, threads);
  }
  [[nodiscard]] i64 table_bytes() const override {
    return core_->table_bytes() + (before_ ? before_->bytes() : 0) + (after_ ? after_->bytes() : 0);
  }

  void run(const std::byte* in, std::byte* out, const LineRun& run) const override {
    const auto* const from = reinterpret_cast<const Real*>(in);
    auto* const to = reinterpret_cast<Real*>(out);
    auto* const first = reinterpret_cast<Real*>(run.scratch);
    auto* const second = reinterpret_cast<Real*>(run.scratch + buffer_bytes_);
    before_ ? read_terms(*before_, from, first, run) : read_signal(from, first, run);
    core_->run(run.scratch, run.scratch + buffer_bytes_,
               {run.scratch + 2 * buffer_bytes_, run.threads, run.progress, run.next_in, run.next_out});
    kind_ == FftKind::real_output ? write_signal(second, to, run) : write_terms(second, to, run);
    if (!orthogonal_) return;
    if (trig_.is_weighted(0, true)) to[0] *= math::orthogonal_weight<Real>(true);
    if (trig_.n > 1 && trig_.is_weighted(trig_.n - 1, true))
      to[trig_.n - 1] *= math::orthogonal_weight<Real>(true);
  }

 private:
  [[nodiscard]] bool holds(const math::Tap& tap) const { return tap.element >= 0 && tap.element < trig_.n; }

  [[nodiscard]] Real read(const Real* from, const math::Tap& tap) const {
    if (!holds(tap)) return 0;
    const bool weighted = orthogonal_ && trig_.is_weighted(tap.element, false);
    return from[tap.element] * static_cast<Real>(tap.sign) *
           (weighted ? math::orthogonal_weight<Real>(false) : 1);
  }

  /// The run of elements that begins with these two.
  static RealRun run_of(const Real* from, const math::Tap& first, const math::Tap& second) {
    return {from + first.element, second.element - first.element, first.sign, first.sign != second.sign};
  }

  /// The first and last points on each side of the reflection may be weighted or absent.
  void read_signal(const Real* from, Real* signal, const LineRun& run) const {
    const i64 turn = trig_.reflection();
    for (const auto& [first, end] : {std::pair<i64, i64>{0, turn}, {turn, length_}}) {
      if (first == end) continue;
      if (end - first > 2)
        copy_run(routines_, run_of(from, trig_.signal(first + 1), trig_.signal(first + 2)), end - first - 2,
                 signal + first + 1, run);
      for (const i64 s : {first, end - 1}) signal[s] = read(from, trig_.signal(s));
    }
  }

  /// Term 0 may be weighted or lack a part.
  void read_terms(const TermTwiddles& twiddles, const Real* from, Real* terms, const LineRun& run) const {
    by_parts(run, terms_, [&](i64 first, i64 end) {
      const i64 k = std::max<i64>(first, 1);
      const auto part = [&](int which) {
        return run_of(from, trig_.source_term(k, which), trig_.source_term(k + 1, which));
      };
      if (k < end) routines_.zip_runs(part(0), part(1), end - k, terms + 2 * k);
      for (int which = 0; first == 0 && which < 2; ++which)
        terms[which] = read(from, trig_.source_term(0, which));
      twiddles.apply(routines_, terms, first, end);
    });
  }

  void write_signal(const Real* signal, Real* to, const LineRun& run) const {
    const i64 n = trig_.n;
    zip_runs<Real>(routines_, {signal, 1, 1}, {signal + n - 1, -1, trig_.signal(n - 1).sign}, n / 2, to, run);
    if (n % 2 != 0) to[n - 1] = signal[n / 2];
  }

  void write_terms(Real* terms, Real* to, const LineRun& run) const {
    const bool zips = kind_ == FftKind::complex;
    by_parts(run, terms_, [&](i64 first, i64 end) {
      if (after_) after_->apply(routines_, terms, first, end);
      if (zips) return;
      write_part(terms, 1, first, end, to);
      write_part(terms, 0, first, end, to);
    });
    if (!zips) return;
    // One part's elements are the even ones, ascending, and the other's are the odd ones, descending.
    const int even = trig_.sink_term(0, 0).element == 0 ? 0 : 1;
    zip_runs<Real>(routines_, {terms + even, 2, trig_.sink_term(0, even).sign},
                   {terms + 2 * terms_ - 1 - even, -2, trig_.sink_term(0, 1 - even).sign}, terms_, to, run);
  }

  /// Writes one part of a range of terms. Only the terms at the ends may have no element.
  void write_part(const Real* terms, int part, i64 first, i64 end, Real* to) const {
    if (!holds(trig_.sink_term(first, part))) ++first;
    if (!holds(trig_.sink_term(end - 1, part))) --end;
    if (first >= end || !holds(trig_.sink_term(first, part))) return;
    const bool ascends = trig_.sink_term(first, part).element <= trig_.sink_term(end - 1, part).element;
    const i64 k = ascends ? first : end - 1;
    const math::Tap tap = trig_.sink_term(k, part);
    routines_.copy_run({terms + 2 * k + part, ascends ? 2 : -2, tap.sign}, end - first, to + tap.element);
  }

  const FftRoutines& routines_;
  math::Trig trig_;
  bool orthogonal_;
  /// These are the core's.
  FftKind kind_;
  i64 length_;
  i64 terms_;
  i64 buffer_bytes_;
  std::unique_ptr<Line> core_;
  std::optional<TermTwiddles> before_;
  std::optional<TermTwiddles> after_;
};

}  // namespace

std::unique_ptr<Line> trig_line(const FftContext& context, const recipe::FftStage& stage,
                                std::unique_ptr<Line> core) {
  return make_line<TrigLine>(context, stage, std::move(core));
}

}  // namespace papilio::cpu
