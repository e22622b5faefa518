// The four-step algorithm with a stage of its own for each factor, so that any algorithm can do either. It
// keeps the convolutions of large primes short, and an odd real transform needs only half of its rows.
//
// Point j1 n2 + j2 is cell (j1, j2) of a matrix. Its columns are transformed, cell (k1, j2) is multiplied by
// w^(k1 j2), and its rows are transformed. Cell (k1, k2) is then term k2 n1 + k1. A real output goes
// backwards.
#include "base/element.hpp"
#include "fft/cpu/stage.hpp"

namespace papilio::cpu {
namespace {

template <class Real>
class SplitLine final : public Line {
 public:
  SplitLine(const FftContext& context, const Processor& processor, const recipe::FftStage& stage)
      : routines_(context.routines),
        stager_(processor.isa, context.ring),
        kind_(stage.parts[0].kind),
        n1_(stage.parts[0].length),
        n2_(stage.parts[1].length),
        rows_(stage.parts[1].shape[0]),
        span_(std::min({n2_, std::max(min_span, round_up(n2_ / span_share, min_span)), part_points})),
        matrix_bytes_(round_up(n1_ * n2_ * context.point_bytes(), workspace_alignment)),
        root_bits_(recipe::root_table_bits(n1_ * n2_)),
        roots_(recipe::root_table(rings::complex128, n1_ * n2_, context.inverse, root_bits_)),
        fine_(context.ring, rows_ * span_) {
    for (std::size_t index = 0; index < stages_.size(); ++index) {
      recipe::FftStage part = stage.parts[index];
      if (index == 0) part.scale = stage.inner_scale();
      stages_[index] = make_stage(processor, context.ring, context.inverse, part);
      routes_[index] = stages_[index]->route(part.shape, {n2_, 1}, {n2_, 1});
    }
    const recipe::Roots roots(n1_ * n2_, context.inverse);
    for (i64 k = 0; k < rows_; ++k) {
      for (i64 j = 0; j < span_; ++j) {
        check_cancelled(k * span_ + j);
        const recipe::Precise root = roots(k * j);
        fine_.set(k * span_ + j, {root.re - 1, root.im});
      }
    }
  }

  [[nodiscard]] i64 scratch_bytes(bool /*in_place*/, const Threads& threads) const override {
    return matrix_bytes_ +
           std::max(routes_[0]->workspace_bytes(false, threads), routes_[1]->workspace_bytes(true, threads));
  }
  [[nodiscard]] i64 table_bytes() const override {
    return stages_[0]->table_bytes() + stages_[1]->table_bytes() + roots_.bytes() + fine_.bytes();
  }

  void run(const std::byte* in, std::byte* out, const LineRun& run) const override {
    std::byte* const matrix = run.scratch;
    const auto transform = [&](int index, const std::byte* from, std::byte* to, int turn) {
      routes_[index]->run(from, to, {matrix + matrix_bytes_, run.threads, run.progress.part(turn, 2)});
    };
    auto* const cells = reinterpret_cast<Real*>(matrix);
    if (kind_ == FftKind::real_output) {
      transpose(const_cast<std::byte*>(in), matrix, false, run);
      mirror(cells, run);
      transform(1, matrix, matrix, 0);
      twist(cells, run);
      transform(0, matrix, out, 1);
      return;
    }
    transform(0, in, matrix, 0);
    twist(cells, run);
    transform(1, matrix, matrix, 1);
    if (kind_ == FftKind::real_input) mirror(cells, run);
    transpose(out, matrix, true, run);
  }

 private:
  /// A row's twists are products of a coarse one for each span of its cells, and of a table for one span.
  /// That is the row over `span_share`, within limits.
  static constexpr i64 min_span = 64;
  static constexpr i64 span_share = 16;

  void twist(Real* cells, const LineRun& run) const {
    const i64 spans = divide_up(n2_, span_);
    const i64 together = std::max<i64>(1, part_points / span_);
    const i64 count = (rows_ - 1) * spans;
    run.threads.for_each({divide_up(count, together), part_points}, {}, [&](i64 task, int /*worker*/) {
      for (i64 index = task * together; index < std::min(count, (task + 1) * together); ++index) {
        const i64 k = 1 + index / spans;
        const i64 j = index % spans * span_;
        routines_.rotate(cells + 2 * (k * n2_ + j), fine_.data() + k * span_ * 2 * sizeof(Real),
                         math::power_of<double>({roots_.data(), root_bits_}, k * j),
                         std::min(span_, n2_ - j));
      }
    });
  }

  /// Cell (k1, k2) of a real transform is the conjugate of cell (n1 - k1, n2 - 1 - k2), or of (0, n2 - k2) if
  /// k1 is 0. The lower rows' left half comes from the upper rows' right half, or for a real output the other
  /// way round.
  void mirror(Real* cells, const LineRun& run) const {
    const i64 half = n2_ / 2;
    const auto reflect = [&](const Real* last, Real* to) {
      zip_runs<Real>(routines_, {last, -2, 1}, {last + 1, -2, -1}, half, to, run);
    };
    for (i64 k = 1; k < rows_; ++k) {
      Real* const right = cells + 2 * (k * n2_ + half + 1);
      Real* const left = cells + 2 * (n1_ - k) * n2_;
      kind_ == FftKind::real_input ? reflect(right + 2 * (half - 1), left)
                                   : reflect(left + 2 * (half - 1), right);
    }
    if (kind_ == FftKind::real_output) reflect(cells + 2 * half, cells + 2 * (half + 1));
    cells[1] = 0;
  }

  /// Copies terms from the matrix to the line, or else the other way.
  void transpose(std::byte* line, std::byte* matrix, bool to_line, const LineRun& run) const {
    constexpr i64 point_bytes = 2 * sizeof(Real);
    const auto copy = [&](i64 first, i64 columns, i64 rows) {
      const LineSet terms{line + first * n1_ * point_bytes, math::complex_type<Real>, 1, n1_};
      const LineSet cells{matrix + first * point_bytes, math::complex_type<Real>, n2_, 1};
      to_line ? stager_.copy(cells, terms, rows, columns) : stager_.copy(terms, cells, rows, columns);
    };
    const i64 columns = kind_ == FftKind::complex ? n2_ : n2_ / 2;
    const i64 width = round_up(divide_up(part_points, n1_), 32);
    run.threads.for_each(
        {divide_up(columns, width), static_cast<double>(width * n1_)}, {},
        [&](i64 task, int /*worker*/) { copy(task * width, std::min(width, columns - task * width), n1_); });
    if (kind_ != FftKind::complex) copy(columns, 1, rows_);
  }

  const FftRoutines& routines_;
  Stager stager_;
  FftKind kind_;
  i64 n1_;
  i64 n2_;
  /// How many of the rows are transformed.
  i64 rows_;
  i64 span_;
  i64 matrix_bytes_;
  int root_bits_;
  recipe::ComplexTable roots_;
  recipe::ComplexTable fine_;
  /// Those of the columns, and of the rows.
  std::array<std::unique_ptr<Stage>, 2> stages_;
  std::array<std::unique_ptr<Route>, 2> routes_;
};

}  // namespace

std::unique_ptr<Line> split_line(const FftContext& context, const Processor& processor,
                                 const recipe::FftStage& stage) {
  return make_line<SplitLine>(context, processor, stage);
}

}  // namespace papilio::cpu
