// Runs schoolbook sums on a CPU. A task takes a run of one product's coefficients.
#include <algorithm>

#include "base/modulus.hpp"
#include "device/cpu/processor.hpp"
#include "ntt/cpu/routines.hpp"
#include "ntt/product/cpu/weights.hpp"
#include "ntt/product/recipe.hpp"

namespace papilio::cpu {
namespace {

static_assert(SchoolbookRun::max_terms == recipe::Schoolbook::max_terms);

class SchoolbookPlan final : public ProductPlan {
 public:
  SchoolbookPlan(const Processor& processor, const recipe::Schoolbook& sums)
      : threads_(processor.threads),
        sums_(sums),
        routines_(PAPILIO_ROUTINES(processor.isa, product_routines())),
        stages_(stage_routines(processor.isa, sizeof(u64))) {
    for (const Uint256& modulus : sums.moduli) {
      const Modular ring(modulus);
      std::vector<Uint256> powers{1};
      while (std::ssize(powers) < 2 * sums.limbs - 1)
        powers.push_back(ring.multiply(powers.back(), ring.reduce(u64{1} << sums.limb_bits)));
      weights_.push_back(weights_of(ring, powers));
    }
  }

  void describe(std::ostream& stream) const override {
    stream << "schoolbook sums, in " << sums_.limbs << (sums_.limbs > 1 ? " limbs of " : " limb of ")
           << sums_.limb_bits << " bits\n";
  }

  void run(const recipe::Products& products, const Run& run) const override {
    const i64 count = sums_.shape.count();
    const i64 runs = divide_up(count, SchoolbookRun::max_count);
    const i64 tasks = std::ssize(weights_) * products.items * runs;
    if (tasks == 1) return sum(products, 0, 0, 0);
    const auto terms = static_cast<double>(std::min(count, SchoolbookRun::max_count) *
                                           (std::ranges::min(sums_.shape.lengths) + 16));
    threads_.for_each(
        {tasks, cpu_product_rates.start + terms * sums_.limbs * sums_.limbs * cpu_product_rates.limb_term},
        run.progress, [&](i64 task, int /*worker*/) {
          const i64 line = task / runs;
          sum(products, line / products.items, line % products.items, task % runs * SchoolbookRun::max_count);
        });
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override { return std::ssize(weights_) * i64{sizeof(Weights)}; }

  void sum(const recipe::Products& products, i64 group, i64 item, i64 first) const {
    const recipe::ProductShape& shape = sums_.shape;
    const Weights& weights = weights_[group];
    const auto read = [&](const recipe::Polynomials& from, i64 begin, i64 count, u64* to) {
      stages_.gather({from.data,
                      group * from.group_stride + item * from.item_stride + begin * from.stride,
                      {1, 0},
                      {count, from.stride},
                      {1, 1},
                      false},
                     from.type, weights.modulus, {to, 0, 1});
      routines_.reduce(to, count, weights.modulus);
    };
    const bool swaps = shape.lengths[0] < shape.lengths[1];
    const recipe::Polynomials& longer = swaps ? products.b : products.a;
    const auto [terms, length] = std::ranges::minmax(shape.lengths);
    const i64 count = std::min(shape.count() - first, SchoolbookRun::max_count);
    alignas(line_bytes) std::array<u64, SchoolbookRun::max_count + SchoolbookRun::max_terms + 8> window;
    alignas(line_bytes) std::array<u64, SchoolbookRun::max_terms> shorter;
    read(swaps ? products.a : products.b, 0, terms, shorter.data());

    // The window holds the longer input from this coefficient on.
    const i64 start = shape.first + first - (terms - 1);
    i64 begin = std::max<i64>(0, -start);
    const i64 end = std::min(count + terms - 1, length - start);
    read(longer, start + begin, end - begin, &window[begin]);
    if (shape.wrap != Wrap::none && begin > 0) {
      read(longer, length - begin, begin, window.data());
      for (i64 i = 0; i < begin && shape.wrap == Wrap::negacyclic; ++i)
        window[i] = math::subtract(weights.modulus, 0, window[i]);
      begin = 0;
    }
    const recipe::Polynomials& out = products.out;
    routines_.sum({&weights, sums_.limbs, sums_.limb_bits, window.data(), shorter.data(), terms, begin, end},
                  {out.data + (group * out.group_stride + item * out.item_stride + first * out.stride) *
                                  shape.result_bytes,
                   shape.result_bytes == 4, out.stride, count});
  }

  const Threads& threads_;
  recipe::Schoolbook sums_;
  const ProductRoutines& routines_;
  const StageRoutines& stages_;
  std::vector<Weights> weights_;
};

}  // namespace

std::unique_ptr<ProductPlan> make_plan(const Processor& processor, const recipe::Schoolbook& sums) {
  return std::make_unique<SchoolbookPlan>(processor, sums);
}

}  // namespace papilio::cpu
