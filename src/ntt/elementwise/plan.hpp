// Sets up element-wise work: its moduli for a device, and its jobs on arrays.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ntt/elements.hpp"
#include "ntt/elementwise/recipe.hpp"

namespace papilio {

/// A modulus, with the numbers of math::CellConstants that an operation needs.
struct CellModulus {
  Uint256 modulus;
  Uint256 root = 0;
  Uint256 inner = 0;
  Uint256 outer = 0;
  Uint256 scale = 0;
};

using CellPlan = Plan<math::CellJob>;

/// `element_bytes` are those of the results. Where the moduli are primes, the CPU uses their rings. `planes`
/// are the primes modulo which a job with planes has its input.
std::unique_ptr<CellPlan> make_cell_plan(const detail::Backend& backend, std::span<const CellModulus> moduli,
                                         i64 element_bytes, bool are_primes,
                                         std::span<const Uint256> planes = {});

std::vector<CellModulus> moduli_of(const detail::FieldData& field);

/// Runs a job with the plan for a field's primes, or for no modulus if that is null. The plan comes from the
/// cache, so that on a GPU the work is only enqueued.
void run_cells(const Device& device, const detail::FieldData* field, i64 element_bytes,
               const math::CellJob& job, const Run& run);

namespace cpu {
/// Returns false, and does nothing, unless the device is a CPU, and the arrays are its own, short, dense,
/// alike, and of the field's own type. A `dot` takes one line of each.
bool run_short(const Device& device, const detail::FieldData& field, math::CellOperation operation,
               const View<const void>& a, const View<const void>& b, const View<void>& out);
}  // namespace cpu

/// The second and the third may be null.
struct CellInputs {
  const Elements& a;
  const Elements* b = nullptr;
  const Elements* c = nullptr;
};

/// Makes a job whose inputs broadcast to the shape of `out`. With `has_list`, each index of its first axis
/// has its own modulus.
///
/// If `columns` names an axis, that one stays whole as the job's last, and `a` may have any length on it.
/// Otherwise the axes are joined and ordered for speed.
math::CellJob cell_job(math::CellOperation operation, const CellInputs& inputs, const Elements& out,
                       bool has_list, std::optional<std::size_t> columns = {});

}  // namespace papilio
