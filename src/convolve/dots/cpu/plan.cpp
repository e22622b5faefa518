// Runs direct sums by dot products on a CPU.
#include "convolve/cpu/window.hpp"
#include "convolve/direct/cell_sum.hpp"
#include "convolve/dots/cpu/routines.hpp"
#include "convolve/dots/recipe.hpp"

namespace papilio::cpu {
namespace {

using math::Role;

class DotPlan final : public MethodPlan {
 public:
  DotPlan(const Processor& processor, const recipe::DotProducts& convolution)
      : threads_(processor.threads),
        tiling_(convolution.tiling),
        shares_(convolution.shares),
        format_(processor, tiling_.network.ring, TileFormat::Kind::real),
        dots_(format_.type == Type::float32 ? PAPILIO_ROUTINES(processor.isa, dot_routine<float>())
                                            : PAPILIO_ROUTINES(processor.isa, dot_routine<double>())),
        lift_(recipe::weight_lift(convolution.job, format_.type)) {
    reserve(convolution.workspace_bytes);
  }

  void run(const math::Convolution& job, const Run& run) const override {
    const recipe::Tiling::Count count = tiling_.count(job);
    const i64 step = tiling_.cuts.back().step;
    const auto tile_at = [&](i64 number) {
      return math::Tile(job, tiling_.cuts.data(), number / count.tiles, number % count.tiles);
    };
    auto* const kept = reinterpret_cast<Sum*>(run.workspace);
    const double time = task_time::packet_term * recipe::taps_of(job) * static_cast<double>(step + 4);
    threads_.for_each({count.all() * shares_, time / static_cast<double>(shares_)}, run.progress,
                      [&](i64 task, int /*worker*/, const Progress& inner) {
                        const math::Tile tile = tile_at(task / shares_);
                        std::array<Sum, recipe::max_dot_cells> own;
                        sum_share(tile, task % shares_, shares_ > 1 ? kept + task * step : own.data(), inner);
                        if (shares_ == 1) write(tile, own.data(), inner);
                      });
    for (i64 number = 0; number < count.all() && shares_ > 1; ++number)
      write(tile_at(number), kept + number * shares_ * step, run.progress.part(1, 1, 0));
  }

 private:
  using Sum = math::Complex<double>;
  /// Room for one part of a piece, or of the signal under it.
  struct alignas(64) Buffer
      : std::array<std::byte, (recipe::max_dot_taps + 2 * recipe::max_dot_cells) * sizeof(double)> {};

  /// Sums a share of the pieces for each cell of a tile.
  void sum_share(math::Tile tile, i64 share, Sum* sums, const Progress& progress) const {
    const math::Convolution& job = tile.job;
    const int last = job.rank - 1;
    const math::Cut& cut = tile.cuts[last];
    const i64 cells = tile.cells();
    const auto pieces_on = [&](int axis) { return divide_up(job.axes[axis].filter, tile.cuts[axis].piece); };
    i64 pieces = 1;
    for (int axis = 0; axis <= last; ++axis) pieces *= pieces_on(axis);
    const i64 each = divide_up(pieces, shares_);

    std::array<std::array<math::CompensatedSum, recipe::max_dot_cells>, 2> totals{};
    std::array<double, recipe::max_dot_cells> found;
    Buffer signal_buffer;
    std::array<Buffer, 2> weight_buffers;
    const int filter_parts = math::is_complex(job.filter.type) ? 2 : 1;
    // From the last piece to the first, the signal is read in one ascending stream.
    for (i64 piece = std::min(pieces, (share + 1) * each) - 1; piece >= share * each; --piece) {
      i64 rest = piece;
      for (int axis = last; axis >= 0; rest /= pieces_on(axis--))
        tile.tap.on[axis] = rest % pieces_on(axis) * tile.cuts[axis].piece;
      if (!tile.meets_signal()) continue;
      if (piece % 64 == 63) progress.report(0, 1);
      const i64 taps = tile.side(Role::filter, last).end;
      std::array<const void*, 2> weights{};
      for (int part = 0; part < filter_parts; ++part)
        weights[part] = reversed_taps(tile, part, weight_buffers[part]);
      for (int p = 0; p < math::parts_of(job); ++p) {
        const void* const signal =
            Window(format_, tile, Role::signal, {.part = p})
                .view(signal_buffer.data(), cut.piece - taps, cells + taps - 1, p == 0);
        for (int q = 0; q < filter_parts; ++q) {
          dots_({signal, weights[q], taps, p * q == 1 ? -lift_ : lift_, cells, found.data()});
          for (i64 cell = 0; cell < cells; ++cell) totals[p ^ q][cell].add(found[cell]);
        }
      }
    }
    for (i64 cell = 0; cell < cells; ++cell) sums[cell] = {totals[0][cell].total(), totals[1][cell].total()};
  }

  /// One part of a tile's piece, from its last tap to its first: where it lies, or else in the buffer.
  [[nodiscard]] const void* reversed_taps(const math::Tile& tile, int part, Buffer& buffer) const {
    const math::Convolution& job = tile.job;
    const math::Side row = tile.side(Role::filter, job.rank - 1);
    char* tap = job.filter.data + (row.end - 1) * row.stride + i64{part} * math::part_bytes(job.filter.type);
    for (int axis = 0; axis < job.rank; ++axis)
      tap += tile.side(Role::filter, axis).corner * job.axes[axis].filter_stride;
    if (job.filter.type == format_.type && row.stride == -format_.real_bytes && !job.flushes) return tap;
    const Staging staging{format_.lanes, part == 1 && job.filter.conjugated ? -1.0 : 1.0,
                          job.flushes ? math::range_of(job.filter.type).min_normal : 0, 0};
    format_.routines.fill(math::part_of(job.filter.type))({tap, -row.stride, 0, row.end, 0}, staging,
                                                          buffer.data());
    return buffer.data();
  }

  /// Joins a tile's shares. A cell that is not finite is summed by itself: the zeros that stand for absent
  /// cells may have met an infinity, or a lifted sum may have overflowed.
  void write(const math::Tile& tile, const Sum* sums, const Progress& progress) const {
    const math::Convolution& job = tile.job;
    math::Index at = tile.at;
    for (i64 cell = 0; cell < tile.cells(); ++cell, ++at.on[job.rank - 1]) {
      math::CompensatedSum re;
      math::CompensatedSum im;
      for (i64 share = 0; share < shares_; ++share) {
        re.add(sums[share * tiling_.cuts.back().step + cell].re);
        im.add(sums[share * tiling_.cuts.back().step + cell].im);
      }
      char* const to = math::result_cell(job, at);
      math::write_cell(to, job.result.type, {re.total() / lift_, im.total() / lift_}, job.flushes);
      if (math::is_finite_cell(to, job.result.type)) continue;
      math::write_float_cell(job, at);
      progress.report(0, 1);
    }
  }

  const Threads& threads_;
  recipe::Tiling tiling_;
  i64 shares_;
  TileFormat format_;
  DotRoutine dots_;
  double lift_;
};

}  // namespace

std::unique_ptr<MethodPlan> make_plan(const Processor& processor, const recipe::DotProducts& convolution) {
  return std::make_unique<DotPlan>(processor, convolution);
}

}  // namespace papilio::cpu
