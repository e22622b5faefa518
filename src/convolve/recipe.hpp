// What the recipes and plans of all methods of convolution share. A recipe is a plan as plain, printable
// data.
#pragma once

#include <span>
#include <vector>

#include "base/fail.hpp"
#include "convolve/job.hpp"
#include "network/network.hpp"
#include "papilio/convolve.hpp"
#include "runtime/backend.hpp"

namespace papilio {

/// The plan of one method. The job that it runs may have a shorter result than its recipe's job, on any axis.
/// It may also start elsewhere, if the recipe's job starts at `filter - 1`, after the whole halo.
class MethodPlan : public Plan<math::Convolution> {
 public:
  /// Makes the spectra of the job's filter. It is called before the first run, and only if the recipe keeps
  /// them.
  virtual void keep_spectra(const math::Convolution& /*job*/, const Run& /*run*/) {}
};

}  // namespace papilio

namespace papilio::recipe {

auto axes_of(std::convertible_to<math::Convolution> auto& job) { return std::span(job.axes).first(job.rank); }
i64 cells_of(const math::Convolution& job);
/// The number of taps in one filter.
double taps_of(const math::Convolution& job);
/// The last axis that is convolved, or 0 if none is.
int densest_convolved(const math::Convolution& job);
/// The number of cells in one item of the signal.
double signal_cells_of(const math::Convolution& job);
/// The most terms that the sum of one cell has.
double terms_of(const math::Convolution& job);

/// How a job is cut into tiles, and the network that transforms one. The axes that a tile spans come last. In
/// a transform, the last of all may be a batch, whose items lie side by side and do not mix.
struct Tiling {
  std::vector<math::Cut> cuts{};
  Network network{};
  /// Right-angle convolution (Crandall and Fagin): a real tile is held as a complex one of half the size.
  /// Along its first axis, the first half is the real part and the second half the imaginary part. Products
  /// modulo X^n - i are then real ones modulo X^2n + 1. That serves overlap-save as well as X^2n - 1 does,
  /// and needs no real-FFT post-processing.
  bool right_angle = false;

  /// The number of filters, and of the tiles that each one meets.
  struct Count {
    i64 filters = 1;
    i64 tiles = 1;
    [[nodiscard]] i64 all() const { return filters * tiles; }
  };
  [[nodiscard]] Count count(const math::Convolution& job) const;
  [[nodiscard]] bool has_one_piece(const math::Convolution& job) const;
  /// Prints one member of the cuts, as in "64 x 128".
  [[nodiscard]] std::string shape(i64 math::Cut::* member) const;
  /// The first axis that a tile spans.
  [[nodiscard]] int first_axis() const;
  [[nodiscard]] i64 cells() const;
  [[nodiscard]] Type real_type() const {
    return network.ring == rings::complex64 ? Type::float32 : Type::float64;
  }
  [[nodiscard]] i64 bytes() const { return network.points * point_bytes_of(network.ring); }
  /// How many items of a batch lie side by side in a transform.
  [[nodiscard]] i64 items() const { return network.steps.back().stride; }
  /// The factor by which a transform there and back multiplies the results.
  [[nodiscard]] double gain() const;

  /// On a CPU, the first of two passes works on strips of columns, each contiguous in memory. This size
  /// includes a gap, which keeps the parts of one block from falling into one set of the cache.
  [[nodiscard]] i64 strip_bytes() const;
  [[nodiscard]] i64 block_points() const { return network.stride_of(network.passes[0]); }
  /// Whether the strip that starts at this point of a block lies beyond the extents, in every block.
  [[nodiscard]] bool is_beyond(std::span<const i64> extents, i64 point) const;
};

/// What the planner asks of a method.
struct Request {
  /// It has the planned strides, and no data.
  math::Convolution job{};
  /// The most bytes of workspace and of kept spectra together.
  i64 memory_limit = 0;
  /// The bytes of the caller's limit that an enclosing plan holds. `memory_limit` leaves them out.
  i64 outer_bytes = 0;
  /// Whether to use a method with tiles that can be transformed, or one with only direct sums.
  bool transforms = false;
  /// The spectra of all filters are made once, and kept in the plan.
  bool keeps_spectra = false;
  /// The method that the caller named.
  ConvolutionMethod asked = ConvolutionMethod::automatic;
  /// For an exact job: the primes to plan memory for, or 0 for as many as ordinary values take.
  int primes = 0;
  /// Whether a method may serve that is exact only for some values: see convolve/attempt.hpp.
  bool may_attempt = true;

  /// Whether the result is just sums in floating point, with no step after them.
  [[nodiscard]] bool has_float_sums() const { return !job.clips && !job.interpolates && !job.exact; }
};

/// The base of each method's recipe. Such a recipe has `serves(request)`, and beside it stand its
/// `convolve_planner::complete`, its `operator<<` and its overloads of `make_plan`.
struct Method : Request {
  /// The workspace that one thread needs, or a whole GPU.
  i64 workspace_bytes = 0;
  /// The spectra that are kept from run to run.
  i64 kept_bytes = 0;
};

/// On a GPU, a workspace starts with this many bytes of flags.
inline constexpr i64 flag_bytes = 256;

[[noreturn]] inline void fail_overflow(const math::Convolution& job) {
  if (job.limbs > 0)
    fail(ErrorCode::overflow, "a cell of the result does not fit ", job.limbs, " limbs; 3 hold any");
  fail(ErrorCode::overflow, "a cell of the result does not fit ", job.result.type,
       "; choose a wider or a float dtype");
}

[[noreturn]] inline void fail_clipped_nan(Type result) {
  fail(ErrorCode::invalid_value, "a cell of the result is nan, which no ", result,
       " stands for, even with clip; choose a float dtype");
}

}  // namespace papilio::recipe
