// The products of polynomials that are timed, with their data and their check.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "elements.hpp"
#include "papilio/polymul.hpp"

namespace papilio::bench {

/// Products of pairs of polynomials, of which the first has 2^log_length coefficients.
struct ProductProblem {
  /// As `field_called` takes it.
  std::string modulus;
  int log_length;
  /// The length of the second, where it is shorter than the first.
  std::optional<std::int64_t> short_length{};
  std::int64_t lines = 1;
  bool negacyclic = false;

  [[nodiscard]] std::int64_t a_length() const { return std::int64_t{1} << log_length; }
  [[nodiscard]] std::int64_t b_length() const { return short_length.value_or(a_length()); }
  [[nodiscard]] std::int64_t result_length() const {
    return negacyclic ? a_length() : a_length() + b_length() - 1;
  }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] PolymulPlan plan(const Device& device) const;
};

/// The factors on the host, which we and the peer share.
struct ProductData {
  explicit ProductData(const ProductProblem& problem);

  /// Throws unless `product` is canonical, and its first, middle and last lines are right at random points.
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
