// Runs cyclic products on a GPU.
//
// The first pass pads an input as it loads it, and the last crops as it stores. The innermost one takes a to
// its spectrum, multiplies, and starts the inverse. Where each b serves one product, its own innermost pass
// is fused with that one, so a product that fits a block is one launch, with no workspace.
#include <limits>

#include "ntt/gpu/launches.hpp"
#include "ntt/gpu/ring_runs.hpp"
#include "ntt/product/recipe.hpp"

namespace papilio::launch {
namespace {

using gpu::Action;
using recipe::Polynomials;

/// Each prime comes twice: with its root, and with the inverse. Only the second's steps may scale.
recipe::Network both_ways(const recipe::Ntt& ntt) {
  recipe::Network network = *ntt.inverse;
  network.primes.clear();
  for (std::size_t index = 0; index < ntt.network.primes.size(); ++index) {
    network.primes.emplace_back(ntt.network.primes[index]).scale = 1;
    network.primes.push_back(ntt.inverse->primes[index]);
  }
  return network;
}

class CyclicPlan final : public ProductPlan {
 public:
  CyclicPlan(const Driver& driver, const recipe::CyclicProduct& product)
      : driver_(driver),
        product_(product),
        point_bytes_(point_bytes_of(product.ntt.network.ring)),
        length_(product.ntt.network.points),
        groups_(std::ssize(product.ntt.network.primes)),
        inner_(product.ntt.network.passes.size() - 1),
        fuses_(product.ntt.fuses && product.blocks == 1 && !product.shape.shares_b() &&
               !product.shape.keeps_b),
        merges_(both_ways(product.ntt)),
        tables_(driver, merges_) {
    const recipe::ProductShape& shape = product.shape;
    recipe::Network splits = product.ntt.network;
    splits.primes = merges_.primes;
    const auto add = [&](Launches& launches, std::size_t pass, int action, int input,
                         Launches::Link link = Launches::Link::apart) {
      const bool reads = pass == 0 && action != Action::merge;
      const bool writes = pass == 0 && (action == Action::merge || action == Action::filter);
      const bool is_padded = shape.lengths[input] != length_ || (input == 0 && product.blocks > 1);
      const bool is_cropped = product.skip > 0 || product.count != length_;
      launches.add(
          splits, splits.passes[pass], tables_,
          {.action = action,
           .source = {.type = static_cast<int>(reads ? shape.types[input] : recipe::word_of(point_bytes_)),
                      .is_window = reads && is_padded ? 1 : 0},
           .sink = {.is_window = writes && is_cropped ? 1 : 0},
           .admits = reads,
           .canonical = writes,
           .grouped = groups_ > 1,
           .has_inverses = true,
           .merges = &merges_,
           .holds_spectrum = fuses_ && pass == inner_},
          link);
    };
    for (std::size_t pass = 0; pass < inner_; ++pass) add(of_b_, pass, Action::split, 1);
    for (std::size_t pass = 0; pass < inner_; ++pass) add(of_a_, pass, Action::split, 0);
    add(fuses_ ? of_a_ : of_b_, inner_, Action::spectrum, 1);
    add(of_a_, inner_, Action::filter, 0, fuses_ ? Launches::Link::fused : Launches::Link::apart);
    for (std::size_t pass = inner_; pass-- > 0;) add(of_a_, pass, Action::merge, 0);
    std::vector<Kernel*> kernels;
    of_a_.list_kernels(kernels);
    of_b_.list_kernels(kernels);
    driver.load(kernels);

    // A Layout refuses sizes that overflow.
    const auto bytes_of = [&](i64 lines) {
      return Layout(Type::uint8, {groups_, lines, length_, point_bytes_}).size();
    };
    if (inner_ > 0) a_points_ = reserve(bytes_of(shape.items * product.blocks));
    if (!shape.keeps_b && (inner_ > 0 || !fuses_)) b_points_ = reserve(bytes_of(shape.b_items));
  }

  [[nodiscard]] i64 spectrum_bytes() const override { return length_ * point_bytes_; }
  [[nodiscard]] bool works_in_place() const override { return product_.blocks == 1; }
  void describe(std::ostream& stream) const override { stream << product_; }

  void run(const recipe::Products& products, const Run& run) const override {
    const recipe::ProductShape& shape = product_.shape;
    const bool is_kept = products.spectra.data != nullptr;
    const bool squares = product_.blocks == 1 && is_square(products, shape);
    const i64 transforms = products.items * product_.blocks;
    const i64 b_items = products.b.item_stride == 0 && !fuses_ && !is_kept ? 1 : products.items;
    const Polynomials spectra =
        is_kept ? products.spectra : Polynomials{run.at(b_points_), {}, 0, b_items > 1 ? 1 : 0, b_items};

    const auto strided = [&](const Polynomials& array, const gpu::Window& window) {
      const i64 bytes = point_bytes_ > 8 ? point_bytes_ : papilio::bytes_of(array.type);
      return Strided{array.data, bytes, array.item_stride, array.stride, array.group_stride, 0, window};
    };
    const auto blocks = static_cast<gpu::u32>(product_.blocks);
    const Strided a = strided(products.a, {blocks, product_.step, product_.offset, shape.lengths[0], 0});
    const Strided b = strided(products.b, {1, 0, 0, shape.lengths[1], 0});
    const Strided out =
        strided(products.out, {blocks, product_.step, -product_.skip, product_.count, product_.skip});
    const Strided a_points{run.at(a_points_), point_bytes_, length_, 1, transforms * length_};
    const Strided b_points{spectra.data, point_bytes_, spectra.item_stride * length_, 1,
                           spectra.group_stride * length_};
    const auto with_spectra = [&](gpu::PassArguments arguments, gpu::u32 sharing) {
      arguments.spectra = {spectra.data, spectra.group_stride, spectra.item_stride, sharing,
                           std::numeric_limits<gpu::u32>::max()};
      arguments.squares = squares;
      return arguments;
    };

    if (is_kept ? products.out.data == nullptr : !squares) {
      of_b_.run(
          driver_,
          [&](std::size_t pass) {
            return with_spectra(of_b_[pass].arguments(b_items, pass == 0 ? b : b_points, b_points), 1);
          },
          groups_, nullptr, run.stream);
    }
    if (products.out.data == nullptr) return;
    const auto arguments = [&](std::size_t index) {
      const Strided& from = fuses_ && index == inner_   ? (inner_ == 0 ? b : b_points)
                            : index == 0 || inner_ == 0 ? a
                                                        : a_points;
      return with_spectra(
          of_a_[index].arguments(transforms, from, index + 1 == of_a_.size() ? out : a_points), blocks);
    };
    of_a_.run(driver_, arguments, groups_, nullptr, run.stream);
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override {
    return tables_.bytes() + of_a_.bytes() + of_b_.bytes();
  }

  const Driver& driver_;
  recipe::CyclicProduct product_;
  i64 point_bytes_;
  i64 length_;
  i64 groups_;
  /// The number of the innermost pass.
  std::size_t inner_;
  bool fuses_;
  recipe::Network merges_;
  Tables tables_;
  Launches of_a_;
  Launches of_b_;
  /// The transforms of a, and those of b, which become its spectra.
  Region a_points_;
  Region b_points_;
};

class ByRings final : public ProductPlan {
 public:
  ByRings(const Driver& driver, recipe::CyclicProduct product, const std::vector<RingRun>& runs) {
    for (const RingRun& run : runs) {
      product.ntt = run.ntt;
      plans_.emplace_back(run.first, adopt(std::make_unique<CyclicPlan>(driver, product)));
    }
  }

  [[nodiscard]] i64 spectrum_bytes() const override { return plans_.front().second->spectrum_bytes(); }
  [[nodiscard]] bool works_in_place() const override { return plans_.front().second->works_in_place(); }

  void run(const recipe::Products& products, const Run& run) const override {
    for (const auto& [first, plan] : plans_) {
      recipe::Products own = products;
      for (Polynomials* const array : {&own.a, &own.b, &own.out, &own.spectra}) {
        if (array->data != nullptr)
          array->data += first * array->group_stride *
                         (array == &own.spectra ? spectrum_bytes() : bytes_of(array->type));
      }
      plan->run(own, run);
    }
  }

 private:
  std::vector<std::pair<i64, const CyclicPlan*>> plans_;
};

}  // namespace

std::unique_ptr<ProductPlan> make_plan(const Driver& driver, const recipe::CyclicProduct& product) {
  const std::vector<RingRun> runs = ring_runs(product.ntt, driver.machine());
  if (runs.size() > 1) return std::make_unique<ByRings>(driver, product, runs);
  return std::make_unique<CyclicPlan>(driver, product);
}

}  // namespace papilio::launch
