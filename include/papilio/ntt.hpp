// Number-theoretic transforms: X[k] is the sum of x[j] * root^(j k), modulo a prime.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "papilio/array.hpp"

namespace papilio {

namespace detail {
struct FieldData;
}

/// A prime with a convention for its roots of unity.
class PAPILIO_API Field {
 public:
  /// "goldilocks" or "goldilocks-plonky2".
  static Field named(std::string_view name);

  [[nodiscard]] std::string name() const;

 private:
  friend struct detail::Access;
  Field() = default;
  std::shared_ptr<const detail::FieldData> data_;
};

enum class Order : int { natural, bitrev };

struct NttOptions {
  Field field = Field::named("goldilocks");
  /// The transformed axis; negative counts from the end. The others are a batch.
  int axis = -1;
  /// The orders of the forward transform's input and output.
  Order in_order = Order::natural;
  Order out_order = Order::natural;
  Directions directions = Directions::both;
};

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
  struct State;
  std::shared_ptr<const State> state_;
};

/// Plan and run once, on the device of `x`. In both, the orders are those of the call's own input and
/// output.
PAPILIO_API Buffer<std::uint64_t> ntt(const View<const void>& x, NttOptions options = {});
PAPILIO_API Buffer<std::uint64_t> intt(const View<const void>& x, NttOptions options = {});

}  // namespace papilio
