// The products that are made of other products and of element-wise work, on any device.
#include "ntt/product/plan.hpp"

#include "ntt/elementwise/plan.hpp"
#include "ntt/product/planner.hpp"

namespace papilio {
namespace {

using math::CellOperation;
using recipe::Polynomials;
using recipe::Products;
using recipe::ProductShape;

class Composite : public ProductPlan {
 protected:
  Composite(const detail::Backend& backend, const PolymulModulus& modulus, const ProductShape& shape,
            std::span<const Uint256> planes = {})
      : shape_(shape), groups_(std::ssize(modulus.numbers())), is_wide_(modulus.is_wide()) {
    std::vector<CellModulus> moduli;
    for (const Uint256& number : modulus.numbers()) moduli.push_back({number});
    cells_ = adopt(make_cell_plan(backend, moduli, shape.result_bytes, false, planes));
  }

  [[nodiscard]] math::CellJob::Array array_of(const Polynomials& array, bool is_wide) const {
    return {array.data, array.type, is_wide, {array.group_stride, array.item_stride, array.stride}};
  }
  /// A job on the first `count` coefficients of each item of each group.
  [[nodiscard]] math::CellJob job_of(CellOperation operation, const Polynomials& a, const Polynomials& out,
                                     i64 items, i64 count) const {
    math::CellJob job{};
    job.operation = operation;
    job.rank = 3;
    std::ranges::copy(std::array{groups_, items, count}, job.extents);
    job.a = array_of(a, is_wide_);
    job.out = array_of(out, is_wide_);
    job.present = count;
    return job;
  }
  [[nodiscard]] Polynomials from(Polynomials array, i64 coefficient, i64 group = 0) const {
    if (array.data != nullptr)
      array.data +=
          (coefficient * array.stride + group * array.group_stride) * element_bytes(array.type, is_wide_);
    return array;
  }
  /// A Layout refuses sizes that overflow.
  Region reserve_polynomials(i64 groups, i64 length, i64 bytes) {
    return reserve(Layout(Type::uint8, {groups, shape_.items, length, bytes}).size());
  }
  static Polynomials dense(std::byte* data, i64 bytes, i64 items, i64 length) {
    return {data, recipe::word_of(bytes), 1, length, items * length};
  }

  ProductShape shape_;
  i64 groups_;
  bool is_wide_;
  const CellPlan* cells_;
};

/// Schoolbook sums, a coefficient at a time.
class CellSums final : public Composite {
 public:
  CellSums(const detail::Backend& backend, const PolymulModulus& modulus, const ProductShape& shape)
      : Composite(backend, modulus, shape) {}

  void describe(std::ostream& stream) const override { stream << "schoolbook sums\n"; }

  void run(const Products& products, const Run& run) const override {
    math::CellJob job =
        job_of(CellOperation::convolve, products.a, products.out, products.items, shape_.count());
    job.b = array_of(products.b, is_wide_);
    job.present = shape_.lengths[0];
    job.terms = shape_.lengths[1];
    job.first = shape_.first;
    job.fold = shape_.wrap != Wrap::none ? job.present : 0;
    job.negates = shape_.wrap == Wrap::negacyclic;
    cells_->run(job, run);
  }
};

/// A cyclic product of length N adds the coefficients from N on to the first ones. They depend on only as
/// many of the highest coefficients of each input, so a short product finds them, and they are taken off
/// again.
class WithTop final : public Composite {
 public:
  WithTop(const detail::Backend& backend, const PolymulModulus& modulus, const ProductShape& shape,
          std::unique_ptr<ProductPlan> cyclic, i64 length)
      : Composite(backend, modulus, shape),
        length_(length),
        excess_(shape.count() - length),
        cyclic_(adopt(std::move(cyclic))),
        top_(adopt(make_product(backend, modulus, ntt_planner::top_of(shape, excess_)))) {}

  [[nodiscard]] i64 spectrum_bytes() const override { return cyclic_->spectrum_bytes(); }
  void describe(std::ostream& stream) const override {
    stream << *cyclic_ << "and the highest " << excess_ << " by " << *top_;
  }

  void run(const Products& products, const Run& run) const override {
    cyclic_->run(products, run.part(0, length_ + 2 * excess_, length_));
    if (products.out.data == nullptr) return;
    const Polynomials top = from(products.out, length_);
    top_->run({from(products.a, shape_.lengths[0] - excess_),
               from(products.b, shape_.lengths[1] - excess_),
               top,
               {},
               products.items},
              run.part(length_, length_ + 2 * excess_, 2 * excess_));
    math::CellJob job = job_of(CellOperation::subtract, products.out, products.out, products.items, excess_);
    job.b = array_of(top, is_wide_);
    cells_->run(job, {run.stream});
  }

 private:
  i64 length_;
  i64 excess_;
  const ProductPlan* cyclic_;
  const ProductPlan* top_;
};

/// Takes a plain product in the workspace, and adds its second half to its first, or subtracts it.
class Folded final : public Composite {
 public:
  Folded(const detail::Backend& backend, const PolymulModulus& modulus, const ProductShape& shape)
      : Composite(backend, modulus, shape) {
    ProductShape plain = shape;
    plain.wrap = Wrap::none;
    plain_ = adopt(make_product(backend, modulus, plain));
    region_ = reserve_polynomials(groups_, plain.count(), shape.result_bytes);
  }

  [[nodiscard]] i64 spectrum_bytes() const override { return plain_->spectrum_bytes(); }
  [[nodiscard]] bool works_in_place() const override { return true; }
  void describe(std::ostream& stream) const override { stream << "folded from " << *plain_; }

  void run(const Products& products, const Run& run) const override {
    if (products.out.data == nullptr) return plain_->run(products, for_children(run));
    const i64 n = shape_.count();
    Products plain = products;
    plain.out = dense(run.at(region_), shape_.result_bytes, products.items, 2 * n - 1);
    plain_->run(plain, for_children(run));
    math::CellJob job = job_of(CellOperation::reduce, plain.out, products.out, products.items, n);
    job.present = 2 * n - 1;
    job.fold = n;
    job.negates = shape_.wrap == Wrap::negacyclic;
    cells_->run(job, {run.stream});
  }

 private:
  const ProductPlan* plain_;
  Region region_;
};

std::vector<Uint256> primes_of(const recipe::CyclicProduct& product) {
  std::vector<Uint256> primes;
  primes.reserve(product.ntt.network.primes.size());
  for (const recipe::Prime& prime : product.ntt.network.primes) primes.push_back(prime.modulus);
  return primes;
}

/// A cyclic product through planes, where that cannot reduce and join them itself: on a GPU, and in a wide
/// field. The planes are its groups. They share one-word residues, and each has its own of wide elements.
class ThroughPlanes final : public Composite {
 public:
  ThroughPlanes(const detail::Backend& backend, const PolymulModulus& modulus, recipe::CyclicProduct product)
      : Composite(backend, modulus, product.shape, primes_of(product)),
        planes_(primes_of(product)),
        count_(product.count) {
    const i64 planes = std::ssize(planes_);
    residue_bytes_ = is_wide_ ? 8 : shape_.result_bytes;
    if (is_wide_) {
      std::vector<CellModulus> moduli;
      moduli.reserve(planes_.size());
      for (const Uint256& prime : planes_) moduli.push_back({prime});
      plane_cells_ = adopt(make_cell_plan(backend, moduli, 8, false));
      canonical_ = reserve_polynomials(1, std::ranges::max(shape_.lengths), shape_.result_bytes);
    }
    for (const int index : {0, 1})
      residues_[index] = reserve_polynomials(is_wide_ ? planes : 1, shape_.lengths[index], residue_bytes_);
    digits_ = reserve_polynomials(planes, count_, 8);
    product.moduli.clear();
    product.shape.types.fill(recipe::word_of(residue_bytes_));
    product.shape.result_bytes = 8;
    cyclic_ = adopt(backend.prepare(product));
  }

  [[nodiscard]] i64 spectrum_bytes() const override {
    return cyclic_->spectrum_bytes() * std::ssize(planes_);
  }
  [[nodiscard]] bool works_in_place() const override { return true; }
  void describe(std::ostream& stream) const override {
    stream << "residues modulo " << planes_.size()
           << (planes_.size() > 1 ? " other primes, and " : " other prime, and ") << *cyclic_;
  }

  void run(const Products& products, const Run& run) const override {
    const i64 planes = std::ssize(planes_);
    const bool only_keeps = products.out.data == nullptr;
    const Polynomials& spectra = products.spectra;
    for (i64 group = 0; group < groups_; ++group) {
      const auto of_group = [&](math::CellJob job) {
        job.extents[0] = 1;
        job.first_modulus = group;
        return job;
      };
      const auto residues = [&](const Polynomials& given, int index) {
        const i64 items = given.item_stride == 0 ? 1 : products.items;
        const i64 length = shape_.lengths[index];
        Polynomials made = dense(run.at(residues_[index]), residue_bytes_, items, length);
        const Polynomials canonical =
            is_wide_ ? dense(run.at(canonical_), shape_.result_bytes, items, length) : made;
        cells_->run(of_group(job_of(CellOperation::reduce, from(given, 0, group), canonical, items, length)),
                    {run.stream});
        if (is_wide_) {
          math::CellJob job = job_of(CellOperation::reduce, canonical, made, items, length);
          job.extents[0] = planes;
          job.a.strides[0] = 0;
          job.out.wide = false;
          plane_cells_->run(job, {run.stream});
        }
        if (items == 1) made.item_stride = 0;
        if (!is_wide_) made.group_stride = 0;
        return made;
      };
      Products inner{{}, {}, {}, {}, products.items};
      if (spectra.data != nullptr) {
        inner.spectra = {spectra.data + group * spectra.group_stride * spectrum_bytes(),
                         {},
                         0,
                         spectra.item_stride * planes,
                         1};
      }
      if (!only_keeps) {
        inner.a = residues(products.a, 0);
        inner.out = dense(run.at(digits_), 8, products.items, count_);
      }
      if (only_keeps || spectra.data == nullptr)
        inner.b = is_square(products, shape_) ? inner.a : residues(products.b, 1);
      cyclic_->run(inner, for_children(run).part(group, groups_));
      if (only_keeps) continue;

      math::CellJob job = of_group(
          job_of(CellOperation::reduce, inner.out, from(products.out, 0, group), products.items, count_));
      job.a.wide = false;
      job.planes = static_cast<int>(planes);
      job.plane_stride = inner.out.group_stride;
      job.bias = static_cast<float>(recipe::bias_of(shape_.wrap));
      for (int i = 0; i < job.planes; ++i) job.reciprocals[i] = 1 / static_cast<float>(planes_[i].words[0]);
      cells_->run(job, {run.stream});
    }
  }

 private:
  std::vector<Uint256> planes_;
  i64 count_;
  i64 residue_bytes_;
  const CellPlan* plane_cells_ = nullptr;
  const ProductPlan* cyclic_;
  Region canonical_;
  std::array<Region, 2> residues_;
  Region digits_;
};

std::unique_ptr<ProductPlan> make_cyclic(const detail::Backend& backend, const PolymulModulus& modulus,
                                         const ProductShape& shape, i64 length, bool is_whole) {
  recipe::CyclicProduct product =
      ntt_planner::plan_cyclic(modulus, shape, length, is_whole, backend.machine());
  if (product.moduli.empty() || (backend.is_host() && !modulus.is_wide())) return backend.prepare(product);
  return std::make_unique<ThroughPlanes>(backend, modulus, std::move(product));
}

}  // namespace

std::unique_ptr<ProductPlan> make_product(const detail::Backend& backend, const PolymulModulus& modulus,
                                          const ProductShape& shape) {
  using Method = ntt_planner::ProductChoice::Method;
  const Machine machine = backend.machine();
  const ntt_planner::ProductChoice choice = ntt_planner::choose_product(modulus, shape, machine);
  switch (choice.method) {
    case Method::cyclic: return make_cyclic(backend, modulus, shape, choice.length, false);
    case Method::with_top:
      return std::make_unique<WithTop>(
          backend, modulus, shape, make_cyclic(backend, modulus, shape, choice.length, true), choice.length);
    case Method::folded: return std::make_unique<Folded>(backend, modulus, shape);
    case Method::schoolbook: break;
  }
  if (const auto packed = ntt_planner::plan_schoolbook(modulus, shape, machine))
    return cpu::make_plan(*backend.processor(), *packed);
  return std::make_unique<CellSums>(backend, modulus, shape);
}

}  // namespace papilio
