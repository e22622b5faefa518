// Sets up element-wise work: the constants of its moduli, and the axes of its jobs.
#include "ntt/elementwise/plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "base/modular.hpp"
#include "ntt/field.hpp"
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

/// An axis of a, b, c and out.
struct Axis {
  i64 extent;
  std::array<i64, 4> strides;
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
                    [](const Axis& axis) { return std::pair(axis.has_moduli, std::abs(axis.strides[3])); });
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
  recipe::Cellwise cells{.element_bytes = element_bytes};
  for (const CellModulus& modulus : moduli) {
    (element_bytes > 8 ? append_constants<math::WideModulus>
                       : append_constants<math::WordModulus>)(modulus, planes, cells.constants);
  }
  if (are_primes && std::ranges::count(moduli, Uint256(2), &CellModulus::modulus) == 0) {
    for (const CellModulus& modulus : moduli) cells.primes.push_back({modulus.modulus});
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
  const std::string identity = backend.identity();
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

math::CellJob cell_job(math::CellOperation operation, const CellInputs& inputs, const Elements& out,
                       bool has_list, std::optional<std::size_t> columns) {
  const std::size_t rank = out.layout.rank();
  const std::array arrays{&inputs.a, inputs.b, inputs.c, &out};
  const auto axis_at = [&](std::size_t index) {
    Axis axis{out.layout.shape()[index], {}, has_list && index == 0};
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      if (arrays[k] == nullptr || index + arrays[k]->layout.rank() < rank) continue;
      const Layout& layout = arrays[k]->layout;
      const std::size_t own = index + layout.rank() - rank;
      axis.strides[k] = layout.shape()[own] == 1 ? 0 : layout.strides()[own];
    }
    return axis;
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
  job.modulus_axis = axes.front().has_moduli ? 0 : -1;
  const Layout& first = inputs.a.layout;
  job.present = columns ? first.shape()[*columns + first.rank() - rank] : std::numeric_limits<i64>::max();
  for (int index = 0; index < job.rank; ++index) job.extents[index] = axes[index].extent;
  const std::array parts{&job.a, &job.b, &job.c, &job.out};
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    if (arrays[k] == nullptr) continue;
    parts[k]->data = arrays[k]->data;
    parts[k]->type = arrays[k]->layout.type();
    parts[k]->wide = arrays[k]->wide;
    for (int index = 0; index < job.rank; ++index) parts[k]->strides[index] = axes[index].strides[k];
  }
  return job;
}

}  // namespace papilio
