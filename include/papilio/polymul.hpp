// Products of polynomials modulo a number. Their coefficients lie along the last axis, lowest first.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "papilio/ntt.hpp"

namespace papilio {

/// The last two take inputs of one length n, and work modulo X^n - 1 and X^n + 1.
enum class Wrap : int { none, cyclic, negacyclic };

struct PolymulOptions {
  Wrap wrap = Wrap::none;
  /// The result type: see Field.
  std::optional<Type> dtype{};
};

namespace detail {
class Polymul;
}

/// The other axes broadcast as in NumPy. Its members are as NttPlan's.
class PAPILIO_API PolymulPlan {
 public:
  PolymulPlan(const Device& device, const Layout& a, const Layout& b, const Field& field,
              const PolymulOptions& options = {});
  /// Any number from 2 to 2^64 has elements of one word, uint32 under 2^31. A larger one means Field::of.
  PolymulPlan(const Device& device, const Layout& a, const Layout& b, const Uint256& modulus,
              const PolymulOptions& options = {});

  [[nodiscard]] const Layout& result_layout() const noexcept;
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;
  [[nodiscard]] std::size_t table_bytes() const noexcept;
  [[nodiscard]] std::string describe() const;

  /// `out` may overlap the inputs. The run may then borrow memory for a copy of them. With the same view
  /// twice, it takes a square, in two transforms.
  void run(const View<const void>& a, const View<const void>& b, const View<void>& out,
           const RunOptions& options = {}) const;

 private:
  std::shared_ptr<const detail::Polymul> state_;
};

/// A plan that keeps a copy of `b` and its spectrum, for many `a`s. Its members are as PolymulPlan's.
class PAPILIO_API Multiplier {
 public:
  /// `b` is on the host or on the device. It is read after the work on `stream`, and before this returns.
  Multiplier(const Device& device, const Layout& a, const View<const void>& b, const Field& field,
             const PolymulOptions& options = {}, Stream stream = nullptr);
  Multiplier(const Device& device, const Layout& a, const View<const void>& b, const Uint256& modulus,
             const PolymulOptions& options = {}, Stream stream = nullptr);

  [[nodiscard]] const Layout& result_layout() const noexcept;
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;
  [[nodiscard]] std::size_t table_bytes() const noexcept;
  [[nodiscard]] std::string describe() const;

  void run(const View<const void>& a, const View<void>& out, const RunOptions& options = {}) const;

 private:
  std::shared_ptr<const detail::Polymul> state_;
};

namespace detail {
PAPILIO_API PolymulPlan cached_plan(const Device& device, const Layout& a, const Layout& b,
                                    const Field& field, const PolymulOptions& options);
PAPILIO_API PolymulPlan cached_plan(const Device& device, const Layout& a, const Layout& b,
                                    const Uint256& modulus, const PolymulOptions& options);
}  // namespace detail

/// Plans and runs once, on the device of the inputs, and gives a result of type T there: with `void`, the
/// modulus's own. `modulus` is a Field or a number.
template <class T = void, class Modulus>
Buffer<T> polymul(const View<const void>& a, const View<const void>& b, const Modulus& modulus,
                  const PolymulOptions& options = {}) {
  const Device& device = detail::device_of(a, b);
  const PolymulPlan plan =
      detail::cached_plan(device, a.layout(), b.layout(), modulus, detail::with_type<T>(options));
  Buffer<T> result = detail::result_of<T>(plan, device);
  plan.run(a, b, result);
  return result;
}

}  // namespace papilio
