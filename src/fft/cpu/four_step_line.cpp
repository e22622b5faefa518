// The four-step algorithm: a line as a matrix, in two or three passes over its columns. The indices (j1, j2,
// j3) are those of recipe::FftPass; with two passes, n2 is 1. The first pass transposes as it writes, so in
// place it needs a copy of the line, or else a transpose beforehand, as in the six-step algorithm.
#include <algorithm>
#include <cstring>

#include "fft/cpu/line.hpp"

namespace papilio::cpu {
namespace {

/// A full table of twists beats multiplying them out while it takes at most L2's size over this.
constexpr i64 table_share_of_cache = 8;

class FourStepLine final : public Line {
 public:
  FourStepLine(const FftContext& context, const std::vector<recipe::FftPass>& passes, double scale)
      : routines_(context.routines),
        point_bytes_(context.point_bytes()),
        n1_(passes.front().length),
        n2_(passes.size() > 2 ? passes[1].length : 1),
        n3_(passes.back().length),
        bytes_(n1_ * n2_ * n3_ * point_bytes_),
        swaps_(n1_ == n3_ && is_power_of_two(n1_) && bytes_ > context.machine.cache_bytes),
        full_table_(n2_ == 1 && bytes_ <= context.machine.cache_bytes / table_share_of_cache) {
    passes_.reserve(passes.size());
    for (const recipe::FftPass& pass : passes) {
      const bool last = &pass == &passes.back();
      passes_.emplace_back(context, pass, last ? Steps::Use::columns : Steps::Use::kept_columns, scale);
      const i64 columns = last ? n1_ * n2_ : passes_.size() == 1 ? n3_ : n1_;
      tile_bytes_ = std::max(tile_bytes_, passes_.back().tile_bytes(columns));
    }
    make_twiddles(context);
  }

  [[nodiscard]] i64 scratch_bytes(bool in_place, const Threads& threads) const override {
    return copy_bytes(in_place) + threads.count() * worker_bytes(in_place);
  }
  [[nodiscard]] i64 table_bytes() const override {
    i64 bytes = roots_.bytes() + packets_.bytes();
    for (const Steps& steps : passes_) bytes += steps.table_bytes();
    return bytes;
  }

  void run(const std::byte* in, std::byte* out, const LineRun& run) const override {
    const bool in_place = in == out;
    std::byte* const middle = copy_bytes(in_place) > 0 ? run.scratch : out;
    std::byte* const tiles = run.scratch + copy_bytes(in_place);
    const auto for_each_tile = [&](const Steps& steps, i64 matrices, i64 columns, const auto& body) {
      const i64 count = steps.tiles(columns);
      if (matrices == 1 && count == 1) return body(0, 0, steps.tile(tiles, 0, columns));
      run.threads.for_each({matrices * count, steps.nanoseconds()},
                           run.progress.part(&steps - passes_.data(), std::ssize(passes_)),
                           [&](i64 task, int worker) {
                             body(task / count, steps.first_column(task % count),
                                  steps.tile(tiles + worker * worker_bytes(in_place), task % count, columns));
                           });
    };

    const bool swapped = in_place && swaps_;
    if (swapped) swap_ends(out, tiles, run);
    for_each_tile(passes_.front(), n2_, n3_, [&](i64 j2, i64 j3, const Tile& tile) {
      Matrix rows = passes_.front().matrix(at(middle, (j3 * n2_ + j2) * n1_), n2_ * n1_, n1_, n3_);
      if (swapped) {
        std::byte* const columns = static_cast<std::byte*>(tile.data) + tile_bytes_;
        routines_.transpose(rows, tile.width, n1_, {columns, tile.width});
        passes_.front().begin(columns, tile.width, tile);
        rows.storing = Storing::plainly;  // They are in cache now.
      } else {
        passes_.front().begin(at(in, j2 * n3_ + j3), n2_ * n3_, tile);
      }
      routines_.twist_transposed(full_table_ ? Twist{{}, 0, at(packets_.data(), j3 * n1_)}
                                             : Twist{roots(), j2 * n3_ + j3, packets_.data()},
                                 tile, n1_, rows);
    });
    if (n2_ > 1) {
      for_each_tile(passes_[1], n3_, n1_, [&](i64 j3, i64 k1, const Tile& tile) {
        std::byte* const first = at(middle, j3 * n2_ * n1_ + k1);
        passes_[1].begin(first, n1_, tile);
        routines_.twist({roots(), j3 * n1_, nullptr}, tile, n2_, {first, n1_});
      });
    }
    for_each_tile(passes_.back(), 1, n1_ * n2_, [&](i64 /*matrix*/, i64 column, const Tile& tile) {
      passes_.back().begin(at(middle, column), n1_ * n2_, tile);
      passes_.back().finish(tile, at(out, column), n1_ * n2_);
    });
  }

 private:
  template <class Byte>
  Byte* at(Byte* data, i64 point) const {
    return data + point * point_bytes_;
  }
  [[nodiscard]] math::RootTable roots() const { return {roots_.data(), root_bits_}; }
  [[nodiscard]] i64 copy_bytes(bool in_place) const {
    return in_place && !swaps_ ? round_up(bytes_, workspace_alignment) : 0;
  }
  [[nodiscard]] i64 worker_bytes(bool in_place) const { return (in_place && swaps_ ? 2 : 1) * tile_bytes_; }

  void make_twiddles(const FftContext& context) {
    const i64 points = n1_ * n2_ * n3_;
    const int lanes = routines_.lanes;
    const recipe::Roots roots(points, context.inverse);
    const i64 packets = full_table_ ? divide_up(n3_, lanes) : 1;
    packets_ = {context.ring, packets * n1_ * lanes};
    for (i64 packet = 0; packet < packets; ++packet) {
      const i64 column = std::min(packet * lanes, n3_ - lanes);
      for (int lane = 0; lane < lanes; ++lane) {
        const i64 step = column + context.point_of(lane);
        for (i64 k = 0; k < n1_; ++k) context.set_lane(packets_, packet * n1_ + k, lane, roots(k * step));
      }
    }
    root_bits_ = recipe::root_table_bits(points);
    if (!full_table_) roots_ = recipe::root_table(rings::complex128, points, context.inverse, root_bits_);
  }

  /// Transposes (j1, j2, j3) to (j3, j2, j1) in place, for n1 = n3, by swapping square blocks. Each tile of
  /// the first pass then writes where it has read.
  void swap_ends(std::byte* data, std::byte* tiles, const LineRun& run) const {
    const i64 side = std::min(n1_, power_of_two(log2_down(passes_.front().width())));
    const i64 strips = n1_ / side;
    const i64 stride = n2_ * n1_;
    run.threads.for_each(
        {n2_ * strips, passes_.front().nanoseconds()}, run.progress.part(0, 1, 0), [&](i64 task, int worker) {
          std::byte* const kept = tiles + worker * worker_bytes(true);
          std::byte* const matrix = at(data, task / strips * n1_);
          const i64 y = task % strips * side;
          for (i64 x = y; x < n1_; x += side) {
            const Matrix upper{at(matrix, y * stride + x), stride};
            std::byte* const lower = at(matrix, x * stride + y);
            routines_.transpose(upper, side, side, {kept, side});
            if (x != y) routines_.transpose({lower, stride}, side, side, upper);
            for (i64 row = 0; row < side; ++row)
              std::memcpy(at(lower, row * stride), at(kept, row * side), side * point_bytes_);
          }
        });
  }

  const FftRoutines& routines_;
  i64 point_bytes_;
  i64 n1_;
  i64 n2_;
  i64 n3_;
  i64 bytes_;
  /// Whether a run in place uses swap_ends, and so needs no copy.
  bool swaps_;
  bool full_table_;
  std::vector<Steps> passes_;
  i64 tile_bytes_ = 0;
  int root_bits_ = 0;
  /// The tables of the first pass's Twist.
  recipe::ComplexTable roots_;
  recipe::ComplexTable packets_;
};

}  // namespace

std::unique_ptr<Line> four_step_line(const FftContext& context, const std::vector<recipe::FftPass>& passes,
                                     double scale) {
  return std::make_unique<FourStepLine>(context, passes, scale);
}

}  // namespace papilio::cpu
