// Sets up element-wise work: the constants of its moduli, and the axes of its jobs.
#include "ntt/elementwise/plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "base/modular.hpp"
#include "ntt/field.hpp"
#include "ntt/planner.hpp"
#include "runtime/plan_cache.hpp"

namespace papilio {
namespace {

/// A row that is shorter than this takes longer to locate than to compute.
constexpr i64 min_columns = 16;

template <class M>
void append_constants(const CellModulus& given, std::span<const Uint256> planes,
                      std::vector<std::byte>& bytes) {
  constexpr bool wide = std::is_same_v<M, math::WideModulus>;
  const auto number = [](const Uint256& x) {
    if constexpr (wide) {
      return to_wide(x);
    } else {
      return x.words[0];
    }
  };
  const Modular ring(given.modulus);
  math::CellConstants<M> made{{},
                              to_wide(given.modulus - 2),
                              number(given.root),
                              number(given.inner),
                              number(given.outer),
                              number(given.scale),
                              {},
                              {}};
  if constexpr (wide) {
    made.modulus = ring.wide();
  } else {
    made.modulus = ring.word();
  }
  const auto product_without = [&](std::size_t left_out) {
    Uint256 product = 1;
    for (std::size_t i = 0; i < planes.size(); ++i)
      product = i == left_out ? product : ring.multiply(product, ring.reduce(planes[i]));
    return product;
  };
  for (std::size_t i = 0; i < planes.size(); ++i) made.weights[i] = number(product_without(i));
  made.wrap = number(ring.negate(product_without(planes.size())));
  const auto made_bytes = std::as_bytes(std::span(&made, 1));
  bytes.insert(bytes.end(), made_bytes.begin(), made_bytes.end());
}

/// An axis of a, b and out.
struct Axis {
  i64 extent;
  std::array<i64, 3> strides;
  bool has_moduli;

  [[nodiscard]] bool continues(const Axis& inner) const {
    return !has_moduli &&
           std::ranges::equal(strides, inner.strides, {}, {}, [&](i64 step) { return step * inner.extent; });
  }
};

/// Puts the output's densest axis last, unless it is short, and joins those that continue one another. Gives
/// the axes that remain. The storage behind `axes` must have room for one more.
std::span<Axis> arrange(std::span<Axis> axes, bool has_columns) {
  const std::size_t free = axes.size() - (has_columns ? 1 : 0);
  std::ranges::sort(axes.first(free), std::greater{},
                    [](const Axis& axis) { return std::pair(axis.has_moduli, std::abs(axis.strides[2])); });
  std::size_t rank = 0;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const bool joins = rank > 0 && index < free && axes[rank - 1].continues(axes[index]);
    if (joins) axes[index].extent *= axes[--rank].extent;
    axes[rank++] = axes[index];
  }
  if (has_columns) return axes.first(rank);
  const bool lacks_columns = rank == 0 || axes[rank - 1].has_moduli;
  axes = {axes.data(), rank + (lacks_columns ? 1 : 0)};
  if (lacks_columns) axes.back() = {1, {}, false};
  const auto length = [](const Axis& axis) { return axis.has_moduli ? 0 : axis.extent; };
  if (axes.back().extent < min_columns) std::swap(axes.back(), *std::ranges::max_element(axes, {}, length));
  return axes;
}

}  // namespace

std::unique_ptr<CellPlan> make_cell_plan(const detail::Backend& backend, std::span<const CellModulus> moduli,
                                         i64 element_bytes, bool are_primes,
                                         std::span<const Uint256> planes) {
  recipe::Cellwise cells{.wide = element_bytes > 8};
  for (const CellModulus& modulus : moduli) {
    (cells.wide ? append_constants<math::WideModulus> : append_constants<math::WordModulus>)(modulus, planes,
                                                                                             cells.constants);
  }
  if (are_primes && std::ranges::count(moduli, Uint256(2), &CellModulus::modulus) == 0) {
    for (const CellModulus& modulus : moduli) cells.field.primes.push_back({modulus.modulus});
    cells.field.ring = ntt_planner::ring_for(cells.field.primes, element_bytes, backend.machine());
  }
  return backend.prepare(cells);
}

std::vector<CellModulus> moduli_of(const detail::FieldData& field) {
  std::vector<CellModulus> moduli;
  moduli.reserve(field.primes.size());
  for (const detail::PrimeData& prime : field.primes) moduli.push_back({prime.modular.modulus()});
  return moduli;
}

void run_cells(const Device& device, const detail::FieldData* field, i64 element_bytes,
               const math::CellJob& job, const Run& run) {
  struct Kept {
    /// The plan's tables go back to this device.
    Device device;
    std::unique_ptr<CellPlan> plan;
  };
  const detail::Backend& backend = detail::Access::backend(device);
  const auto make = [&] {
    return Kept{device,
                make_cell_plan(backend, field != nullptr ? moduli_of(*field) : std::vector<CellModulus>(),
                               element_bytes, field != nullptr)};
  };
  const std::string identity = backend.is_host() ? "" : backend.identity();
  if (identity.empty()) {
    const Kept made = make();
    made.plan->run(job, run);
    return backend.synchronize(run.stream);
  }
  const std::string_view name = field != nullptr ? field->name : std::string_view();
  const auto kept =
      detail::PlanCache::shared().get(detail::PlanKey("cells", identity, name, element_bytes), make);
  if (backend.is_capturing(run.stream)) backend.keep_with_graph(run.stream, kept);
  kept->plan->run(job, run);
}

math::CellJob cell_job(math::CellOperation operation, const Elements& a, const Elements* b,
                       const Elements& out, bool has_list, std::optional<std::size_t> columns) {
  const std::size_t rank = out.layout.rank();
  const Extents a_strides = broadcast_strides(a.layout, rank);
  const Extents b_strides = broadcast_strides(b != nullptr ? b->layout : Layout(Type::uint64, {}), rank);
  const auto axis_at = [&](std::size_t index) {
    return Axis{out.layout.shape()[index],
                {a_strides[index], b_strides[index], out.layout.strides()[index]},
                has_list && index == 0};
  };
  std::array<Axis, max_rank + 1> all;
  std::size_t count = 0;
  for (std::size_t index = 0; index < rank; ++index) {
    if (index != columns && out.layout.shape()[index] != 1) all[count++] = axis_at(index);
  }
  if (columns) all[count++] = axis_at(*columns);
  const std::span<const Axis> axes = arrange(std::span(all).first(count), columns.has_value());

  math::CellJob job{};
  job.operation = operation;
  job.rank = static_cast<int>(axes.size());
  job.a = {a.data, a.layout.type(), a.wide, {}};
  if (b != nullptr) job.b = {b->data, b->layout.type(), b->wide, {}};
  job.out = {out.data, out.layout.type(), out.wide, {}};
  job.modulus_axis = axes.front().has_moduli ? 0 : -1;
  job.present =
      columns ? a.layout.shape()[*columns + a.layout.rank() - rank] : std::numeric_limits<i64>::max();
  for (int index = 0; index < job.rank; ++index) {
    job.extents[index] = axes[index].extent;
    job.a.strides[index] = axes[index].strides[0];
    job.b.strides[index] = axes[index].strides[1];
    job.out.strides[index] = axes[index].strides[2];
  }
  return job;
}

void add_planes(math::CellJob& job, i64 count, i64 a_stride, i64 b_stride, i64 out_stride) {
  for (const auto& [list, first] : {std::pair{+job.extents, count},
                                    {job.a.strides, a_stride},
                                    {job.b.strides, b_stride},
                                    {job.out.strides, out_stride}}) {
    std::shift_right(list, list + job.rank + 1, 1);
    list[0] = first;
  }
  ++job.rank;
  job.modulus_axis = 0;
}

}  // namespace papilio
