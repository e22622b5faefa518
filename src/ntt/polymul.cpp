// The public plans of polynomial products. Each input is reduced and transformed in the workspace, the
// spectra are multiplied in bit-reversed order, and the inverse is folded and cropped into the result.
#include "papilio/polymul.hpp"

#include <algorithm>

#include "base/float_state.hpp"
#include "base/primes.hpp"
#include "ntt/product.hpp"
#include "ntt/transform.hpp"
#include "runtime/access.hpp"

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

void check_wrap(Wrap wrap, i64 a_length, i64 b_length) {
  check_choice("wrap", wrap, Wrap::negacyclic, "none, cyclic or negacyclic");
  if (wrap != Wrap::none && a_length != b_length) {
    fail(ErrorCode::invalid_value, "a has ", a_length, " coefficients and b has ", b_length,
         ", but a product that wraps needs equal lengths");
  }
}

}  // namespace

struct __attribute__((visibility("hidden"))) PolymulPlan::State {
  /// Polynomials in the workspace: for each prime, a dense batch of them.
  struct Area {
    Extents batch;
    i64 length;
    i64 offset;
  };
  struct Input {
    Layout layout;
    Area padded;
    Area spectrum;
    std::optional<Transform> forward{};
  };

  Device device;
  Modulus modulus;
  Wrap wrap;
  Layout result{Type::uint64, {}};
  ntt_planner::Product product{};
  /// Of an element in the workspace.
  i64 bytes = 0;
  std::vector<Input> inputs{};
  Area spectrum{};
  std::optional<Transform> inverse{};
  /// Modulo the caller's numbers, and modulo the primes of the transforms.
  std::optional<Cells> outer{};
  std::optional<Cells> inner{};
  i64 area_bytes = 0;

  State(Device where, const Layout& a, const Layout& b, Modulus given, const PolymulOptions& options);

  [[nodiscard]] i64 planes() const { return product.in_planes ? std::ssize(product.primes) : 1; }
  /// Wide inputs are reduced modulo each plane's prime. One word serves all planes as it is.
  [[nodiscard]] bool pads_planes() const { return product.in_planes && modulus.is_wide(); }

  [[nodiscard]] i64 workspace_bytes() const {
    return area_bytes + std::max({inverse->workspace_bytes(), inputs[0].forward->workspace_bytes(),
                                  inputs[1].forward->workspace_bytes()});
  }

  /// An area as (prime, line, point). With `shared`, every plane reads the first.
  [[nodiscard]] Layout lines_of(const Area& area, bool shared = false) const {
    const i64 primes = std::ssize(product.primes);
    const i64 lines = count_of(area.batch) * planes() / primes;
    return {recipe::word_of(bytes),
            {primes, lines, area.length},
            {shared ? 0 : lines * area.length, area.length, 1}};
  }
  [[nodiscard]] Elements lines(std::byte* workspace, const Area& area, bool shared = false) const {
    return {workspace + area.offset, lines_of(area, shared), bytes > 8};
  }
  /// The first plane of an area, in its own shape.
  [[nodiscard]] Elements plane(std::byte* workspace, const Area& area) const {
    const Layout layout(recipe::word_of(bytes), joined(area.batch, area.length));
    return {workspace + area.offset, layout, bytes > 8};
  }

  void transform(const Input& input, const Elements& given, const Run& run, std::byte* workspace) const;
  void multiply(const Run& run, std::byte* workspace) const;
  void finish(const Elements& out, const Run& run, std::byte* workspace) const;
};

PolymulPlan::State::State(Device where, const Layout& a, const Layout& b, Modulus given,
                          const PolymulOptions& options)
    : device(std::move(where)), modulus(std::move(given)), wrap(options.wrap) {
  const DefaultFloatState float_state;
  const detail::Backend& backend = detail::Access::backend(device);
  const bool wide = modulus.is_wide();
  const std::array elements{element_layout("a", a, wide), element_layout("b", b, wide)};
  const std::array batches{batch_of("a", elements[0]), batch_of("b", elements[1])};
  const std::array lengths{elements[0].shape()[batches[0].size()], elements[1].shape()[batches[1].size()]};
  check_wrap(wrap, lengths[0], lengths[1]);
  const Extents batch = broadcast(batches[0], batches[1], "the batch shape");
  check_list(modulus.list_size(), batch, "the batch shape");
  product = ntt_planner::plan_product(modulus.field.get(), wide ? 256 : bit_width(modulus.number - 1),
                                      lengths[0], lengths[1], wrap, backend.machine());
  result = result_layout_of(joined(batch, wrap == Wrap::none ? lengths[0] + lengths[1] - 1 : lengths[0]),
                            modulus.number, wide, options.dtype);
  bytes = product.in_planes
              ? 8
              : element_bytes(bit_width(modulus.number) <= 31 ? Type::uint32 : Type::uint64, wide);

  const auto reserve = [&](const Extents& shape, i64 length, i64 count) {
    const Area area{shape, length, area_bytes};
    const Layout all(Type::uint8,
                     {count * bytes, count_of(shape), length});  // It refuses sizes that overflow.
    area_bytes += round_up(all.size(), workspace_alignment);
    return area;
  };
  ntt_planner::Problem problem{.primes = product.primes,
                               .is_list = product.primes.size() > 1,
                               .result_bytes = bytes,
                               .layout = result,
                               .axis = 2,
                               .out_order = Order::bitrev};
  std::vector<std::future<Transform>> forwards;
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
  reserve(shapes[larger], padded[larger], pads_planes() ? planes() : 1);
  for (const int index : {0, 1}) {
    const Input& input = inputs.emplace_back(Input{index == 0 ? a : b,
                                                   {shapes[index], padded[index], 0},
                                                   reserve(shapes[index], product.length, planes())});
    problem.layout = lines_of(input.padded, product.in_planes && !pads_planes());
    problem.copies = product.length / padded[index];
    forwards.push_back(start_transform(backend, problem));
  }
  spectrum = shapes[0] == batch   ? inputs[0].spectrum
             : shapes[1] == batch ? inputs[1].spectrum
                                  : reserve(batch, product.length, planes());
  problem.layout = lines_of(spectrum);
  problem.copies = 1;
  problem.inverse = true;
  std::swap(problem.in_order, problem.out_order);
  std::future<Transform> backward = start_transform(backend, problem);

  const auto moduli = modulus.field ? moduli_of(*modulus.field) : std::vector{CellModulus{modulus.number}};
  std::vector<Uint256> plane_primes;
  for (const recipe::Prime& prime : std::span(product.primes).first(product.in_planes ? planes() : 0))
    plane_primes.push_back(prime.modulus);
  outer.emplace(backend, moduli, wide ? 32 : bytes, modulus.field != nullptr, plane_primes);
  inner.emplace(backend, moduli_of(product.primes), bytes, true);
  for (const int index : {0, 1}) inputs[index].forward = forwards[index].get();
  inverse = backward.get();
}

void PolymulPlan::State::transform(const Input& input, const Elements& given, const Run& run,
                                   std::byte* workspace) const {
  const Run quiet{run.stream};
  const Elements padded = plane(workspace, input.padded);
  const std::size_t last = padded.layout.rank() - 1;
  math::CellJob job = cell_job(CellOperation::reduce, given, nullptr, padded, modulus.list_size() > 0, last);
  if (pads_planes()) {
    add_planes(job, planes(), 0, 0, padded.layout.size());
    inner->run(job, quiet);
  } else {
    outer->run(job, quiet);
  }
  input.forward->run(lines(workspace, input.padded, product.in_planes && !pads_planes()),
                     lines(workspace, input.spectrum), run);
}

void PolymulPlan::State::multiply(const Run& run, std::byte* workspace) const {
  const Elements a = plane(workspace, inputs[0].spectrum);
  const Elements b = plane(workspace, inputs[1].spectrum);
  const Elements out = plane(workspace, spectrum);
  math::CellJob job =
      cell_job(CellOperation::multiply, a, &b, out, !product.in_planes && modulus.list_size() > 0);
  if (product.in_planes) add_planes(job, planes(), a.layout.size(), b.layout.size(), out.layout.size());
  inner->run(job, {run.stream});
  inverse->run(lines(workspace, spectrum), lines(workspace, spectrum), run);
}

void PolymulPlan::State::finish(const Elements& out, const Run& run, std::byte* workspace) const {
  const Elements full = plane(workspace, spectrum);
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

PolymulPlan::PolymulPlan(const Device& device, const Layout& a, const Layout& b, const Field& field,
                         const PolymulOptions& options)
    : state_(
          std::make_shared<const State>(device, a, b, modulus_of(detail::Access::pointer(field)), options)) {}

PolymulPlan::PolymulPlan(const Device& device, const Layout& a, const Layout& b, const Uint256& modulus,
                         const PolymulOptions& options)
    : state_(std::make_shared<const State>(device, a, b, modulus_of(modulus), options)) {}

const Layout& PolymulPlan::result_layout() const noexcept { return state_->result; }

std::size_t PolymulPlan::workspace_bytes() const noexcept {
  return Workspace::public_size(state_->workspace_bytes());
}

std::size_t PolymulPlan::table_bytes() const noexcept {
  const State& state = *state_;
  return sizeof(State) + state.inputs[0].forward->table_bytes() + state.inputs[1].forward->table_bytes() +
         state.inverse->table_bytes() + state.outer->table_bytes() + state.inner->table_bytes();
}

std::string PolymulPlan::describe() const {
  const State& state = *state_;
  const Modulus& modulus = state.modulus;
  return concat("product modulo ", modulus.field ? modulus.field->short_name() : modulus.number.to_string(),
                " on ", state.device.name(),
                state.product.in_planes
                    ? concat(", through ", state.planes(), " other prime", state.planes() > 1 ? "s" : "")
                    : "",
                "\na: ", state.inputs[0].forward->describe(), "b: ", state.inputs[1].forward->describe(),
                "inverse: ", state.inverse->describe());
}

void PolymulPlan::run(const View<const void>& a, const View<const void>& b, const View<void>& out,
                      const RunOptions& options) const {
  keep_with_graph(state_->device, options.stream, state_);
  const State& state = *state_;
  check_operand("a", a, state.inputs[0].layout);
  check_operand("b", b, state.inputs[1].layout);
  const View<const void> written = out;
  check_operand("out", written, state.result);
  check_output("out", out, {});
  if (state.result.size() == 0) return;

  const DefaultFloatState float_state;
  const bool wide = state.modulus.is_wide();
  std::array from{ResidentElements("a", a, state.device, wide), ResidentElements("b", b, state.device, wide)};
  const ResidentElements to("out", written, state.device, wide);
  const Workspace workspace(detail::Access::backend(state.device), state.workspace_bytes(), options);
  Run run = workspace.run();
  std::byte* const areas = std::exchange(run.workspace, run.workspace + state.area_bytes);
  for (const int index : {0, 1}) {
    from[index].fetch(options.stream);
    state.transform(state.inputs[index], from[index].elements(), part_of(run, index, 3), areas);
  }
  state.multiply(part_of(run, 2, 3), areas);
  state.finish(to.elements(), run, areas);
  to.deliver(out, options.stream);
}

}  // namespace papilio
