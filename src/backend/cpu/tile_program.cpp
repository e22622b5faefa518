// Runs overlap-save convolution. A tile is filled during its first step and drained during its last.
#include <algorithm>
#include <atomic>

#include "backend/cpu/programs.hpp"
#include "backend/cpu/sweep.hpp"

namespace papilio::cpu {
namespace {

/// Rough nanoseconds for one byte of one step.
constexpr double step_time = 0.03;
/// Bytes of each row of a step that are done at a time, where a step is cut up.
constexpr i64 strip_bytes = 4096;
/// Tasks for each thread, so that all end at about the same time.
constexpr i64 tasks_for_balance = 4;

/// Where a tile lies on an array: its cell 0 is the array's `corner`, and its cells before `first` are
/// absent.
struct Window {
  const math::Grid* grid;
  i64 corner[2];
  i64 first[2];
};

class TileProgram final : public recipe::ConvolutionProgram {
 public:
  TileProgram(const Processor& processor, const recipe::Convolution& convolution)
      : team_(processor.team),
        recipe_(convolution),
        routines_(convolution.network.ring == recipe::Ring::complex64 ? processor.routines.complex64
                                                                      : processor.routines.complex128),
        point_bytes_(recipe::point_bytes(convolution.network.ring)),
        part_bytes_(processor.machine.vector_bytes),
        tile_bytes_(convolution.network.points * point_bytes_),
        tables_(convolution.network, static_cast<int>(2 * part_bytes_ / point_bytes_), processor.machine),
        fill_filter_(routines_.fill(convolution.filter_type)),
        fill_signal_(routines_.fill(convolution.signal_type)),
        drain_(routines_.drain(convolution.result_type)) {
    const std::vector<recipe::Step>& steps = convolution.network.steps;
    leaf_points_ = steps.back().radix * 2 * part_bytes_ / point_bytes_;
    forward_ =
        both_ways_ = {{}, point_bytes_, resident_points(processor.machine, point_bytes_, leaf_points_)};
    for (std::size_t index = 0; index < steps.size(); ++index) {
      const recipe::Step& step = steps[index];
      const bool leaf = step.stride == 1;
      const StepRoutines both =
          leaf ? StepRoutines{routines_.filter, nullptr} : routines_.step(step.radix, step.twiddled);
      both_ways_.levels.push_back({&tables_[index], both.split, both.merge, step.radix, step.stride});
      forward_.levels.push_back(
          {&tables_[index], leaf ? routines_.spectrum : both.split, nullptr, step.radix, step.stride});
    }
    // Threads take a tile each, unless tiles are few and large: then they share each one.
    shares_tiles_ = convolution.tiles() < tasks_for_balance * team_.threads() &&
                    tile_bytes_ > processor.machine.cache_bytes;
  }

  [[nodiscard]] i64 workspace_bytes() const override {
    return tile_bytes_ * (1 + (shares_tiles_ ? 1 : team_.workers_for(all_tiles())));
  }
  [[nodiscard]] i64 table_bytes() const override { return tables_.bytes(); }

  void run(const math::Convolution& job, const recipe::Run& run) const override {
    const i64 tiles = recipe_.tiles();
    std::byte* const spectrum = run.workspace;
    const Window filter{&job.filter, {0, 0}, {0, 0}};
    transform({forward_, spectrum, nullptr, filter, fill_filter_, nullptr}, team_,
              run.progress.part(0, tiles + 1));

    std::atomic<bool> finite = true;
    const auto convolve = [&](i64 index, int worker, const Team& team, const recipe::Progress& progress) {
      const auto& [rows, columns] = recipe_.axes;
      const i64 y = index / columns.tiles * rows.step;
      const i64 x = index % columns.tiles * columns.step;
      const Window signal{&job.signal, {rows.origin + y, columns.origin + x}, {0, 0}};
      const Window result{&job.result, {y - rows.skip, x - columns.skip}, {rows.skip, columns.skip}};
      std::byte* const tile = spectrum + (1 + worker) * tile_bytes_;
      if (!transform({both_ways_, tile, spectrum, signal, fill_signal_, &result}, team, progress))
        finite = false;
    };
    if (shares_tiles_) {
      for (i64 index = 0; index < tiles; ++index) {
        run.progress.report(index + 1, tiles + 1);
        convolve(index, 0, team_, run.progress.part(index + 1, tiles + 1));
      }
    } else {
      team_.for_each(all_tiles(), run.progress.part(1, tiles + 1, tiles),
                     [&](i64 index, int worker) { convolve(index, worker, Team(), {}); });
    }
    if (!finite) mend(team_, job, run.progress.part(1, 1, 0));
  }

 private:
  struct Tile {
    const Sweep& sweep;
    std::byte* data;
    const std::byte* spectrum;
    const Window& source;
    ComplexRoutines::Fill fill;
    /// Null for the filter, which goes one way only.
    const Window* sink;
  };

  [[nodiscard]] double time_of(i64 points, std::size_t steps) const {
    return step_time * static_cast<double>(points * point_bytes_) * static_cast<double>(steps);
  }
  [[nodiscard]] Work all_tiles() const {
    return {recipe_.tiles(), time_of(recipe_.network.points, 2 * both_ways_.levels.size())};
  }

  /// The outer levels go strip by strip, until there are enough blocks for each task to take one whole.
  /// Returns whether the results are finite.
  bool transform(const Tile& tile, const Team& team, const recipe::Progress& progress) const {
    const std::vector<Level>& levels = tile.sweep.levels;
    const i64 points = recipe_.network.points;
    if (levels[0].stride < leaf_points_) {
      fill(tile, 0, points);
      tile.sweep.run(0, 0, tile.data, tile.spectrum);
      return drain(tile, 0, points);
    }
    std::size_t outer = 1;
    while (team.threads() > 1 && points / levels[outer - 1].stride < tasks_for_balance * team.threads() &&
           levels[outer].stride >= tile.sweep.resident_points) {
      ++outer;
    }
    bool finite = true;
    for (std::size_t level = 0; level < outer; ++level)
      by_strips(tile, level, false, team, progress.part(0, 1, 0));
    const i64 block_points = levels[outer - 1].stride;
    team.for_each({points / block_points, time_of(block_points, 2 * (levels.size() - outer))}, progress,
                  [&](i64 block, int /*worker*/) {
                    const i64 offset = block * block_points * point_bytes_;
                    tile.sweep.run(outer, block, tile.data + offset,
                                   tile.spectrum == nullptr ? nullptr : tile.spectrum + offset);
                  });
    for (std::size_t level = outer; tile.sink != nullptr && level-- > 0;) {
      finite = by_strips(tile, level, true, team, progress.part(1, 1, 0));
    }
    return finite;
  }

  bool by_strips(const Tile& tile, std::size_t index, bool up, const Team& team,
                 const recipe::Progress& progress) const {
    const Level& level = tile.sweep.levels[index];
    const i64 width = std::min(level.stride, strip_bytes / point_bytes_);
    const i64 strips = divide_up(level.stride, width);
    const i64 blocks = recipe_.network.points / (level.radix * level.stride);
    std::atomic<bool> finite = true;
    team.for_each(
        {blocks * strips, time_of(level.radix * width, 2)}, progress, [&](i64 task, int /*worker*/) {
          const i64 block = task / strips;
          const i64 column = task % strips * width;
          const i64 count = std::min(width, level.stride - column);
          const i64 first = block * level.radix * level.stride + column;
          for (int i = 0; index == 0 && !up && i < level.radix; ++i)
            fill(tile, first + i * level.stride, count);
          (up ? level.up : level.down)(
              *level.table, {tile.data + first * point_bytes_, nullptr, level.stride, count, block, 1});
          for (int i = 0; index == 0 && up && i < level.radix; ++i) {
            if (!drain(tile, first + i * level.stride, count)) finite = false;
          }
        });
    return finite;
  }

  /// Calls `visit(row, points, count, half)` for each piece of a row of the array that lies on these points
  /// of a tile, in each half of the folded axis.
  template <class Visit>
  void for_each_row(const Window& window, std::byte* data, i64 point, i64 count, const Visit& visit) const {
    const math::Grid& grid = *window.grid;
    const int folded = recipe_.folded_axis();
    const i64 width = recipe_.axes[1].tile / (folded == 1 ? 2 : 1);
    const i64 next = recipe_.axes[0].tile > 1 ? grid.stride[0] : strip_bytes / point_bytes_;
    for (const i64 end = point + count; point < end;) {
      const i64 piece = std::min(end - point, width - point % width);
      for (const int half : {0, 1}) {
        i64 local[2] = {point / width, point % width};
        local[folded] += half * recipe_.axes[folded].tile / 2;
        const i64 y = window.corner[0] + local[0];
        const i64 x = window.corner[1] + local[1];
        const bool present = local[0] >= window.first[0] && y >= 0 && y < grid.extent[0];
        visit(Row{grid.data, y * grid.stride[0] + x * grid.stride[1], grid.stride[1],
                  std::max(window.first[1] - local[1], -x), present ? grid.extent[1] - x : 0,
                  next * point_bytes_ / 2},
              data + point * point_bytes_, piece, half);
      }
      point += piece;
    }
  }

  void fill(const Tile& tile, i64 point, i64 count) const {
    for_each_row(tile.source, tile.data, point, count,
                 [&](const Row& row, std::byte* points, i64 piece, int half) {
                   tile.fill(row, points + half * part_bytes_, piece);
                 });
  }

  /// The result is mirrored, so its first half is the imaginary part.
  [[nodiscard]] bool drain(const Tile& tile, i64 point, i64 count) const {
    if (tile.sink == nullptr) return true;
    bool finite = true;
    const double scale = 1 / static_cast<double>(recipe_.network.points);
    for_each_row(*tile.sink, tile.data, point, count,
                 [&](const Row& row, std::byte* points, i64 piece, int half) {
                   finite = drain_(row, points + (1 - half) * part_bytes_, piece, scale) && finite;
                 });
    return finite;
  }

  const Team& team_;
  recipe::Convolution recipe_;
  const ComplexRoutines& routines_;
  i64 point_bytes_;
  i64 part_bytes_;
  i64 tile_bytes_;
  Tables tables_;
  ComplexRoutines::Fill fill_filter_;
  ComplexRoutines::Fill fill_signal_;
  ComplexRoutines::Drain drain_;
  i64 leaf_points_;
  Sweep forward_;
  Sweep both_ways_;
  bool shares_tiles_;
};

}  // namespace

std::unique_ptr<recipe::ConvolutionProgram> tile_program(const Processor& processor,
                                                         const recipe::Convolution& convolution) {
  return std::make_unique<TileProgram>(processor, convolution);
}

}  // namespace papilio::cpu
