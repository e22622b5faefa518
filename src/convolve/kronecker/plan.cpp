// Runs an exact convolution by Kronecker substitution, on a CPU.
#include <cstring>

#include "convolve/blocks.hpp"
#include "convolve/kronecker/recipe.hpp"
#include "convolve/no_plan.hpp"
#include "runtime/host_memory.hpp"

namespace papilio {
namespace {

using math::Role;

class KroneckerPlan final : public MethodPlan {
 public:
  KroneckerPlan(const detail::Backend& backend, const recipe::Kronecker& convolution)
      : backend_(backend),
        recipe_(convolution),
        line_(adopt(recipe::prepare_method(backend, convolution.line))) {}

  void run(const math::Convolution& job, const Run& run) const override {
    if (along_line(job, run)) return;
    const Run rest{.progress = run.progress.part(1, 1, 0), .outcome = run.outcome};
    const recipe::Request& request = recipe_;
    recipe::ExactTiles tiles{{request}};
    if (convolve_planner::complete(tiles, backend_.machine()) == convolve_planner::never)
      return backend_.prepare(recipe::ExactSums{{request}})->run(job, rest);
    recipe::prepare_method(backend_, tiles)->run(job, rest);
  }

 private:
  /// Returns false where the line cannot tell the result: a number that is not finite has met the zeros
  /// between the rows, a cell that may not be wanted has overflowed, or memory is too short.
  [[nodiscard]] bool along_line(const math::Convolution& job, const Run& run) const {
    math::Convolution line = recipe_.line.job;
    const i64 bytes = recipe_.workspace_bytes - recipe_.line.workspace_bytes;
    const detail::Borrowed memory(backend_, bytes, run.stream);
    char* next = reinterpret_cast<char*>(memory.data());
    for (const auto& [role, operand] : {std::pair{Role::signal, &line.signal},
                                        {Role::filter, &line.filter},
                                        {Role::result, &line.result}}) {
      const i64 size = convolve_planner::make_dense(line, role);
      operand->data = std::exchange(next, next + size);
      if (role == Role::result) continue;
      std::memset(operand->data, 0, size);
      copy(job, line, role);
    }
    Outcome outcome;
    try {
      line_->run(line, {.progress = run.progress, .outcome = &outcome});
    } catch (const detail::NoPlanFits&) {
      return false;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::overflow) throw;
      return false;
    }
    if (outcome.non_finite) return false;
    copy(job, line, Role::result);
    outcome.bytes += bytes;
    run.outcome->join(outcome);
    return true;
  }

  /// Copies an input to the line's, or the line's result to the job's.
  void copy(const math::Convolution& job, const math::Convolution& line, Role role) const {
    const auto stride = convolve_planner::stride_of(role);
    const i64 bytes = bytes_of(math::operand_of(job, role).type);
    const int batch_axes = line.rank - 1;
    char* const given = math::operand_of(job, role).data;
    char* own = math::operand_of(line, role).data;
    Walk walk;
    walk.rank = job.rank;
    i64 unit = line.axes[batch_axes].*stride;
    for (int index = job.rank - 1; index >= 0; --index) {
      const math::Axis& axis = job.axes[index];
      const i64 own_stride = index < batch_axes ? line.axes[index].*stride : unit;
      walk.axes[index] = {convolve_planner::cells_on(axis, role), axis.*stride / bytes, own_stride / bytes};
      if (role == Role::result) own += axis.start * own_stride;
      unit *= recipe_.job.axes[index].signal + axis.filter - 1;
    }
    if (role != Role::result) return cpu::copy(given, own, bytes, walk);
    if (job.limbs > 0) walk.axes[walk.rank++] = {job.limbs, job.limb_stride / bytes, 1};
    for (WalkAxis& axis : walk.axes) std::swap(axis.from_stride, axis.to_stride);
    cpu::copy(own, given, bytes, walk);
  }

  const detail::Backend& backend_;
  recipe::Kronecker recipe_;
  const MethodPlan* line_;
};

}  // namespace

std::unique_ptr<MethodPlan> recipe::prepare_method(const detail::Backend& backend,
                                                   const Kronecker& convolution) {
  return std::make_unique<KroneckerPlan>(backend, convolution);
}

}  // namespace papilio
