// Number-theoretic transforms, where X[k] is the sum of x[j] (shift root^k)^j, and low-degree extension.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "papilio/field.hpp"

namespace papilio {

/// With `bitrev`, element k of an axis lies at the index whose bits are those of k, reversed.
enum class Order : int { natural, bitrev };

enum class NttMethod : int {
  automatic,
  direct,  ///< The matrix of n^2 powers, for lengths up to 2^14.
  cooley_tukey,
  six_step,  ///< The split into two factors near the square root of the length.
};

/// `root` and `shift` stand for their residues. Each is empty for the default, or has one number, or one for
/// each prime of a list.
struct NttOptions {
  Field field = Field::named("goldilocks");
  /// The transformed axis; negative counts from the end. The others are a batch.
  int axis = -1;
  /// Its order is the length n, or 2 n in a negacyclic transform.
  std::vector<Uint256> root{};
  /// By default, 1.
  std::vector<Uint256> shift{};
  /// Evaluates at shift root^(2 k + 1).
  bool negacyclic = false;
  /// The orders of the forward transform's input and output.
  Order in_order = Order::natural;
  Order out_order = Order::natural;
  NttMethod method = NttMethod::automatic;
  /// The result type: see Field.
  std::optional<Type> dtype{};
  Directions directions = Directions::both;
};

namespace detail {
class Lde;
class Ntt;
}  // namespace detail

/// Immutable, cheap to copy, and safe to run from many threads at once.
class PAPILIO_API NttPlan {
 public:
  /// The plan is for this input type and shape. It is tuned for these strides, and runs on any. An
  /// integer of any type stands for its residue.
  NttPlan(const Device& device, const Layout& layout, const NttOptions& options = {});

  /// The type and shape that `out` must have. Outputs are canonical.
  [[nodiscard]] const Layout& result_layout() const noexcept;
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;
  /// The memory that the plan itself keeps, on the host or its device.
  [[nodiscard]] std::size_t table_bytes() const noexcept;
  /// The recipe, for people to read.
  [[nodiscard]] std::string describe() const;

  /// The same view twice is in place; any other overlap is refused. On a GPU this only enqueues work,
  /// unless an array is on the host, which is copied there or back.
  void forward(const View<const void>& in, const View<void>& out, const RunOptions& options = {}) const;
  /// Undoes `forward`: it reads in `out_order` and writes in `in_order`.
  void inverse(const View<const void>& in, const View<void>& out, const RunOptions& options = {}) const;

 private:
  std::shared_ptr<const detail::Ntt> state_;
};

/// What an extension does with its polynomial's coefficients.
enum class Coefficients : int {
  unused,
  /// They are its input, in `in_order`, so it does only the second half of its work: see `encode`.
  given,
  /// It writes them too, in natural order.
  written,
};

/// `root` and `shift` are as in NttOptions.
struct LdeOptions {
  Field field = Field::named("goldilocks");
  int axis = -1;
  /// Its order is the result's length.
  std::vector<Uint256> root{};
  /// By default, the field's.
  std::vector<Uint256> shift{};
  Order in_order = Order::natural;
  /// A bit reversal spans the whole result.
  Order out_order = Order::natural;
  std::optional<Type> dtype{};
  Coefficients coefficients = Coefficients::unused;
};

/// Takes a polynomial's n values at the powers of root^blowup, and gives its n blowup values at shift root^k.
/// Its members are as NttPlan's.
class PAPILIO_API LdePlan {
 public:
  /// `blowup` is a power of two.
  LdePlan(const Device& device, const Layout& layout, std::int64_t blowup, const LdeOptions& options = {});

  [[nodiscard]] const Layout& result_layout() const noexcept;
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;
  [[nodiscard]] std::size_t table_bytes() const noexcept;
  [[nodiscard]] std::string describe() const;

  /// `out` must not overlap `in`.
  void run(const View<const void>& in, const View<void>& out, const RunOptions& options = {}) const;
  /// For Coefficients::written, and only for that. `coefficients` has the shape of `in` and the type of
  /// `out`, and overlaps neither.
  void run_with_coefficients(const View<const void>& in, const View<void>& out,
                             const View<void>& coefficients, const RunOptions& options = {}) const;

 private:
  std::shared_ptr<const detail::Lde> state_;
};

/// Writes `in`, of any type, to `out` with `axis` in bit-reversed order. Here `axis` counts every axis, the
/// words of wide elements too. It runs on `device`, and on a GPU only enqueues work. `out` may be `in`
/// itself.
PAPILIO_API void bit_reverse(const Device& device, const View<const void>& in, const View<void>& out,
                             int axis = -1, const RunOptions& options = {});

namespace detail {
PAPILIO_API NttPlan cached_plan(const Device& device, const Layout& layout, const NttOptions& options);
PAPILIO_API LdePlan cached_plan(const Device& device, const Layout& layout, std::int64_t blowup,
                                const LdeOptions& options);
}  // namespace detail

/// These plan and run once, on the device of `x`, and give a result of type T there: with `void`, the field's
/// own. The orders are those of the call's own input and output.
template <class T = void>
Buffer<T> ntt(const View<const void>& x, NttOptions options = {}) {
  options.directions = Directions::forward;
  const NttPlan plan = detail::cached_plan(x.device(), x.layout(), detail::with_type<T>(std::move(options)));
  Buffer<T> result = detail::result_of<T>(plan, x.device());
  plan.forward(x, result);
  return result;
}

template <class T = void>
Buffer<T> intt(const View<const void>& x, NttOptions options = {}) {
  options.directions = Directions::inverse;
  std::swap(options.in_order, options.out_order);
  const NttPlan plan = detail::cached_plan(x.device(), x.layout(), detail::with_type<T>(std::move(options)));
  Buffer<T> result = detail::result_of<T>(plan, x.device());
  plan.inverse(x, result);
  return result;
}

template <class T = void>
Buffer<T> lde(const View<const void>& x, std::int64_t blowup, LdeOptions options = {}) {
  const LdePlan plan =
      detail::cached_plan(x.device(), x.layout(), blowup, detail::with_type<T>(std::move(options)));
  Buffer<T> result = detail::result_of<T>(plan, x.device());
  plan.run(x, result);
  return result;
}

/// The second half of `lde`: takes n coefficients to the n blowup values at shift root^k.
template <class T = void>
Buffer<T> encode(const View<const void>& coefficients, std::int64_t blowup, LdeOptions options = {}) {
  options.coefficients = Coefficients::given;
  return lde<T>(coefficients, blowup, std::move(options));
}

}  // namespace papilio
