// Runs sliding sums on a CPU.
#include <atomic>
#include <deque>

#include "base/bytes.hpp"
#include "convolve/sliding/cpu/tile.hpp"
#include "device/cpu/processor.hpp"

namespace papilio::cpu {
namespace {

/// The weights of one dense filter, reversed, in the row-major order of a frame.
class Weights {
 public:
  Weights(const math::Convolution& job, const recipe::Frame& frame, const char* filter) {
    read(job, frame, frame.first_convolved, filter);
  }

  [[nodiscard]] std::span<double> all() { return std::span(values_).first(count_); }
  [[nodiscard]] const recipe::WeightBounds& bounds() const { return bounds_; }

 private:
  void read(const math::Convolution& job, const recipe::Frame& frame, int place, const char* first) {
    const math::Axis& axis = frame.axis(job, place);
    for (i64 tap = axis.filter - 1; tap >= 0; --tap) {
      const char* const cell = first + tap * axis.filter_stride;
      if (place < frame.columns()) {
        read(job, frame, place + 1, cell);
      } else {
        bounds_.add(values_[count_++] = math::read_real<double>(cell, job.filter.type));
      }
    }
  }

  std::array<double, recipe::max_sliding_taps> values_;
  std::size_t count_ = 0;
  recipe::WeightBounds bounds_;
};

/// Joins the bounds of the filters of all items.
void join_bounds(const math::Convolution& job, const recipe::Frame& frame, int place, const char* filter,
                 recipe::WeightBounds& bounds) {
  if (place == frame.first_convolved) {
    // An inexact job sums the cells under a filter that is not finite in another way.
    const recipe::WeightBounds own = Weights(job, frame, filter).bounds();
    if (own.are_finite() || job.exact) bounds.join(own);
    return;
  }
  const math::Axis& axis = frame.axis(job, place);
  for (i64 item = 0; item < (axis.is_per_item() ? axis.length : 1); ++item)
    join_bounds(job, frame, place + 1, filter + item * axis.filter_stride, bounds);
}

class SlidingPlan final : public AttemptPlan {
 public:
  SlidingPlan(const Processor& processor, const recipe::SlidingSums& convolution)
      : recipe_(convolution),
        frame_(recipe_.frame),
        routines_(PAPILIO_ROUTINES(processor.isa, sliding_routines())),
        vector_bytes_(processor.machine.vector_bytes),
        chain_terms_(recipe::chain_terms(recipe_)),
        prefetches_(recipe::cells_of(recipe_.job) *
                        (bytes_of(recipe_.job.signal.type) + bytes_of(recipe_.job.result.type)) >
                    processor.machine.cache_bytes / 2),
        is_box_(recipe_.factors && std::ranges::all_of(recipe_.factors->of,
                                                       [](const auto& one) { return one.weights.empty(); })),
        threads_(
            processor.threads.at_most(std::min<i64>(recipe_.memory_limit / recipe_.workspace_bytes,
                                                    processor.threads.workers_for(all_tiles(recipe_.job))))) {
    reserve(threads_.count() * recipe_.workspace_bytes);
    if (recipe_.factors) list_factors(*recipe_.factors);
  }

  [[nodiscard]] bool attempt(const math::Convolution& job, const Run& run) const override {
    if (recipe_.factors)
      return sum_tiles(job, recipe_.lanes, {recipe_, bytes_of(recipe_.lanes.type)}, run,
                       [&](SlidingTile& tile, const Progress& /*progress*/) { return tile.sum(lists_); });
    const bool has_items = std::ranges::any_of(recipe::axes_of(job), &math::Axis::is_per_item);
    Weights shared(job, frame_, job.filter.data);
    recipe::WeightBounds bounds;
    if (has_items) {
      join_bounds(job, frame_, 0, job.filter.data, bounds);
    } else {
      bounds = shared.bounds();
    }
    const std::optional<recipe::Lanes> lanes = lanes_for(recipe_, bounds, true);
    if (!lanes) return false;
    const recipe::SlidingBuffers buffers(recipe_, bytes_of(lanes->type));
    const auto with_taps = [&](Weights& weights, const auto& use) {
      const bool has_one_row = std::ssize(weights.all()) == frame_.axis(job, frame_.columns()).filter;
      Taps taps(lanes->type, has_one_row ? line_pitch(lanes->type) : buffers.levels[frame_.rows()].slab_bytes,
                lanes->are_whole ? recipe::max_sliding_taps : chain_terms_);
      if (lanes->are_whole)
        std::ranges::for_each(weights.all(), [&](double& weight) { weight /= bounds.unit; });
      list_filter(job, weights.all(), buffers.plane_bytes, bytes_of(lanes->type), taps);
      SlidingTile::TapLists lists{};
      lists[has_one_row ? frame_.columns() : frame_.rows()] = &taps;
      const bool is_finite = weights.bounds().are_finite();
      return use([&](SlidingTile& tile, const Progress& progress) {
        return is_finite ? tile.sum(lists) : tile.sum_cells(progress);
      });
    };
    if (!has_items)
      return with_taps(shared, [&](const auto& sum) { return sum_tiles(job, *lanes, buffers, run, sum); });
    return sum_tiles(job, *lanes, buffers, run, [&](SlidingTile& tile, const Progress& progress) {
      Weights own(job, frame_, tile.filter());
      return with_taps(own, [&](const auto& sum) { return sum(tile, progress); });
    });
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override { return std::ssize(factor_taps_) * i64{sizeof(Taps)}; }

  [[nodiscard]] Work all_tiles(const math::Convolution& job) const {
    Work work{1, 1};
    double terms = recipe_.factors ? 0 : recipe::taps_of(job);
    for (int place = 0; place <= frame_.channels(); ++place) {
      const math::Axis& axis = frame_.axis(job, place);
      if (recipe_.steps[place] < axis.length) work.tasks *= divide_up(axis.length, recipe_.steps[place]);
      work.nanoseconds_each *= static_cast<double>(recipe_.steps[place]);
      if (recipe_.factors && !recipe::is_box(recipe_, place)) terms += static_cast<double>(axis.filter);
    }
    work.nanoseconds_each *= task_time::sliding_cell + terms * task_time::sliding_term;
    return work;
  }

  /// Whether taps along the lines lie close together, and few of them lie a vector apart and can share a
  /// load.
  [[nodiscard]] bool has_close_taps(Type lanes) const {
    const i64 step = recipe_.steps[frame_.channels()] * bytes_of(lanes);
    return 2 * step < vector_bytes_ &&
           (vector_bytes_ % step != 0 ||
            frame_.axis(recipe_.job, frame_.columns()).filter * step <= 2 * vector_bytes_);
  }
  /// That of the taps of lines that are summed by themselves. Only the widest vectors gain from shuffles.
  [[nodiscard]] i64 line_pitch(Type lanes) const {
    return vector_bytes_ == 64 && has_close_taps(lanes) ? 0 : vector_bytes_;
  }

  void list_factors(const recipe::Factors& factors) {
    const recipe::Lanes& lanes = recipe_.lanes;
    const recipe::SlidingBuffers buffers(recipe_, bytes_of(lanes.type));
    for (int place = frame_.first_convolved; place <= frame_.columns(); ++place) {
      const i64 count = frame_.axis(recipe_.job, place).filter;
      // Bands go straight from the signal to the result, so the rows get a factor of 1 for that.
      const bool makes_bands =
          place == frame_.rows() && recipe::has_line_bands(recipe_) && has_close_taps(lanes.type);
      if ((count == 1 && !makes_bands) || recipe::is_box(recipe_, place)) continue;
      const recipe::Factors::Factor& factor = factors.of[frame_.order[place]];
      std::vector<double> weights(factor.weights.rbegin(), factor.weights.rend());
      weights.resize(count, 1);
      if (lanes.are_whole)
        std::ranges::for_each(weights, [&](double& weight) { weight /= factor.bounds.unit; });
      const bool is_line = place == frame_.columns();
      // A factor along the lines follows that of the rows in each band, unless its own taps share their
      // loads.
      const bool follows = lists_[frame_.rows()] != nullptr &&
                           (recipe_.steps[frame_.channels()] > 1 || has_close_taps(lanes.type));
      const i64 pitch = !is_line ? buffers.levels[place].slab_bytes : follows ? 0 : line_pitch(lanes.type);
      Taps& taps = factor_taps_.emplace_back(lanes.type, pitch,
                                             lanes.are_whole ? recipe::max_sliding_taps : chain_terms_);
      if (is_line) {
        taps.add_line(weights.data(), count, recipe_.steps[frame_.channels()]);
      } else {
        taps.add_column(0, weights.data(), 1, count);
      }
      taps.close();
      lists_[place] = &taps;
    }
  }

  void list_filter(const math::Convolution& job, std::span<const double> weights, i64 plane_bytes,
                   i64 lane_bytes, Taps& taps) const {
    const i64 rows = frame_.axis(job, frame_.rows()).filter;
    const i64 columns = frame_.axis(job, frame_.columns()).filter;
    const i64 pixel = frame_.axis(job, frame_.channels()).length;
    if (std::ssize(weights) == columns) {
      taps.add_line(weights.data(), columns, pixel);
    } else {
      for (i64 plane = 0; plane * rows * columns < std::ssize(weights); ++plane) {
        for (i64 column = 0; column < columns; ++column)
          taps.add_column(plane * plane_bytes + column * pixel * lane_bytes,
                          &weights[plane * rows * columns + column], columns, rows);
      }
    }
    taps.close();
  }

  /// `sum(tile, progress)` gives what SlidingTile::sum does.
  template <class Sum>
  [[nodiscard]] bool sum_tiles(const math::Convolution& job, const recipe::Lanes& lanes,
                               const recipe::SlidingBuffers& buffers, const Run& run, const Sum& sum) const {
    const Sliding sliding{recipe_,
                          job,
                          lanes,
                          buffers,
                          routines_.of_lanes(lanes.type, is_box_),
                          routines_.reader(job.signal.type, lanes.type),
                          routines_.writer(lanes.type, lanes.scales_in_doubles, job.result.type),
                          vector_bytes_,
                          prefetches_};
    std::atomic<bool> suits = true;
    std::atomic<i64> saturated = 0;
    threads_.for_each(all_tiles(job), run.progress, [&](i64 number, int worker, const Progress& progress) {
      if (!suits) return;
      SlidingTile tile(sliding, number, run.workspace + worker * recipe_.workspace_bytes);
      const std::optional<Misfits> misfits = sum(tile, progress);
      if (!misfits) {
        suits = false;
      } else if (misfits->has_nan) {
        recipe::fail_clipped_nan(job.result.type);
      } else if (misfits->saturated > 0) {
        if (!job.clips) recipe::fail_overflow(job);
        saturated += misfits->saturated;
      }
    });
    if (suits && saturated > 0) run.outcome->saturated += saturated;
    return suits;
  }

  recipe::SlidingSums recipe_;
  const recipe::Frame& frame_;
  const SlidingRoutines& routines_;
  i64 vector_bytes_;
  int chain_terms_;
  bool prefetches_;
  bool is_box_;
  Threads threads_;
  std::deque<Taps> factor_taps_;
  SlidingTile::TapLists lists_{};
};

}  // namespace

std::unique_ptr<AttemptPlan> make_plan(const Processor& processor, const recipe::SlidingSums& convolution) {
  return std::make_unique<SlidingPlan>(processor, convolution);
}

}  // namespace papilio::cpu
