// The public plans of polynomial products. Each input is reduced and transformed in the workspace, the
// spectra are multiplied in bit-reversed order, and the inverse is folded and cropped into the result.
//
// A modulus that lacks the roots of unity goes through several other primes, with one plane of the workspace
// for each. The explicit CRT then takes the planes straight to residues of the modulus: see
// math::RowOfCells::term.
#include "papilio/polymul.hpp"

#include <algorithm>

#include "ntt/problem.hpp"
#include "ntt/product.hpp"
#include "ntt/transform.hpp"
#include "runtime/operation.hpp"

namespace papilio {
namespace {

using math::CellOperation;

/// A short input is padded only to a power of two, and its transform takes the remaining zeros as given. It
/// is padded to at least this length, since shorter lines fill no vectors.
constexpr i64 min_padded = 256;

i64 count_of(const Extents& shape) { return Layout(Type::uint8, shape).size(); }

}  // namespace

class detail::Polymul final : public Operation {
 public:
  Polymul(const Device& device, const Layout& a, const Layout& b, const PolymulProblem& problem);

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
  /// An input, its residues padded with zeros, and their transform.
  struct Input {
    Layout layout;
    Area padded;
    Area spectrum;
    const Transform* forward = nullptr;
  };

  [[nodiscard]] i64 own_table_bytes() const override { return sizeof(*this); }

  [[nodiscard]] i64 planes() const { return product_.in_planes ? std::ssize(product_.primes) : 1; }
  /// Whether each plane has its own padded input. Wide inputs are reduced modulo each plane's prime, while a
  /// transform takes any single word as it is.
  [[nodiscard]] bool pads_planes() const { return product_.in_planes && modulus_.is_wide(); }

  /// An area as (prime, line, point). With `shared`, every plane reads the first.
  [[nodiscard]] Layout lines_of(const Area& area, bool shared = false) const {
    const i64 primes = std::ssize(product_.primes);
    const i64 lines = count_of(area.batch) * planes() / primes;
    return {recipe::word_of(bytes_),
            {primes, lines, area.length},
            {shared ? 0 : lines * area.length, area.length, 1}};
  }
  [[nodiscard]] Elements lines(const Run& run, const Area& area, bool shared = false) const {
    return {run.at(area.region), lines_of(area, shared), bytes_ > 8};
  }
  /// The first plane of an area, in its own shape.
  [[nodiscard]] Elements plane(const Run& run, const Area& area) const {
    Extents shape = area.batch;
    shape.push_back(area.length);
    return {run.at(area.region), {recipe::word_of(bytes_), shape}, bytes_ > 8};
  }

  /// The three stages of a run: reduce, pad and transform an input; multiply the spectra and transform back;
  /// and combine the planes, fold and crop.
  void transform(const Input& input, const Elements& given, const Run& run) const;
  void multiply(const Run& run) const;
  void finish(const Elements& out, const Run& run) const;

  PolymulModulus modulus_;
  Wrap wrap_;
  ntt_planner::Product product_{};
  /// The bytes of an element in the workspace.
  i64 bytes_ = 0;
  std::vector<Input> inputs_;
  /// The product of the two spectra, which the inverse transform overwrites.
  Area spectrum_{};
  const Transform* inverse_ = nullptr;
  /// Element-wise arithmetic modulo the caller's numbers, and modulo the primes of the transforms.
  const CellPlan* outer_ = nullptr;
  const CellPlan* inner_ = nullptr;
};

detail::Polymul::Polymul(const Device& device, const Layout& a, const Layout& b,
                         const PolymulProblem& problem)
    : Operation(device, problem.result), modulus_(problem.modulus), wrap_(problem.wrap) {
  const DefaultFloatState float_state;
  const bool wide = modulus_.is_wide();
  const auto& [batches, lengths, batch] = std::tie(problem.batches, problem.lengths, problem.batch);
  product_ = ntt_planner::plan_product(modulus_.field.get(), wide ? 256 : bit_width(modulus_.number - 1),
                                       lengths[0], lengths[1], wrap_, backend.machine());
  bytes_ = product_.in_planes
               ? 8
               : element_bytes(bit_width(modulus_.number) <= 31 ? Type::uint32 : Type::uint64, wide);

  const auto add_area = [&](const Extents& shape, i64 length, i64 count) {
    // A Layout refuses sizes that overflow.
    return Area{shape, length,
                reserve(Layout(Type::uint8, {count * bytes_, count_of(shape), length}).size())};
  };
  ntt_planner::Direction direction{.primes = product_.primes,
                                   .is_list = product_.primes.size() > 1,
                                   .result_bytes = bytes_,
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
    if (modulus_.list_size() > 0) shapes[index][0] = batch[0];
    padded[index] = std::min(product_.length, power_of_two(log2_up(std::max(lengths[index], min_padded))));
  }
  // The two inputs are padded one after the other in one area, and the product of the spectra takes the place
  // of one if it can.
  const int larger = count_of(shapes[0]) * padded[0] < count_of(shapes[1]) * padded[1] ? 1 : 0;
  const Region padding = add_area(shapes[larger], padded[larger], pads_planes() ? planes() : 1).region;
  for (const int index : {0, 1}) {
    const Input& input = inputs_.emplace_back(Input{index == 0 ? a : b,
                                                    {shapes[index], padded[index], padding},
                                                    add_area(shapes[index], product_.length, planes())});
    direction.layout = lines_of(input.padded, product_.in_planes && !pads_planes());
    direction.copies = product_.length / padded[index];
    forwards.push_back(start_transform(backend, direction));
  }
  spectrum_ = shapes[0] == batch   ? inputs_[0].spectrum
              : shapes[1] == batch ? inputs_[1].spectrum
                                   : add_area(batch, product_.length, planes());
  direction.layout = lines_of(spectrum_);
  direction.copies = 1;
  direction.inverse = true;
  std::swap(direction.in_order, direction.out_order);
  std::future<std::unique_ptr<Transform>> backward = start_transform(backend, direction);

  const auto moduli = modulus_.field ? moduli_of(*modulus_.field) : std::vector{CellModulus{modulus_.number}};
  std::vector<Uint256> plane_primes;
  std::vector<CellModulus> inner_moduli;
  for (const recipe::Prime& prime : product_.primes) {
    inner_moduli.push_back({prime.modulus});
    if (product_.in_planes) plane_primes.push_back(prime.modulus);
  }
  outer_ =
      adopt(make_cell_plan(backend, moduli, wide ? 32 : bytes_, modulus_.field != nullptr, plane_primes));
  inner_ = adopt(make_cell_plan(backend, inner_moduli, bytes_, true));
  for (const int index : {0, 1}) inputs_[index].forward = adopt(forwards[index].get());
  inverse_ = adopt(backward.get());
}

void detail::Polymul::transform(const Input& input, const Elements& given, const Run& run) const {
  const Run quiet{run.stream};
  const Elements padded = plane(run, input.padded);
  const std::size_t last = padded.layout.rank() - 1;
  math::CellJob job = cell_job(CellOperation::reduce, given, nullptr, padded, modulus_.list_size() > 0, last);
  if (pads_planes()) {
    add_planes(job, planes(), 0, 0, padded.layout.size());
    inner_->run(job, quiet);
  } else {
    outer_->run(job, quiet);
  }
  input.forward->run(
      {lines(run, input.padded, product_.in_planes && !pads_planes()), lines(run, input.spectrum)},
      for_children(run));
}

void detail::Polymul::multiply(const Run& run) const {
  const Elements a = plane(run, inputs_[0].spectrum);
  const Elements b = plane(run, inputs_[1].spectrum);
  const Elements out = plane(run, spectrum_);
  math::CellJob job =
      cell_job(CellOperation::multiply, a, &b, out, !product_.in_planes && modulus_.list_size() > 0);
  if (product_.in_planes) add_planes(job, planes(), a.layout.size(), b.layout.size(), out.layout.size());
  inner_->run(job, {run.stream});
  const Elements points = lines(run, spectrum_);
  inverse_->run({points, points}, for_children(run));
}

void detail::Polymul::finish(const Elements& out, const Run& run) const {
  const Elements full = plane(run, spectrum_);
  const std::size_t last = out.layout.rank() - 1;
  math::CellJob job = cell_job(CellOperation::reduce, full, nullptr, out, modulus_.list_size() > 0, last);
  if (wrap_ != Wrap::none && !product_.wraps) {
    job.fold = out.layout.shape()[last];
    job.negates = wrap_ == Wrap::negacyclic;
  }
  if (product_.in_planes) {
    job.planes = static_cast<int>(planes());
    job.plane_stride = full.layout.size();
    for (int i = 0; i < job.planes; ++i)
      job.reciprocals[i] = 1 / static_cast<float>(product_.primes[i].modulus.words[0]);
  }
  outer_->run(job, {run.stream});
}

void detail::Polymul::describe(std::ostream& stream) const {
  stream << "product modulo " << (modulus_.field ? modulus_.field->short_name() : modulus_.number.to_string())
         << " on " << device.name();
  if (product_.in_planes) stream << ", through " << planes() << " other prime" << (planes() > 1 ? "s" : "");
  stream << "\na: " << *inputs_[0].forward << "b: " << *inputs_[1].forward << "inverse: " << *inverse_;
}

void detail::Polymul::run(const View<const void>& a, const View<const void>& b, const View<void>& out,
                          const RunOptions& options) const {
  const bool wide = modulus_.is_wide();
  const View<const void> written = out;
  const std::array given{element_operand("a", a, inputs_[0].layout, wide),
                         element_operand("b", b, inputs_[1].layout, wide)};
  run_call({device, given, element_operand("out", written, result, wide), Aliasing::any, options},
           workspace_bytes(),
           [&](const Resident& first, const Resident& second, const Resident& to, const Run& run) {
             transform(inputs_[0], elements_of(first, wide), run.part(0, 3));
             transform(inputs_[1], elements_of(second, wide), run.part(1, 3));
             multiply(run.part(2, 3));
             finish(elements_of(to, wide), run);
           });
}

PolymulPlan::PolymulPlan(const Device& device, const Layout& a, const Layout& b, const Field& field,
                         const PolymulOptions& options)
    : state_(std::make_shared<const detail::Polymul>(device, a, b,
                                                     PolymulProblem(a, b, PolymulModulus(field), options))) {}

PolymulPlan::PolymulPlan(const Device& device, const Layout& a, const Layout& b, const Uint256& modulus,
                         const PolymulOptions& options)
    : state_(std::make_shared<const detail::Polymul>(
          device, a, b, PolymulProblem(a, b, PolymulModulus(modulus), options))) {}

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
