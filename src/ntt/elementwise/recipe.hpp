// The recipe of element-wise arithmetic.
#pragma once

#include <vector>

#include "ntt/elementwise/cells.hpp"
#include "ntt/recipe.hpp"

namespace papilio::recipe {

/// Element-wise work, modulo one number or each of a list.
struct Cellwise {
  /// Those of the results.
  i64 element_bytes = 8;
  /// The math::CellConstants of each modulus.
  std::vector<std::byte> constants{};
  /// The moduli again, if all are odd primes.
  std::vector<Prime> primes{};
};

}  // namespace papilio::recipe

// These plans fill in the job's constants. Only a job that may invert a zero waits for a GPU, and needs an
// outcome.
namespace papilio::cpu {
std::unique_ptr<Plan<math::CellJob>> make_plan(const Processor& processor, const recipe::Cellwise& cells);
}
namespace papilio::launch {
std::unique_ptr<Plan<math::CellJob>> make_plan(const Driver& driver, const recipe::Cellwise& cells);
}
