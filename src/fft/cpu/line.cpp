// Lines of one pass, and the two kinds that wrap another line: Bluestein's algorithm, and real transforms.
#include "fft/cpu/line.hpp"

#include <algorithm>
#include <cstring>

#include "fft/chirp.hpp"
#include "runtime/plan_cache.hpp"

namespace papilio::cpu {
namespace {

/// The points in one task of a pointwise loop.
constexpr i64 part_points = 1 << 13;

/// Calls `body(first, end)` on parts of [0, count), in parallel.
template <class Body>
void by_parts(const LineRun& run, i64 count, const Body& body) {
  if (count <= part_points) return body(0, count);
  run.threads.for_each({divide_up(count, part_points), part_points}, {}, [&](i64 part, int /*worker*/) {
    body(part * part_points, std::min(count, (part + 1) * part_points));
  });
}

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

/// Bluestein's algorithm. With the chirp c[j] = w^(j^2 / 2), w^(j k) = c[j] c[k] conj(c[k - j]). So term k is
/// c[k] times term k of the convolution of x c with conj(c), which two transforms of the padded length give.
class BluesteinLine final : public Line {
 public:
  BluesteinLine(const FftContext& context, const recipe::FftStage& stage)
      : routines_(context.routines),
        point_bytes_(context.point_bytes()),
        points_(stage.points()),
        padded_(stage.padded),
        buffer_bytes_(round_up(padded_ * point_bytes_, workspace_alignment)),
        inner_(shared_line({context.routines, context.machine, context.ring, false, context.fetches_ahead},
                           stage.passes)),
        chirp_(stage.chirp->factors(context.ring, context.inverse, kept_of(points_))),
        spectrum_(
            stage.chirp->spectrum(context.ring, context.inverse, stage.inner_scale(), kept_of(padded_))) {}

  [[nodiscard]] i64 scratch_bytes(bool /*in_place*/, const Threads& threads) const override {
    return 2 * buffer_bytes_ + inner_->scratch_bytes(false, threads);
  }
  [[nodiscard]] i64 table_bytes() const override {
    return inner_->table_bytes() + chirp_.bytes() + spectrum_.bytes();
  }

  void run(const std::byte* in, std::byte* out, const LineRun& run) const override {
    std::byte* const first = run.scratch;
    std::byte* const second = first + buffer_bytes_;
    const auto multiply = [&](const std::byte* from, const recipe::ComplexTable& factors, i64 count,
                              std::byte* to, bool before, bool after) {
      const i64 kept = kept_of(count);
      const auto part = [&](i64 begin, i64 end, bool mirrors) {
        const i64 offset = begin * point_bytes_;
        routines_.multiply(from + offset, factors.data() + (mirrors ? count * point_bytes_ - offset : offset),
                           end - begin, to + offset,
                           {before, after, mirrors, mirrors && &factors == &chirp_ && count % 2 != 0});
      };
      by_parts(run, kept, [&](i64 begin, i64 end) { part(begin, end, false); });
      by_parts(run, count - kept, [&](i64 begin, i64 end) { part(kept + begin, kept + end, true); });
    };
    // The inverse transform is the forward one between two conjugations, which the products apply.
    multiply(in, chirp_, points_, first, false, false);
    std::memset(first + points_ * point_bytes_, 0, (padded_ - points_) * point_bytes_);
    inner_->run(first, second, {second + buffer_bytes_, run.threads, run.progress.part(0, 2)});
    multiply(second, spectrum_, padded_, second, false, true);
    inner_->run(second, first, {second + buffer_bytes_, run.threads, run.progress.part(1, 2)});
    multiply(first, chirp_, points_, out, true, false);
  }

 private:
  /// The tables are symmetric, so they keep only the packets that hold their first half.
  static i64 kept_of(i64 entries) { return std::min(entries, round_up(entries / 2 + 1, 16)); }

  const FftRoutines& routines_;
  i64 point_bytes_;
  i64 points_;
  i64 padded_;
  i64 buffer_bytes_;
  std::shared_ptr<const Line> inner_;
  recipe::ComplexTable chirp_;
  recipe::ComplexTable spectrum_;
};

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

}  // namespace

std::unique_ptr<Line> line_of(const FftContext& context, const recipe::FftStage& stage) {
  std::unique_ptr<Line> line = stage.padded > 0 ? std::make_unique<BluesteinLine>(context, stage)
                                                : smooth_line(context, stage.passes, stage.inner_scale());
  if (!stage.halved) return line;
  if (context.ring == rings::complex64)
    return std::make_unique<HalvedLine<float>>(context, stage, std::move(line));
  return std::make_unique<HalvedLine<double>>(context, stage, std::move(line));
}

}  // namespace papilio::cpu
