// The convolution of an image: its axes and its alpha beforehand, and afterwards what the result keeps of it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "alpha.hpp"
#include "commands.hpp"
#include "io/image.hpp"

namespace papilio::cli {

class ImageResult {
 public:
  /// `lead` is the inputs' `leading_image`. This gives the other input its rank, and settles `options.axes`.
  ImageResult(const std::string& subject, const ConvolveCommand& command, io::Array& a, io::Array& b,
              std::span<const io::Array> factors, std::size_t lead, ConvolutionOptions& options);

  /// Whether the sums must be float64, to be divided by alpha.
  [[nodiscard]] bool is_weighted() const noexcept { return alpha_ && alpha_->is_weighted(); }

  /// Replaces the inputs, and a constant boundary, by what alpha needs convolved.
  void prepare(io::Array& a, io::Array& b, ConvolutionOptions& options, const std::string& scratch_folder);

  /// Adds the result's description and its last step to `options`.
  [[nodiscard]] io::WriteOptions writing(io::WriteOptions options, const Layout& sums) const;

 private:
  bool is_image_first_;
  io::Format format_;
  io::Image image_;
  Extents shape_;
  io::Change change_;
  std::optional<Alpha> alpha_;
  /// Of a weighted result that is not rounded to integers.
  Type weighted_type_ = Type::float64;
};

}  // namespace papilio::cli
