// The distributed cyclic convolution, in floats or modulo a prime.
//
// Both inputs go through all stages but the last. One pass then does that stage for both, their product and
// its inverse, so the full spectra are never reordered or sent. Rows of padding are left out until their axis
// is transformed, and unwanted rows of the result as soon as their axis has been transformed back.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "mpi/stages.hpp"
#include "mpi/twiddles.hpp"

namespace papilio::mpi {

class Cyclic {
 public:
  /// An input, or the result. Its array lies within the lengths.
  struct Operand {
    Array array;
    /// Converts an input to the working type, or the result from it.
    Convert convert{};
    Cell fill{};
    /// Changes an input before its transform, or the result after its own, in the working type. It sees a
    /// long axis as two.
    Hook hook{};
  };

  /// `lengths` has the extents of the batch too. The working type is a float or complex one, or uint64. The
  /// stages go from the last axis to the first.
  Cyclic(Runner& runner, Type type, const Extents& lengths, std::span<const Stage> stages);

  static Type spectrum_type_of(Type type);
  /// The least length from `min_length` on that is fast in this working type.
  static i64 fast_length(Type type, i64 min_length);
  /// n2 of an axis that takes the six-step split, or else 0.
  [[nodiscard]] i64 inner(std::size_t axis) const { return inner_[axis]; }
  [[nodiscard]] i64 passes() const { return 3 * std::ssize(steps_) - 2; }
  [[nodiscard]] double points() const { return static_cast<double>(cells_of(points_)); }
  /// An upper estimate of one rank's memory, for inputs and a result of at most these extents.
  [[nodiscard]] double bytes(const std::array<Extents, 3>& extents) const;

  /// uint64 needs a field, with roots for the lengths.
  void run(const Operand& a, const Operand& b, const Operand& result,
           const std::optional<Field>& field = {}) const;

 private:
  struct Step {
    Axes axes;
    std::size_t first;
    /// The order of the root of unity whose twiddles come before this step, or 0 if there are none.
    i64 twiddles = 0;
  };
  using Work = std::function<void(const Box& chunk, const View<void>& in, const View<void>& out)>;

  [[nodiscard]] Array with_splits(Array array) const;
  /// The step on one chunk, from the cells of `from`, with its twiddles. Forward, it may change its input.
  /// With `keeps_lines`, the side in the middle of the convolution has the step's lines as its last axis.
  [[nodiscard]] Work work_of(std::size_t step, const Box& from, bool inverse,
                             const std::optional<Field>& field, bool keeps_lines = false) const;
  [[nodiscard]] Source source_of(std::size_t step, const Array& array, const Operand& operand,
                                 bool in_field) const;
  /// The pass of the last step, which multiplies the spectra and starts back.
  [[nodiscard]] Task middle_task(const Box& chunk, std::span<const Source> sources,
                                 const std::array<const Operand*, 2>& inputs,
                                 const std::optional<Field>& field) const;
  [[nodiscard]] i64 item_bytes(std::size_t step) const;
  [[nodiscard]] Type type_before(std::size_t step) const { return step == 0 ? type_ : spectrum_type_; }
  [[nodiscard]] Array spectrum_of(const Operand& input, const std::optional<Field>& field) const;

  Runner& runner_;
  Type type_;
  Type spectrum_type_;
  Extents inner_;
  /// All points, and all terms of a spectrum, with each long axis as two.
  Box points_;
  Box terms_;
  std::vector<Step> steps_;
};

}  // namespace papilio::mpi
