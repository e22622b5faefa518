// The public plans of polynomial products. Each input is reduced and transformed in the workspace, the
// spectra are multiplied in bit-reversed order, and the inverse is folded and cropped into the result.
#include "papilio/polymul.hpp"

#include <algorithm>

#include "base/primes.hpp"
#include "ntt/product.hpp"
#include "ntt/transform.hpp"
#include "runtime/access.hpp"
#include "runtime/operation.hpp"

namespace papilio {
namespace {

using math::CellOperation;

/// An input is padded to at least this length, where the transforms are longer. Shorter lines fill no
/// vectors.
constexpr i64 min_padded = 256;

struct Modulus {
  /// It is null for a number that is not a one-word field's prime, which is then `number`.
  detail::FieldPointer field;
  Uint256 number;

  [[nodiscard]] bool is_wide() const { return field && field->is_wide; }
  [[nodiscard]] std::size_t list_size() const { return field && field->is_list ? field->primes.size() : 0; }
};

Modulus modulus_of(const detail::FieldPointer& field) { return {field, field->largest()}; }

Modulus modulus_of(const Uint256& number) {
  if (number < 2)
    fail(ErrorCode::invalid_value, "modulus is ", number, ", but must be from 2 to 2^64, or a field");
  if (number > Uint256(1) << 64) return modulus_of(detail::field_of(number));
  const detail::FieldPointer field = is_prime(number) ? detail::field_of(number) : nullptr;
  return {field && !field->is_wide ? field : nullptr, number};
}

/// The axes before the last.
Extents batch_of(std::string_view name, const Layout& elements) {
  if (elements.rank() == 0 || elements.shape()[elements.rank() - 1] == 0) {
    fail(ErrorCode::invalid_value, name, " has shape ", elements.shape(),
         ", but its last axis must hold at least one coefficient");
  }
  return Extents(std::span(elements.shape().begin(), elements.rank() - 1));
}

Extents joined(Extents batch, i64 length) {
  batch.push_back(length);
  return batch;
}

i64 count_of(const Extents& shape) { return Layout(Type::uint8, shape).size(); }

/// A product that has been checked, whatever the device.
struct Problem {
  Problem(const Layout& a, const Layout& b, Modulus given, const PolymulOptions& options)
      : modulus(std::move(given)), wrap(options.wrap) {
    const bool wide = modulus.is_wide();
    const std::array elements{element_layout("a", a, wide), element_layout("b", b, wide)};
    batches = {batch_of("a", elements[0]), batch_of("b", elements[1])};
    lengths = {elements[0].shape()[batches[0].size()], elements[1].shape()[batches[1].size()]};
    check_names(options);
    if (wrap != Wrap::none && lengths[0] != lengths[1]) {
      fail(ErrorCode::invalid_value, "a has ", lengths[0], " coefficients and b has ", lengths[1],
           ", but a product that wraps needs equal lengths");
    }
    batch = broadcast(batches[0], batches[1], "the batch shape");
    check_list(modulus.list_size(), batch, "the batch shape");
    ntt_planner::check_product_lengths(lengths[0], lengths[1]);
    result = result_layout_of(joined(batch, wrap == Wrap::none ? lengths[0] + lengths[1] - 1 : lengths[0]),
                              modulus.number, wide, options.dtype);
  }

  Modulus modulus;
  Wrap wrap;
  /// Of a and of b: the axes before the last, and the length of that.
  std::array<Extents, 2> batches;
  std::array<i64, 2> lengths{};
  Extents batch;
  Layout result{Type::uint64, {}};
};

}  // namespace

class detail::Polymul final : public Operation {
 public:
  Polymul(const Device& device, const Layout& a, const Layout& b, const Problem& problem);

  void describe(std::ostream& stream) const override;
  void run(const View<const void>& a, const View<const void>& b, const View<void>& out,
           const RunOptions& options) const;

 private:
  /// Polynomials in the workspace: for each prime, a dense batch of them.
  struct Area {
    Extents batch;
    i64 length;
    Region region;
  };
  struct Input {
    Layout layout;
    Area padded;
    Area spectrum;
    const Transform* forward = nullptr;
  };

  Modulus modulus;
  Wrap wrap;
  ntt_planner::Product product{};
  /// Of an element in the workspace.
  i64 bytes = 0;
  std::vector<Input> inputs{};
  Area spectrum{};
  const Transform* inverse = nullptr;
  /// Modulo the caller's numbers, and modulo the primes of the transforms.
  const CellPlan* outer = nullptr;
  const CellPlan* inner = nullptr;

  [[nodiscard]] i64 own_table_bytes() const override { return sizeof(*this); }

  [[nodiscard]] i64 planes() const { return product.in_planes ? std::ssize(product.primes) : 1; }
  /// Wide inputs are reduced modulo each plane's prime. One word serves all planes as it is.
  [[nodiscard]] bool pads_planes() const { return product.in_planes && modulus.is_wide(); }

  /// An area as (prime, line, point). With `shared`, every plane reads the first.
  [[nodiscard]] Layout lines_of(const Area& area, bool shared = false) const {
    const i64 primes = std::ssize(product.primes);
    const i64 lines = count_of(area.batch) * planes() / primes;
    return {recipe::word_of(bytes),
            {primes, lines, area.length},
            {shared ? 0 : lines * area.length, area.length, 1}};
  }
  [[nodiscard]] Elements lines(const Run& run, const Area& area, bool shared = false) const {
    return {run.at(area.region), lines_of(area, shared), bytes > 8};
  }
  /// The first plane of an area, in its own shape.
  [[nodiscard]] Elements plane(const Run& run, const Area& area) const {
    const Layout layout(recipe::word_of(bytes), joined(area.batch, area.length));
    return {run.at(area.region), layout, bytes > 8};
  }

  void transform(const Input& input, const Elements& given, const Run& run) const;
  void multiply(const Run& run) const;
  void finish(const Elements& out, const Run& run) const;
};

detail::Polymul::Polymul(const Device& device, const Layout& a, const Layout& b, const Problem& problem)
    : Operation(device, problem.result), modulus(problem.modulus), wrap(problem.wrap) {
  const DefaultFloatState float_state;
  const bool wide = modulus.is_wide();
  const auto& [batches, lengths, batch] = std::tie(problem.batches, problem.lengths, problem.batch);
  product = ntt_planner::plan_product(modulus.field.get(), wide ? 256 : bit_width(modulus.number - 1),
                                      lengths[0], lengths[1], wrap, backend.machine());
  bytes = product.in_planes
              ? 8
              : element_bytes(bit_width(modulus.number) <= 31 ? Type::uint32 : Type::uint64, wide);

  const auto add_area = [&](const Extents& shape, i64 length, i64 count) {
    // A Layout refuses sizes that overflow.
    return Area{shape, length, reserve(Layout(Type::uint8, {count * bytes, count_of(shape), length}).size())};
  };
  ntt_planner::Direction direction{.primes = product.primes,
                                   .is_list = product.primes.size() > 1,
                                   .result_bytes = bytes,
                                   .layout = result,
                                   .axis = 2,
                                   .out_order = Order::bitrev};
  std::vector<std::future<std::unique_ptr<Transform>>> forwards;
  std::array<Extents, 2> shapes;
  std::array<i64, 2> padded{};
  for (const int index : {0, 1}) {
    // With a list, an input has other residues for each prime, so it cannot broadcast along them.
    while (shapes[index].size() + batches[index].size() < batch.size()) shapes[index].push_back(1);
    for (const i64 extent : batches[index]) shapes[index].push_back(extent);
    if (modulus.list_size() > 0) shapes[index][0] = batch[0];
    padded[index] = std::min(product.length, power_of_two(log2_up(std::max(lengths[index], min_padded))));
  }
  // The two inputs take turns in one area, and the product of the spectra takes the place of one if it can.
  const int larger = count_of(shapes[0]) * padded[0] < count_of(shapes[1]) * padded[1] ? 1 : 0;
  const Region padding = add_area(shapes[larger], padded[larger], pads_planes() ? planes() : 1).region;
  for (const int index : {0, 1}) {
    const Input& input = inputs.emplace_back(Input{index == 0 ? a : b,
                                                   {shapes[index], padded[index], padding},
                                                   add_area(shapes[index], product.length, planes())});
    direction.layout = lines_of(input.padded, product.in_planes && !pads_planes());
    direction.copies = product.length / padded[index];
    forwards.push_back(start_transform(backend, direction));
  }
  spectrum = shapes[0] == batch   ? inputs[0].spectrum
             : shapes[1] == batch ? inputs[1].spectrum
                                  : add_area(batch, product.length, planes());
  direction.layout = lines_of(spectrum);
  direction.copies = 1;
  direction.inverse = true;
  std::swap(direction.in_order, direction.out_order);
  std::future<std::unique_ptr<Transform>> backward = start_transform(backend, direction);

  const auto moduli = modulus.field ? moduli_of(*modulus.field) : std::vector{CellModulus{modulus.number}};
  std::vector<Uint256> plane_primes;
  for (const recipe::Prime& prime : std::span(product.primes).first(product.in_planes ? planes() : 0))
    plane_primes.push_back(prime.modulus);
  outer = adopt(make_cell_plan(backend, moduli, wide ? 32 : bytes, modulus.field != nullptr, plane_primes));
  inner = adopt(make_cell_plan(backend, moduli_of(product.primes), bytes, true));
  for (const int index : {0, 1}) inputs[index].forward = adopt(forwards[index].get());
  inverse = adopt(backward.get());
}

void detail::Polymul::transform(const Input& input, const Elements& given, const Run& run) const {
  const Run quiet{run.stream};
  const Elements padded = plane(run, input.padded);
  const std::size_t last = padded.layout.rank() - 1;
  math::CellJob job = cell_job(CellOperation::reduce, given, nullptr, padded, modulus.list_size() > 0, last);
  if (pads_planes()) {
    add_planes(job, planes(), 0, 0, padded.layout.size());
    inner->run(job, quiet);
  } else {
    outer->run(job, quiet);
  }
  input.forward->run(
      {lines(run, input.padded, product.in_planes && !pads_planes()), lines(run, input.spectrum)},
      for_children(run));
}

void detail::Polymul::multiply(const Run& run) const {
  const Elements a = plane(run, inputs[0].spectrum);
  const Elements b = plane(run, inputs[1].spectrum);
  const Elements out = plane(run, spectrum);
  math::CellJob job =
      cell_job(CellOperation::multiply, a, &b, out, !product.in_planes && modulus.list_size() > 0);
  if (product.in_planes) add_planes(job, planes(), a.layout.size(), b.layout.size(), out.layout.size());
  inner->run(job, {run.stream});
  const Elements points = lines(run, spectrum);
  inverse->run({points, points}, for_children(run));
}

void detail::Polymul::finish(const Elements& out, const Run& run) const {
  const Elements full = plane(run, spectrum);
  const std::size_t last = out.layout.rank() - 1;
  math::CellJob job = cell_job(CellOperation::reduce, full, nullptr, out, modulus.list_size() > 0, last);
  if (wrap != Wrap::none && !product.wraps) {
    job.fold = out.layout.shape()[last];
    job.negates = wrap == Wrap::negacyclic;
  }
  if (product.in_planes) {
    job.planes = static_cast<int>(planes());
    job.plane_stride = full.layout.size();
    for (int i = 0; i < job.planes; ++i)
      job.reciprocals[i] = 1 / static_cast<double>(product.primes[i].modulus.words[0]);
  }
  outer->run(job, {run.stream});
}

void detail::Polymul::describe(std::ostream& stream) const {
  stream << "product modulo " << (modulus.field ? modulus.field->short_name() : modulus.number.to_string())
         << " on " << device.name();
  if (product.in_planes) stream << ", through " << planes() << " other prime" << (planes() > 1 ? "s" : "");
  stream << "\na: " << *inputs[0].forward << "b: " << *inputs[1].forward << "inverse: " << *inverse;
}

void detail::Polymul::run(const View<const void>& a, const View<const void>& b, const View<void>& out,
                          const RunOptions& options) const {
  const bool wide = modulus.is_wide();
  const View<const void> written = out;
  const std::array given{element_operand("a", a, inputs[0].layout, wide),
                         element_operand("b", b, inputs[1].layout, wide)};
  run_call({device, given, element_operand("out", written, result, wide), Aliasing::any, options},
           workspace_bytes(),
           [&](const Resident& first, const Resident& second, const Resident& to, const Run& run) {
             transform(inputs[0], elements_of(first, wide), run.part(0, 3));
             transform(inputs[1], elements_of(second, wide), run.part(1, 3));
             multiply(run.part(2, 3));
             finish(elements_of(to, wide), run);
           });
}

PolymulPlan::PolymulPlan(const Device& device, const Layout& a, const Layout& b, const Field& field,
                         const PolymulOptions& options)
    : state_(std::make_shared<const detail::Polymul>(
          device, a, b, Problem(a, b, modulus_of(detail::Access::pointer(field)), options))) {}

PolymulPlan::PolymulPlan(const Device& device, const Layout& a, const Layout& b, const Uint256& modulus,
                         const PolymulOptions& options)
    : state_(std::make_shared<const detail::Polymul>(device, a, b,
                                                     Problem(a, b, modulus_of(modulus), options))) {}

const Layout& PolymulPlan::result_layout() const noexcept { return state_->result; }
std::size_t PolymulPlan::workspace_bytes() const noexcept { return state_->public_workspace_bytes(); }
std::size_t PolymulPlan::table_bytes() const noexcept { return state_->table_bytes(); }
std::string PolymulPlan::describe() const { return state_->description(); }

void PolymulPlan::run(const View<const void>& a, const View<const void>& b, const View<void>& out,
                      const RunOptions& options) const {
  state_->run(a, b, out, options);
}

PolymulPlan detail::cached_plan(const Device& device, const Layout& a, const Layout& b, const Field& field,
                                const PolymulOptions& options) {
  return cached<PolymulPlan>("polymul in a field", device, a, b, field, options);
}

PolymulPlan detail::cached_plan(const Device& device, const Layout& a, const Layout& b,
                                const Uint256& modulus, const PolymulOptions& options) {
  return cached<PolymulPlan>("polymul modulo a number", device, a, b, modulus, options);
}

}  // namespace papilio
