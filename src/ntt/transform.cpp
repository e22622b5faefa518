// Runs one direction of a number-theoretic transform.
#include "ntt/transform.hpp"

#include <algorithm>
#include <cstdlib>

namespace papilio {
namespace {

/// The batch axis that a program takes as its items: the densest for a matrix, and else the longest.
std::size_t item_axis(const Walk& batch, bool in_columns) {
  return batch.densest(in_columns ? 2 : i64{1} << 62);
}

}  // namespace

std::future<Transform> start_transform(const detail::Backend& backend, const ntt_planner::Problem& problem) {
  return std::async(backend.is_host() ? std::launch::deferred : std::launch::async | std::launch::deferred,
                    [&backend, problem] { return Transform(backend, problem); });
}

Run part_of(Run run, i64 index, i64 count, i64 parts) {
  if (index > 0) run.progress.report(index, count);
  run.progress = run.progress.part(index, count, parts);
  return run;
}

Transform::Transform(const detail::Backend& backend, const ntt_planner::Problem& problem)
    : problem_(problem) {
  if (length() > 1 && problem.method != NttMethod::direct) {
    recipe_ = ntt_planner::plan(problem, backend.machine());
    program_ = backend.prepare(recipe_);
    return;
  }
  std::vector<CellModulus> moduli;
  for (const recipe::Prime& prime : ntt_planner::directed_primes(problem)) {
    moduli.push_back({prime.modulus, prime.root, problem.inverse ? 1 : prime.shift,
                      problem.inverse ? prime.shift : 1, prime.scale});
  }
  cells_.emplace(backend, moduli, problem.result_bytes, true);
}

i64 Transform::workspace_bytes() const {
  if (program_) return program_->workspace_bytes();
  return length() == 1 ? 0 : problem_.layout.size() * problem_.result_bytes;
}

std::string Transform::describe() const {
  if (program_) return concat(recipe_);
  return length() == 1 ? "residues alone\n" : concat("direct sums of ", length(), " points\n");
}

void Transform::run(const Elements& in, const Elements& out, const Run& run) const {
  if (program_) return run_network(in, out, run);
  if (length() > 1) return run_direct(in, out, run);
  cells_->run(cell_job(math::CellOperation::reduce, in, nullptr, out, problem_.is_list), run);
}

void Transform::run_network(const Elements& in, const Elements& out, const Run& run) const {
  const Extents& from = in.layout.strides();
  const Extents& to = out.layout.strides();
  const std::size_t axis = problem_.axis;
  Extents shape = out.layout.shape();
  WalkAxis groups;
  if (problem_.is_list) groups = {std::exchange(shape[0], 1), from[0], to[0]};
  // A program takes two axes of the batch whole. Any others are loops around it.
  Walk batch(shape, from, to, axis);
  const WalkAxis items = batch.take(item_axis(batch, recipe_.columns > 1));
  if (recipe_.grouped && !problem_.is_list) groups = batch.take(item_axis(batch, false));
  i64 done = 0;
  batch.for_each([&](i64 from_offset, i64 to_offset) {
    program_->run({static_cast<const std::byte*>(in.data) + from_offset * in.element_bytes(),
                   static_cast<std::byte*>(out.data) + to_offset * out.element_bytes(),
                   {shape[axis], from[axis], to[axis]},
                   items,
                   groups},
                  part_of(run, done++, batch.size()));
  });
}

void Transform::run_direct(const Elements& in, const Elements& out, const Run& run) const {
  const Elements copy{run.workspace, Layout(recipe::word_of(problem_.result_bytes), in.layout.shape()),
                      in.wide};
  cells_->run(cell_job(math::CellOperation::reduce, in, nullptr, copy, problem_.is_list), {run.stream});
  math::CellJob job =
      cell_job(math::CellOperation::evaluate, copy, nullptr, out, problem_.is_list, problem_.axis);
  job.reversed_in[job.rank - 1] = problem_.in_order == Order::bitrev ? log2_down(length()) : 0;
  job.reversed_out = problem_.out_order == Order::bitrev ? log2_down(length()) : 0;
  cells_->run(job, run);
}

}  // namespace papilio
