// The products of polynomials that are timed, with their data and their check.
#pragma once

#include <cstdint>
#include <string>

#include "elements.hpp"
#include "papilio/polymul.hpp"

namespace papilio::bench {

/// The full product of two polynomials of one length.
struct ProductProblem {
  /// As `field_called` takes it.
  std::string modulus;
  int log_length;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] PolymulPlan plan(const Device& device) const;
};

/// The factors on the host, which we and the peer share.
struct ProductData {
  explicit ProductData(const ProductProblem& problem);

  /// Throws unless `product` is canonical, and has the right value at some random points.
  void check(const std::string& who, const test::Array& product) const;

  ProductProblem problem;
  test::KnownField field;
  test::Array a;
  test::Array b;
};

/// Our product with its arrays and workspace. Making one runs it, and throws if the result is wrong.
class ReadyProduct {
 public:
  ReadyProduct(const ProductData& data, const Device& device, Stream stream = nullptr);

  void run() { plan_.run(a_, b_, out_, options_); }
  [[nodiscard]] std::string describe() const { return plan_.describe(); }

 private:
  PolymulPlan plan_;
  Buffer<void> a_;
  Buffer<void> b_;
  Buffer<void> out_;
  Buffer<std::uint8_t> workspace_;
  RunOptions options_;
};

}  // namespace papilio::bench
