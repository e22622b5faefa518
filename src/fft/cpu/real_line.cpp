// Lines with one real side, which wrap a complex line.
#include "fft/cpu/line.hpp"

namespace papilio::cpu {
namespace {

/// A transform of an even number of real points, by one of half as many complex points and real-FFT
/// post-processing (pre-processing, for real output). Terms 0 and n / 2 are real, and are handled apart.
template <class Real>
class HalvedLine final : public Line {
 public:
  HalvedLine(const FftContext& context, const recipe::FftStage& stage, std::unique_ptr<Line> inner)
      : routines_(context.routines),
        half_(stage.points()),
        real_input_(stage.kind == FftKind::real_input),
        inner_(std::move(inner)),
        factors_(recipe::postprocessing_table(context.ring, stage.length, context.inverse, real_input_,
                                              half_ / 2 + 1)) {}

  [[nodiscard]] i64 scratch_bytes(bool in_place, const Threads& threads) const override {
    return inner_->scratch_bytes(in_place || !real_input_, threads);
  }
  [[nodiscard]] i64 table_bytes() const override { return inner_->table_bytes() + factors_.bytes(); }

  void run(const std::byte* in, std::byte* out, const LineRun& run) const override {
    auto* const to = reinterpret_cast<Real*>(out);
    if (real_input_) {
      inner_->run(in, out, run);
      real_postprocess(out, out, run);
      to[2 * half_] = 2 * (to[0] - to[1]);
      to[0] = 2 * (to[0] + to[1]);
      to[1] = to[2 * half_ + 1] = 0;
    } else {
      const Real first = reinterpret_cast<const Real*>(in)[0];
      const Real last = reinterpret_cast<const Real*>(in)[2 * half_];
      real_postprocess(in, out, run);
      to[0] = first + last;
      to[1] = first - last;
      inner_->run(out, out, run);
    }
  }

 private:
  void real_postprocess(const std::byte* from, std::byte* to, const LineRun& run) const {
    by_parts(run, half_ / 2, [&](i64 begin, i64 end) {
      routines_.real_postprocess(from, factors_.data(), half_, begin + 1, end + 1, to);
    });
  }

  const FftRoutines& routines_;
  i64 half_;
  bool real_input_;
  std::unique_ptr<Line> inner_;
  recipe::ComplexTable factors_;
};

/// A transform of an odd number of real points, as a complex one.
template <class Real>
class WidenedLine final : public Line {
 public:
  WidenedLine(const FftContext& context, const recipe::FftStage& stage, std::unique_ptr<Line> inner)
      : routines_(context.routines),
        n_(stage.length),
        real_input_(stage.kind == FftKind::real_input),
        buffer_bytes_(round_up(n_ * context.point_bytes(), workspace_alignment)),
        inner_(std::move(inner)) {}

  [[nodiscard]] i64 scratch_bytes(bool /*in_place*/, const Threads& threads) const override {
    return 2 * buffer_bytes_ + inner_->scratch_bytes(false, threads);
  }
  [[nodiscard]] i64 table_bytes() const override { return inner_->table_bytes(); }

  void run(const std::byte* in, std::byte* out, const LineRun& run) const override {
    const auto* const from = reinterpret_cast<const Real*>(in);
    auto* const to = reinterpret_cast<Real*>(out);
    auto* const points = reinterpret_cast<Real*>(run.scratch);
    const auto* const terms = reinterpret_cast<const Real*>(run.scratch + buffer_bytes_);
    const i64 half = n_ / 2 + 1;
    if (real_input_) {
      static constexpr Real zero = 0;
      zip_runs<Real>(routines_, {from, 1, 1}, {&zero, 0, 1}, n_, points, run);
    } else {
      copy_run<Real>(routines_, {from, 1, 1}, 2 * half, points, run);
      zip_runs<Real>(routines_, {from + n_ - 1, -2, 1}, {from + n_, -2, -1}, half - 1, points + 2 * half,
                     run);
      points[1] = 0;
    }
    inner_->run(run.scratch, run.scratch + buffer_bytes_,
                {run.scratch + 2 * buffer_bytes_, run.threads, run.progress});
    copy_run<Real>(routines_, {terms, real_input_ ? 1 : 2, 1}, real_input_ ? 2 * half : n_, to, run);
    if (real_input_) to[1] = 0;
  }

 private:
  const FftRoutines& routines_;
  i64 n_;
  bool real_input_;
  i64 buffer_bytes_;
  std::unique_ptr<Line> inner_;
};

}  // namespace

std::unique_ptr<Line> real_line(const FftContext& context, const recipe::FftStage& stage,
                                std::unique_ptr<Line> inner) {
  return stage.halved ? make_line<HalvedLine>(context, stage, std::move(inner))
                      : make_line<WidenedLine>(context, stage, std::move(inner));
}

}  // namespace papilio::cpu
