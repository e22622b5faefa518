// A Fourier transform as plain, printable data.
#pragma once

#include <complex>
#include <memory>
#include <ostream>
#include <vector>

#include "network/network.hpp"
#include "papilio/fft.hpp"
#include "runtime/backend.hpp"

namespace papilio::recipe {

/// Transforms of one factor of a length, each done whole in cache or shared memory, by decimation in time.
///
/// With passes of n1, n2 and n3 points, the input is the array (j1, j2, j3). The first pass transforms j1 and
/// writes (j3, j2, k1). The others work in place, and leave (k3, k2, k1), which is natural order. Each pass
/// multiplies its output k by w^(k q), where q is the index over the later passes' j, and w has the order of
/// this pass and those together.
struct FftPass {
  i64 length = 1;
  /// The first step has no twiddles.
  std::vector<int> radices{};
  /// How many transforms a tile holds side by side.
  i64 width = 1;
  /// This pass and the next one, which may be the next stage's, share a launch and meet in cache.
  bool chained = false;
};

enum class FftArray { input, output, work };

/// All transforms along one axis.
struct FftStage {
  /// -1 for a plain copy.
  int axis = -1;
  FftKind kind = FftKind::complex;
  i64 length = 1;
  /// The part of the source that is read. Along `axis`, zeros follow it.
  Extents shape{};
  FftArray source = FftArray::input;
  FftArray sink = FftArray::output;
  Type source_type = Type::complex128;
  double scale = 1;

  /// Neighbouring real points are taken as one complex point. Terms k and points() - k of the two spectra
  /// then follow from each other: see math::untangle.
  bool halved = false;
  /// If not 0, the transform is a cyclic convolution of this length with a chirp (Bluestein's algorithm).
  i64 padded = 0;
  /// For the forward direction, over `padded`. The inverse's is its conjugate.
  std::shared_ptr<const std::vector<std::complex<double>>> chirp_spectrum{};
  /// Their lengths multiply to inner_points().
  std::vector<FftPass> passes{};

  /// Neighbouring lanes or threads hold different lines of the batch, and not points of one line.
  bool across = false;
  /// On a CPU: the lanes of its vectors. Short transforms fill narrow ones better.
  int lanes = 1;
  /// What the planner expects a point to take, in the unit of its machine's rates.
  double cost = 0;

  [[nodiscard]] i64 points() const { return halved ? length / 2 : length; }
  [[nodiscard]] i64 inner_points() const { return padded > 0 ? padded : points(); }
  /// Of the source's elements along the axis: those that the transform takes, and those that are present.
  [[nodiscard]] i64 used_points() const { return kind == FftKind::real_output ? length / 2 + 1 : length; }
  [[nodiscard]] i64 source_points() const { return axis < 0 ? 1 : shape[axis]; }
  [[nodiscard]] i64 sink_points() const { return kind == FftKind::real_input ? length / 2 + 1 : length; }
  [[nodiscard]] i64 lines() const;
  /// Halving leaves a real input's spectrum twice too large.
  [[nodiscard]] double inner_scale() const {
    return halved && kind == FftKind::real_input ? scale / 2 : scale;
  }
};

struct Fft {
  RingId ring = rings::complex128;
  bool inverse = false;
  /// The layouts that it is tuned for. A real output needs a work array, since the input is left alone.
  Layout input;
  Layout output;
  Layout work;
  std::vector<FftStage> stages{};

  [[nodiscard]] const Layout& layout(FftArray array) const {
    return array == FftArray::input ? input : array == FftArray::output ? output : work;
  }
};

/// The other axes that have more than one line, in the order of the source's strides.
std::vector<int> batch_axes(const Fft& fft, const FftStage& stage);

std::ostream& operator<<(std::ostream& stream, const Fft& fft);

struct FftJob {
  const void* in;
  void* out;
  const Extents* in_strides;
  const Extents* out_strides;
  /// The strides are known to be the recipe's.
  bool as_planned = false;

  /// The work array comes first in the workspace.
  [[nodiscard]] std::byte* data(FftArray array, std::byte* workspace) const {
    if (array == FftArray::work) return workspace;
    return static_cast<std::byte*>(array == FftArray::input ? const_cast<void*>(in) : out);
  }
  [[nodiscard]] const Extents& strides(FftArray array, const Extents* work) const {
    return *(array == FftArray::work ? work : array == FftArray::input ? in_strides : out_strides);
  }
};

/// Runs the stages of a recipe, in one direction.
class FftStages : public Plan<FftJob> {
 public:
  /// It depends on the strides, and on whether the job is in place.
  [[nodiscard]] virtual i64 workspace_bytes_for(const FftJob& job) const = 0;
};

}  // namespace papilio::recipe

namespace papilio::cpu {
std::unique_ptr<recipe::FftStages> make_plan(const Processor& processor, const recipe::Fft& fft);
}
namespace papilio::launch {
std::unique_ptr<recipe::FftStages> make_plan(const Driver& driver, const recipe::Fft& fft);
}
