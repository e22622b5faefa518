// Runs one direction of a number-theoretic transform.
#include "ntt/transform.hpp"

namespace papilio {

std::future<std::unique_ptr<Transform>> start_transform(const detail::Backend& backend,
                                                        const ntt_planner::Direction& direction) {
  return std::async(backend.is_host() ? std::launch::deferred : std::launch::async | std::launch::deferred,
                    [&backend, direction] { return std::make_unique<Transform>(backend, direction); });
}

Transform::Transform(const detail::Backend& backend, const ntt_planner::Direction& direction)
    : direction_(direction) {
  if (length() > 1 && direction.method != NttMethod::direct) {
    recipe_ = ntt_planner::plan(direction, backend.machine());
    network_ = adopt(backend.prepare(recipe_));
    return;
  }
  std::vector<CellModulus> moduli;
  for (const recipe::Prime& prime : ntt_planner::directed_primes(direction)) {
    moduli.push_back({prime.modulus, prime.root, direction.inverse ? 1 : prime.shift,
                      direction.inverse ? prime.shift : 1, prime.scale});
  }
  cells_ = adopt(make_cell_plan(backend, moduli, direction.result_bytes, true));
  if (length() > 1) residues_ = reserve(direction.layout.size() * direction.result_bytes);
}

void Transform::describe(std::ostream& stream) const {
  if (network_ != nullptr) return network_->describe(stream);
  stream << (length() == 1 ? "residues alone\n" : concat("direct sums of ", length(), " points\n"));
}

void Transform::run(const ElementJob& job, const Run& run) const {
  if (network_ != nullptr) return run_network(job.in, job.out, for_children(run));
  if (length() > 1) return run_direct(job.in, job.out, run);
  cells_->run(cell_job(math::CellOperation::reduce, {job.in}, job.out, direction_.is_list), run);
}

void Transform::run_network(const Elements& in, const Elements& out, const Run& run) const {
  const Extents& from = in.layout.strides();
  const Extents& to = out.layout.strides();
  const std::size_t axis = direction_.axis;
  Extents shape = out.layout.shape();
  WalkAxis groups;
  if (direction_.is_list) groups = {std::exchange(shape[0], 1), from[0], to[0]};
  // A network takes two axes of the batch in one run. Any others are loops around it.
  Walk batch(shape, from, to, axis);
  // A matrix takes its densest axis as the items, and lines take the longest.
  constexpr i64 longest = i64{1} << 62;
  const WalkAxis items = batch.take(batch.densest(recipe_.columns > 1 ? 2 : longest));
  if (recipe_.grouped && !direction_.is_list) groups = batch.take(batch.densest(longest));
  i64 done = 0;
  batch.for_each([&](i64 from_offset, i64 to_offset) {
    network_->run({static_cast<const std::byte*>(in.data) + from_offset * in.element_bytes(),
                   static_cast<std::byte*>(out.data) + to_offset * out.element_bytes(),
                   {shape[axis], from[axis], to[axis]},
                   items,
                   groups},
                  run.part(done++, batch.size()));
  });
}

void Transform::run_direct(const Elements& in, const Elements& out, const Run& run) const {
  const Elements copy{run.at(residues_), Layout(recipe::word_of(direction_.result_bytes), in.layout.shape()),
                      in.wide};
  cells_->run(cell_job(math::CellOperation::reduce, {in}, copy, direction_.is_list), {run.stream});
  math::CellJob job =
      cell_job(math::CellOperation::evaluate, {copy}, out, direction_.is_list, direction_.axis);
  job.reversed_in[job.rank - 1] = direction_.in_order == Order::bitrev ? log2_down(length()) : 0;
  job.reversed_out = direction_.out_order == Order::bitrev ? log2_down(length()) : 0;
  cells_->run(job, run);
}

}  // namespace papilio
