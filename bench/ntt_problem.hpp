// The transforms and low-degree extensions that are timed, with their data on a device and their check.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "papilio/ntt.hpp"

namespace papilio::bench {

/// From natural order: in place to bit-reversed order (NR), or out of place to natural (NN).
struct NttProblem {
  /// As `field_called` takes it.
  std::string field = "goldilocks";
  int log_length;
  std::int64_t lines = 1;
  Order out_order = Order::bitrev;
  /// Whether the lines are the columns of a row-major matrix.
  bool columns = false;
  bool negacyclic = false;
  bool inverse = false;
  /// In place of a transform, the extension to twice the length.
  bool lde = false;

  using Plan = std::variant<NttPlan, LdePlan>;

  [[nodiscard]] std::string name() const;
  /// The name less the size.
  [[nodiscard]] std::string series() const;
  /// n log2 n, over all lines.
  [[nodiscard]] double work() const;
  [[nodiscard]] Layout layout() const;
  [[nodiscard]] Plan plan(const Device& device) const;
};

/// Batches of about 2^log_cells as row-major matrices of awkward widths, each beside the same as lines.
std::vector<NttProblem> ntt_widths(int log_cells);

/// Each direction, with log-lengths up to `last`: Goldilocks at every one and in both orders, and the other
/// kinds of field at fewer. Short lines come in batches of `least_cells` in all.
std::vector<NttProblem> ntt_sweep(int last, std::int64_t least_cells);

/// Our plan with its data and workspace. Making one runs it, and throws if the result is wrong.
class ReadyNtt {
 public:
  ReadyNtt(const NttProblem& problem, const Device& device, Stream stream = nullptr);

  void run();
  [[nodiscard]] std::string describe() const;

 private:
  [[nodiscard]] Buffer<void>& out() { return separate_out_ ? *separate_out_ : in_; }

  bool inverse_;
  NttProblem::Plan plan_;
  Buffer<void> in_;
  std::optional<Buffer<void>> separate_out_;
  Buffer<std::uint8_t> workspace_;
  RunOptions options_;
};

}  // namespace papilio::bench
