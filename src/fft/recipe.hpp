// The recipe of a Fourier transform, as plain, printable data. Input and output are in natural order.
//
// A transform has a stage for each axis. A stage has one or more passes, each a trip through memory. A pass
// has steps, each a layer of butterflies of one radix. A line is the points of one transform along an axis.
#pragma once

#include <complex>
#include <memory>
#include <ostream>
#include <vector>

#include "fft/trig.hpp"
#include "network/network.hpp"
#include "papilio/fft.hpp"
#include "runtime/backend.hpp"

namespace papilio::recipe {

/// The transforms of one factor of a length. Each is done within cache or shared memory, by mixed-radix
/// decimation in time (DIT). Two passes make the four-step algorithm, and more apply it recursively.
///
/// With passes of n1, n2 and n3 points, the input is the row-major array (j1, j2, j3). The first pass
/// transforms j1 and writes (j3, j2, k1). The others work in place, and leave (k3, k2, k1), which is natural
/// order. Each pass multiplies its output k by the twiddle w^(k q), called a twist, where q is the row-major
/// index over the later passes' j, and the order of w is the product of this pass's length and theirs.
///
/// For 6 = 2 x 3, input 3 j1 + j2 goes to output 2 k2 + k1, and the twist is w^(k1 j2) for w of order 6.
struct FftPass {
  i64 length = 1;
  /// The radix of each step, in the order in which they run. The first step has no twiddles.
  std::vector<int> radices{};
  /// How many transforms a tile holds side by side.
  i64 width = 1;
  /// On a GPU, this pass and the next, which may be the next stage's, share a launch, so that the second
  /// finds the first's output in cache.
  bool chained = false;
  /// On a GPU, the lines are so short that they go through shared memory on their way in and out.
  bool staged = false;
  /// On a GPU, a tile takes its transforms from two axes of the batch.
  bool stacked = false;
};

class Chirp;

enum class FftArray { input, output, work };

/// All transforms along one axis.
struct FftStage {
  /// It is -1 in a stage that only copies, as where all lengths are 1.
  int axis = -1;
  /// The kind, which is one of the first three, and the length of the Fourier transform. In a cosine or sine
  /// transform they are its core's.
  FftKind kind = FftKind::complex;
  i64 length = 1;
  math::Trig trig{};
  bool orthogonal = false;
  /// A cosine or sine transform takes complex arrays as real ones, with a last axis for the two parts.
  bool on_parts = false;
  /// If any bit is set, the stage transforms nothing. The output holds half of a real input's spectrum over
  /// the axes with those bits, and the stage fills in the conjugates.
  u64 mirrored_axes = 0;
  /// The shape of the part of the source that is read. Along `axis`, the rest of a line is taken as zeros.
  Extents shape{};
  FftArray source = FftArray::input;
  FftArray sink = FftArray::output;
  Type source_type = Type::complex128;
  Type sink_type = Type::complex128;
  double scale = 1;
  /// On a GPU, a real input's stage also writes the conjugates, and so fills a whole spectrum.
  bool fills_spectrum = false;

  /// A real transform of even length runs as a complex one of half the length, whose points are pairs of
  /// neighbouring reals. Real-FFT post-processing converts between the two spectra: see
  /// math::real_postprocess.
  bool halved = false;
  /// If not 0, the stage uses Bluestein's algorithm: a cyclic convolution of this length with a chirp.
  i64 padded = 0;
  std::shared_ptr<const Chirp> chirp{};
  /// The convolution is that of Rader's algorithm for a prime, and has no chirp.
  bool rader = false;
  /// Their lengths multiply to inner_points().
  std::vector<FftPass> passes{};
  /// On a CPU, a line may instead be a dense matrix, with a stage for its columns and one for its rows.
  std::vector<FftStage> parts{};

  /// Neighbouring vector lanes or threads hold different lines of the batch, and not points of one line.
  bool across = false;
  /// On a CPU, such lines are copied to a tile, in which any algorithm runs on whole vectors: see
  /// cpu::Bundle. Otherwise the first and last steps read and write the arrays' columns.
  bool bundled = false;
  /// On a CPU, this stage and the next run by turns on slabs of the arrays that stay in cache.
  bool chained = false;
  /// On a CPU, the number of lanes in the stage's vectors. Short transforms fill narrow vectors better.
  int lanes = 1;
  /// The planner's estimate for one point: cycles on a CPU, and trips through memory on a GPU.
  double cost = 0;

  /// The length of the complex transform, and the length that the passes transform.
  [[nodiscard]] i64 points() const { return halved ? length / 2 : length; }
  [[nodiscard]] i64 inner_points() const { return padded > 0 ? padded : points(); }
  /// Elements along the axis: how many the transform takes, how many of those the source holds, and how many
  /// go to the sink. The spectrum of real points is Hermitian, so only length / 2 + 1 of its terms are
  /// stored.
  [[nodiscard]] i64 used_points() const {
    return trig.type > 0 ? trig.n : kind == FftKind::real_output ? length / 2 + 1 : length;
  }
  [[nodiscard]] i64 source_points() const { return axis < 0 ? 1 : shape[axis]; }
  [[nodiscard]] i64 sink_points() const {
    return trig.type > 0 ? trig.n : kind == FftKind::real_input && !fills_spectrum ? length / 2 + 1 : length;
  }
  [[nodiscard]] i64 lines() const;
  /// An array's strides, as the stage counts them.
  [[nodiscard]] Extents own_strides(const Extents& strides) const;
  /// The factor that the passes apply. Post-processing doubles the spectrum of a real input.
  [[nodiscard]] double inner_scale() const {
    return halved && kind == FftKind::real_input ? scale / 2 : scale;
  }
};

struct Fft {
  RingId ring = rings::complex128;
  bool inverse = false;
  /// The layouts that the recipe is tuned for. Between stages the data lies in the output, unless that is
  /// real: then it lies in the work array, since the input must not change.
  Layout input;
  Layout output;
  Layout work;
  std::vector<FftStage> stages{};

  [[nodiscard]] const Layout& layout(FftArray array) const {
    return array == FftArray::input ? input : array == FftArray::output ? output : work;
  }
  [[nodiscard]] Extents source_strides(const FftStage& stage) const {
    return stage.own_strides(layout(stage.source).strides());
  }
  [[nodiscard]] Extents sink_strides(const FftStage& stage) const {
    return stage.own_strides(layout(stage.sink).strides());
  }
};

/// The axes other than the stage's whose extent is above 1, by ascending stride in the source. If the
/// source's lines are its densest axis and the sink's are not, the sink's strides count.
std::vector<int> batch_axes(const Fft& fft, const FftStage& stage);

std::ostream& operator<<(std::ostream& stream, const Fft& fft);

struct FftJob {
  const void* in;
  void* out;
  const Extents* in_strides;
  const Extents* out_strides;
  /// The strides are known to be the recipe's.
  bool as_planned = false;
  /// A real output takes the place of its input, which then serves as the work array.
  bool works_in_input = false;

  /// The address of an array. The work array comes first in the workspace.
  [[nodiscard]] std::byte* data(FftArray array, std::byte* workspace) const {
    if (array == FftArray::work && !works_in_input) return workspace;
    return static_cast<std::byte*>(array == FftArray::output ? out : const_cast<void*>(in));
  }
  [[nodiscard]] const Extents& strides(FftArray array, const Extents* work) const {
    return *(array == FftArray::work ? work : array == FftArray::input ? in_strides : out_strides);
  }
};

/// Runs the stages of a recipe, in one direction.
class FftStages : public Plan<FftJob> {
 public:
  /// The workspace depends on the job's strides, and on whether it is in place, so it has no fixed regions.
  [[nodiscard]] virtual i64 workspace_bytes_for(const FftJob& job) const = 0;
};

}  // namespace papilio::recipe

namespace papilio::cpu {
std::unique_ptr<recipe::FftStages> make_plan(const Processor& processor, const recipe::Fft& fft);
}
namespace papilio::launch {
std::unique_ptr<recipe::FftStages> make_plan(const Driver& driver, const recipe::Fft& fft);
}
