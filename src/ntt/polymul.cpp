// The public plans of polynomial products, and of those whose second operand is prepared.
#include "papilio/polymul.hpp"

#include <algorithm>

#include "base/overlap.hpp"
#include "ntt/elements.hpp"
#include "ntt/product/plan.hpp"
#include "runtime/operation.hpp"

namespace papilio {
namespace {

/// An axis of the batch, with its strides in a, b, the result, and b's spectra.
struct BatchAxis {
  i64 extent = 1;
  std::array<i64, 4> strides{};
};

/// An input on the device. One that the result would overwrite too early is a copy.
class Input {
 public:
  Input(const detail::Backend& backend, const Resident& given, const Resident& out, bool works_in_place,
        Stream stream)
      : data(given.data()), layout(&given.layout()) {
    if (!may_overlap(data, *layout, out.data(), out.layout()) ||
        (works_in_place && same_elements(data, *layout, out.data(), out.layout())))
      return;
    layout = &dense_.emplace(layout->type(), layout->shape());
    data = copy_.emplace(backend, layout->size() * bytes_of(layout->type()), stream).data();
    backend.copy(given.data(), data, bytes_of(layout->type()), Walk(given.layout(), *layout), stream);
  }

  void* data;
  const Layout* layout;

 private:
  std::optional<Layout> dense_;
  std::optional<detail::Borrowed> copy_;
};

}  // namespace

class detail::Polymul final : public Operation {
 public:
  Polymul(const Device& device, const Layout& a, const Layout& b, const PolymulProblem& problem,
          bool keeps_b = false);

  /// Keeps a copy of b, and its spectra.
  void keep(const View<const void>& b, Stream stream);

  void describe(std::ostream& stream) const override {
    stream << "product modulo "
           << (modulus_.field ? modulus_.field->short_name() : modulus_.number.to_string()) << " on "
           << device.name() << ": " << *product_;
  }
  void run(const View<const void>& a, const View<const void>& b, const View<void>& out,
           const RunOptions& options) const;
  void run(const View<const void>& a, const View<void>& out, const RunOptions& options) const {
    run(a, *kept_view_, out, options);
  }

 private:
  struct Array {
    void* data;
    const Layout* layout;
  };

  [[nodiscard]] i64 own_table_bytes() const override { return i64{sizeof(*this)} + kept_bytes_; }
  /// Runs the product on each part of a batch of this shape. The arrays are a, b and the result.
  void multiply(const Extents& batch, const std::array<Array, 3>& arrays, const Run& run) const;

  PolymulModulus modulus_;
  std::array<Layout, 2> inputs_;
  Extents batch_;
  /// Whether a and b change places, so that the second is the one whose spectrum serves more often.
  bool swaps_;
  const ProductPlan* product_;
  /// What `keep` made: the copy; the spectra; and their batch, which spans a list's primes even if b does
  /// not.
  std::optional<Buffer<void>> kept_;
  std::optional<View<const void>> kept_view_;
  std::shared_ptr<std::byte> spectra_;
  Layout spectra_layout_{Type::uint8, {}};
  i64 kept_bytes_ = 0;
};

detail::Polymul::Polymul(const Device& device, const Layout& a, const Layout& b,
                         const PolymulProblem& problem, bool keeps_b)
    : Operation(device, problem.result), modulus_(problem.modulus), inputs_{a, b}, batch_(problem.batch) {
  const DefaultFloatState float_state;
  // The lines of each input in one group.
  std::array<i64, 2> lines{1, 1};
  i64 items = 1;
  Extents b_batch;
  for (std::size_t axis = 0; axis < batch_.size(); ++axis) {
    const bool has_primes = axis == 0 && modulus_.list_size() > 0;
    if (!has_primes) items *= batch_[axis];
    for (const int index : {0, 1}) {
      const Extents& own = problem.batches[index];
      const i64 extent = axis + own.size() < batch_.size() ? 1 : own[axis + own.size() - batch_.size()];
      if (!has_primes) lines[index] *= extent;
      if (index == 1) b_batch.push_back(has_primes ? batch_[0] : extent);
    }
  }
  spectra_layout_ = {Type::uint8, b_batch};
  const auto& lengths = problem.lengths;
  swaps_ = !keeps_b && std::pair(lengths[0], lines[0]) < std::pair(lengths[1], lines[1]);
  const int first = swaps_ ? 1 : 0;
  product_ = adopt(make_product(backend, modulus_,
                                {.types = {inputs_[first].type(), inputs_[1 - first].type()},
                                 .lengths = {lengths[first], lengths[1 - first]},
                                 .wrap = problem.wrap,
                                 .result_bytes = element_bytes(result.type(), modulus_.is_wide()),
                                 .items = std::max<i64>(1, items),
                                 .b_items = std::max<i64>(1, lines[1 - first]),
                                 .keeps_b = keeps_b}));
}

void detail::Polymul::keep(const View<const void>& b, Stream stream) {
  const Operand given{"b", b, b.layout()};
  check_operand("b", b, b.layout());
  (void)is_fetched(given, device);
  copy(b, kept_.emplace(device, b.layout().type(), b.shape()), stream);
  kept_view_.emplace(std::as_const(*kept_));
  const i64 bytes = Layout(Type::uint8, {spectra_layout_.size(), product_->spectrum_bytes()}).size();
  kept_bytes_ = bytes + b.layout().size() * bytes_of(b.layout().type());
  if (bytes == 0 || result.size() == 0) return;
  spectra_ = allocate_shared(backend, bytes);
  const DefaultFloatState float_state;
  const Workspace workspace(backend, workspace_bytes(), {.stream = stream});
  const Array own{kept_->data(), &kept_->layout()};
  multiply(spectra_layout_.shape(), {own, own, Array{nullptr, own.layout}},
           {stream, workspace.run().workspace});
  backend.synchronize(stream);
}

void detail::Polymul::multiply(const Extents& batch, const std::array<Array, 3>& arrays,
                               const Run& run) const {
  const bool wide = modulus_.is_wide();
  const std::size_t trailing = wide ? 2 : 1;
  const i64 words = wide ? 4 : 1;
  const auto axis_at = [&](std::size_t axis) {
    BatchAxis made{batch[axis]};
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      const Layout& layout = *arrays[k].layout;
      const std::size_t own = axis + layout.rank() - trailing - batch.size();
      if (own < layout.rank() && layout.shape()[own] > 1) made.strides[k] = layout.strides()[own] / words;
    }
    if (spectra_ && spectra_layout_.shape()[axis] > 1) made.strides[3] = spectra_layout_.strides()[axis];
    return made;
  };
  // A list's primes are the groups. Of the other axes, joined where they can be, the longest has the items.
  const BatchAxis groups = modulus_.list_size() > 0 ? axis_at(0) : BatchAxis{};
  alignas(BatchAxis) std::array<std::byte, max_rank * sizeof(BatchAxis)> storage;
  auto* const axes = reinterpret_cast<BatchAxis*>(storage.data());
  std::size_t rank = 0;
  for (std::size_t axis = modulus_.list_size() > 0 ? 1 : 0; axis < batch.size(); ++axis) {
    BatchAxis next = axis_at(axis);
    if (next.extent == 1) continue;
    if (rank > 0 && std::ranges::equal(axes[rank - 1].strides, next.strides, {}, {},
                                       [&](i64 step) { return step * next.extent; }))
      next.extent *= axes[--rank].extent;
    axes[rank++] = next;
  }
  BatchAxis items;
  if (rank > 0) std::swap(items, *std::ranges::max_element(axes, axes + rank, {}, &BatchAxis::extent));
  i64 parts = 1;
  for (const BatchAxis& axis : std::span(axes, rank)) parts *= axis.extent;

  for (i64 part = 0; part < parts; ++part) {
    std::array<i64, 4> offsets{};
    for (i64 axis = 0, rest = part; rest > 0; rest /= axes[axis++].extent) {
      for (std::size_t k = 0; k < offsets.size(); ++k)
        offsets[k] += rest % axes[axis].extent * axes[axis].strides[k];
    }
    const auto polynomials = [&](std::size_t k) -> recipe::Polynomials {
      const Layout& layout = *arrays[k].layout;
      if (arrays[k].data == nullptr) return {};
      return {static_cast<std::byte*>(arrays[k].data) + offsets[k] * element_bytes(layout.type(), wide),
              layout.type(), layout.strides()[layout.rank() - trailing] / words, items.strides[k],
              groups.strides[k]};
    };
    const recipe::Polynomials spectra{
        spectra_ ? spectra_.get() + offsets[3] * product_->spectrum_bytes() : nullptr,
        {},
        0,
        items.strides[3],
        groups.strides[3]};
    product_->run(
        {polynomials(swaps_ ? 1 : 0), polynomials(swaps_ ? 0 : 1), polynomials(2), spectra, items.extent},
        run.part(part, parts));
  }
}

void detail::Polymul::run(const View<const void>& a, const View<const void>& b, const View<void>& out,
                          const RunOptions& options) const {
  const bool wide = modulus_.is_wide();
  const View<const void> written = out;
  const std::array given{element_operand("a", a, inputs_[0], wide),
                         element_operand("b", b, inputs_[1], wide)};
  run_call({device, given, element_operand("out", written, result, wide), Aliasing::any, options},
           workspace_bytes(),
           [&](const Resident& first, const Resident& second, const Resident& to, const Run& run) {
             const Input left(backend, first, to, product_->works_in_place(), run.stream);
             const Input right(backend, second, to, product_->works_in_place(), run.stream);
             multiply(batch_,
                      {Array{left.data, left.layout}, {right.data, right.layout}, {to.data(), &to.layout()}},
                      run);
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

namespace {

std::shared_ptr<const detail::Polymul> prepared(const Device& device, const Layout& a,
                                                const View<const void>& b, const PolymulModulus& modulus,
                                                const PolymulOptions& options, Stream stream) {
  auto made = std::make_shared<detail::Polymul>(device, a, b.layout(),
                                                PolymulProblem(a, b.layout(), modulus, options), true);
  made->keep(b, stream);
  return made;
}

}  // namespace

Multiplier::Multiplier(const Device& device, const Layout& a, const View<const void>& b, const Field& field,
                       const PolymulOptions& options, Stream stream)
    : state_(prepared(device, a, b, PolymulModulus(field), options, stream)) {}

Multiplier::Multiplier(const Device& device, const Layout& a, const View<const void>& b,
                       const Uint256& modulus, const PolymulOptions& options, Stream stream)
    : state_(prepared(device, a, b, PolymulModulus(modulus), options, stream)) {}

const Layout& Multiplier::result_layout() const noexcept { return state_->result; }
std::size_t Multiplier::workspace_bytes() const noexcept { return state_->public_workspace_bytes(); }
std::size_t Multiplier::table_bytes() const noexcept { return state_->table_bytes(); }
std::string Multiplier::describe() const { return state_->description(); }

void Multiplier::run(const View<const void>& a, const View<void>& out, const RunOptions& options) const {
  state_->run(a, out, options);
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
