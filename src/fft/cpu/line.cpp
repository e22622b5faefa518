// Lines of one pass, Bluestein's algorithm, and the line that a stage needs.
#include "fft/cpu/line.hpp"

#include <algorithm>
#include <cstring>

#include "fft/chirp.hpp"
#include "runtime/plan_cache.hpp"

namespace papilio::cpu {
namespace {

class SinglePassLine final : public Line {
 public:
  SinglePassLine(const FftContext& context, const recipe::FftPass& pass, double scale)
      : lanes_(context.routines.lanes),
        vector_bytes_(lanes_ * context.point_bytes() / 2),
        steps_(context, pass, lanes_ > 1 ? Steps::Use::line : Steps::Use::columns, scale) {}

  [[nodiscard]] i64 scratch_bytes(bool /*in_place*/, const Threads& /*threads*/) const override {
    return steps_.tile_bytes(1);
  }
  [[nodiscard]] i64 table_bytes() const override { return steps_.table_bytes(); }

  void run(const std::byte* in, std::byte* out, const LineRun& run) const override {
    // Working in the output touches two arrays in place of three, but pays only if its vectors are aligned.
    const bool aligned = (reinterpret_cast<std::uintptr_t>(out) & (vector_bytes_ - 1)) == 0;
    const Tile tile{in != out && aligned ? out : run.scratch, lanes_, 0};
    steps_.begin(in, 1, tile);
    steps_.finish(tile, {out, 1, Storing::plainly, run.next_in, run.next_out});
  }

 private:
  int lanes_;
  i64 vector_bytes_;
  Steps steps_;
};

std::unique_ptr<Line> smooth_line(const FftContext& context, const std::vector<recipe::FftPass>& passes,
                                  double scale) {
  if (passes.size() > 1) return four_step_line(context, passes, scale);
  return std::make_unique<SinglePassLine>(context, passes[0], scale);
}

/// Many lengths are padded to one, so their plans share its line.
std::shared_ptr<const Line> shared_line(const FftContext& context,
                                        const std::vector<recipe::FftPass>& passes) {
  struct Shared {
    std::unique_ptr<Line> line;
    [[nodiscard]] std::size_t table_bytes() const { return line->table_bytes(); }
  };
  std::vector<i64> numbers;
  for (const recipe::FftPass& pass : passes) {
    numbers.push_back(-pass.width);
    numbers.insert(numbers.end(), pass.radices.begin(), pass.radices.end());
  }
  const detail::PlanKey key("padded line", reinterpret_cast<std::uintptr_t>(&context.routines),
                            context.machine.near_bytes, context.machine.cache_bytes, context.fetches_ahead,
                            numbers);
  const auto shared =
      detail::PlanCache::shared().get(key, [&] { return Shared{smooth_line(context, passes, 1)}; });
  return {shared, shared->line.get()};
}

/// Bluestein's algorithm, which recipe::Chirp explains. An odd real transform needs half of the outputs, or
/// has half of the inputs, so the points on its real side are shifted.
template <class Real>
class BluesteinLine final : public Line {
 public:
  BluesteinLine(const FftContext& context, const recipe::FftStage& stage)
      : routines_(context.routines),
        point_bytes_(context.point_bytes()),
        points_(stage.points()),
        padded_(stage.padded),
        kind_(stage.halved ? FftKind::complex : stage.kind),
        buffer_bytes_(round_up(padded_ * point_bytes_, workspace_alignment)),
        inner_(shared_line({context.routines, context.machine, context.ring, false, context.fetches_ahead},
                           stage.passes)),
        chirp_(stage.chirp->factors(context.ring, context.inverse, kept_of(points_))),
        spectrum_(stage.chirp->spectrum(context.ring, context.inverse,
                                        stage.inner_scale() * (kind_ == FftKind::real_output ? 2 : 1),
                                        kept_of(padded_))) {}

  [[nodiscard]] i64 scratch_bytes(bool /*in_place*/, const Threads& threads) const override {
    return 2 * buffer_bytes_ + inner_->scratch_bytes(false, threads);
  }
  [[nodiscard]] i64 table_bytes() const override {
    return inner_->table_bytes() + chirp_.bytes() + spectrum_.bytes();
  }

  void run(const std::byte* in, std::byte* out, const LineRun& run) const override {
    std::byte* const first = run.scratch;
    std::byte* const second = first + buffer_bytes_;
    const i64 terms = points_ / 2 + 1;
    const i64 shift = recipe::Chirp::shift_of(points_);
    // The point that is shifted to a negative index j stands at `padded_ + j`. There the chirp has the
    // opposite sign.
    const i64 wrap = (padded_ - points_) * point_bytes_;

    const i64 inputs = kind_ == FftKind::real_output ? terms : points_;
    const i64 wrapped = kind_ == FftKind::real_input ? shift : 0;
    const Multiplying reading{.reads_reals = kind_ == FftKind::real_input};
    multiply(in, chirp_, {0, inputs - wrapped}, first, reading, run);
    std::memset(first + (inputs - wrapped) * point_bytes_, 0, (padded_ - inputs) * point_bytes_);
    multiply(in, chirp_, {inputs - wrapped, inputs}, first + wrap, negated(reading), run);
    // A real output is twice the real part of the sum over these terms, in which term 0 counts half.
    if (kind_ == FftKind::real_output) {
      reinterpret_cast<Real*>(first)[0] = *reinterpret_cast<const Real*>(in) / 2;
      reinterpret_cast<Real*>(first)[1] = 0;
    }

    // The inverse transform is the forward one between two conjugations, which the products apply.
    inner_->run(first, second, {second + buffer_bytes_, run.threads, run.progress.part(0, 2)});
    multiply(second, spectrum_, {0, padded_}, second, {.after = true}, run);
    inner_->run(second, first, {second + buffer_bytes_, run.threads, run.progress.part(1, 2)});

    const i64 outputs = kind_ == FftKind::real_input ? terms : points_;
    const i64 unwrapped = outputs - (kind_ == FftKind::real_output ? shift : 0);
    const Multiplying writing{.before = true, .writes_reals = kind_ == FftKind::real_output};
    multiply(first, chirp_, {0, unwrapped}, out, writing, run);
    multiply(first + wrap, chirp_, {unwrapped, outputs}, out, negated(writing), run);
    if (kind_ == FftKind::real_input) reinterpret_cast<Real*>(out)[1] = 0;
  }

 private:
  /// The tables are symmetric, so they keep only the packets that hold their first half.
  static i64 kept_of(i64 entries) { return std::min(entries, round_up(entries / 2 + 1, 16)); }

  static Multiplying negated(Multiplying how) {
    how.negates = !how.negates;
    return how;
  }

  /// Multiplies a range of points by their entries of the chirp or of its spectrum.
  void multiply(const std::byte* from, const recipe::ComplexTable& factors, std::pair<i64, i64> range,
                std::byte* to, Multiplying how, const LineRun& run) const {
    const bool is_chirp = &factors == &chirp_;
    const i64 entries = is_chirp ? points_ : padded_;
    const i64 middle = std::clamp(kept_of(entries), range.first, range.second);
    const auto part = [&](i64 first, i64 end) {
      by_parts(run, end - first, [&](i64 begin, i64 stop) {
        const i64 point = first + begin;
        routines_.multiply(from + point * (how.reads_reals ? sizeof(Real) : point_bytes_),
                           factors.data() + (how.mirrors ? entries - point : point) * point_bytes_,
                           stop - begin, to + point * (how.writes_reals ? sizeof(Real) : point_bytes_), how);
      });
    };
    part(range.first, middle);
    how.mirrors = true;
    if (is_chirp && points_ % 2 != 0) how = negated(how);
    part(middle, range.second);
  }

  const FftRoutines& routines_;
  i64 point_bytes_;
  i64 points_;
  i64 padded_;
  FftKind kind_;
  i64 buffer_bytes_;
  std::shared_ptr<const Line> inner_;
  recipe::ComplexTable chirp_;
  recipe::ComplexTable spectrum_;
};

}  // namespace

std::unique_ptr<Line> line_of(const FftContext& context, const Processor& processor,
                              const recipe::FftStage& stage) {
  std::unique_ptr<Line> line = !stage.parts.empty() ? split_line(context, processor, stage)
                               : stage.padded > 0   ? make_line<BluesteinLine>(context, stage)
                                                    : smooth_line(context, stage.passes, stage.inner_scale());
  if (stage.halved || (stage.kind != FftKind::complex && stage.padded == 0 && stage.parts.empty()))
    line = real_line(context, stage, std::move(line));
  return stage.trig.type > 0 ? trig_line(context, stage, std::move(line)) : std::move(line);
}

}  // namespace papilio::cpu
