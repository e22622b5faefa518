// Keeps the meaning of an image's alpha: it convolves other arrays in its place, and adds a step after that.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/image.hpp"
#include "papilio/convolve.hpp"

namespace papilio::cli {

/// An opaque image convolves its colours alone, and stays opaque. In any other, with * for convolution by the
/// kernel k, alpha becomes (alpha * |k|) / (1 * |k|), and a colour becomes ((colour alpha) * k) over that.
/// Where that alpha is 0, the hidden colour is colour * k.
class Alpha {
 public:
  /// None if the image has no alpha, or if its samples are not convolved each by itself. The inputs have been
  /// through `match_axes`, which gave `axes`.
  static std::optional<Alpha> of(const io::Array& image, const io::Array& kernel, const Extents& axes);

  /// Whether the sums must be float64, and are divided afterwards. Otherwise they are only copied.
  [[nodiscard]] bool is_weighted() const noexcept { return is_weighted_; }

  /// Replaces the inputs by the arrays to convolve, and scales a constant boundary to match, which counts as
  /// an opaque colour.
  void prepare(io::Array& image, io::Array& kernel, ConvolutionOptions& options,
               const std::string& scratch_folder);

  /// From the sums to a result of this type, which is a float if they are weighted and otherwise theirs. In
  /// an image's file, opaque is what that means for the type `stored`; other formats keep the input's scale.
  [[nodiscard]] io::LastStep last_step(const Layout& sums, Type result, Type stored, io::Format format) const;

 private:
  [[nodiscard]] std::int64_t planes() const noexcept {
    return samples_ + 1 + (has_hidden_colours_ ? colours_ : 0);
  }
  [[nodiscard]] io::Array planes_of_image(const io::Array& image, const std::string& scratch_folder) const;
  io::Array planes_of_kernel(const io::Array& kernel, const std::string& scratch_folder);
  template <class T>
  void divide(const double* sums, T* result, std::int64_t pixels, double opaque, bool is_associated) const;

  /// A pixel has `samples_`, of which the first `colours_` are colours, and alpha has the index `alpha_`.
  std::int64_t samples_ = 0;
  std::int64_t colours_ = 0;
  std::int64_t alpha_ = 0;
  /// The input's alpha for an opaque pixel.
  long double opaque_ = 1;
  bool has_float_alpha_ = false;
  bool is_opaque_ = false;
  bool is_associated_ = false;
  bool is_weighted_ = false;
  bool has_hidden_colours_ = false;
  /// The same for a kernel that is itself an image with unassociated alpha, and not opaque.
  std::optional<double> kernel_opaque_;
  /// A factor of the planes for alpha, which makes a constant boundary opaque in them.
  double alpha_scale_ = 1;
  /// The sum of |k|.
  double total_weight_ = 0;
};

/// For a result of a linear map that leaves a pixel's samples apart: scales its alpha from what is opaque in
/// `from` to what is in the type `stored`. There is no step if those are the same, or if there is no alpha.
std::optional<io::LastStep> rescale_alpha(const io::Image& from, const Layout& result, Type stored);

}  // namespace papilio::cli
