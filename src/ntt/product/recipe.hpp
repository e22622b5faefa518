// The recipes of the two ways in which a device multiplies polynomials, and what a run of either is given.
#pragma once

#include "ntt/recipe.hpp"
#include "papilio/polymul.hpp"

namespace papilio::recipe {

/// Polynomials in one array. Strides count elements.
struct Polynomials {
  std::byte* data = nullptr;
  Type type = Type::uint64;
  i64 stride = 0;
  i64 item_stride = 0;
  i64 group_stride = 0;

  friend bool operator==(const Polynomials&, const Polynomials&) = default;
};

/// A product for each item of each group. With a list of primes each group has its own, and else there is
/// one.
struct Products {
  Polynomials a;
  Polynomials b;
  /// If its data is null, the run only writes b's spectra.
  Polynomials out;
  /// Where b's spectra are kept between runs, or null. Its elements are entire spectra.
  Polynomials spectra;
  i64 items;
};

/// What all the products of a plan have in common.
struct ProductShape {
  std::array<Type, 2> types;
  std::array<i64, 2> lengths;
  Wrap wrap;
  /// The result starts with this coefficient of the product.
  i64 first = 0;
  /// The bytes of an element of the result, the most items in a run, and the most different b's among them.
  i64 result_bytes;
  i64 items;
  i64 b_items;
  /// Whether b's spectra are kept between runs.
  bool keeps_b;

  [[nodiscard]] bool shares_b() const { return b_items < items; }
  [[nodiscard]] i64 count() const {
    return wrap == Wrap::none ? lengths[0] + lengths[1] - 1 - first : lengths[0];
  }
};

/// Whether both inputs are the same polynomials, and neither has kept spectra.
inline bool is_square(const Products& products, const ProductShape& shape) {
  return products.a == products.b && shape.lengths[0] == shape.lengths[1] && products.spectra.data == nullptr;
}

/// Cyclic products by transforms, each of which gives a block of the result. Block j reads the coefficients
/// of a from `offset` + j `step` on, with zeros outside its range. Its points from `skip` on are the result's
/// from j `step` on. With several blocks, this is overlap-save.
struct CyclicProduct {
  ProductShape shape;
  /// The splits, and the merges as its inverse.
  Ntt ntt;
  i64 blocks = 1;
  i64 offset = 0;
  i64 skip = 0;
  i64 step;
  /// The coefficients that all blocks give.
  i64 count;
  /// On a CPU: if not empty, the modulus of each group. The transforms are then modulo other primes, called
  /// planes, and the explicit CRT joins them. Their scales make the results its digits.
  std::vector<Uint256> moduli{};
};

inline std::ostream& operator<<(std::ostream& stream, const CyclicProduct& product) {
  const Network& network = product.ntt.network;
  if (product.blocks > 1) stream << product.blocks << " blocks of overlap-save, by ";
  stream << "transforms of " << network.points << " points";
  if (!product.moduli.empty())
    stream << ", through " << network.primes.size()
           << (network.primes.size() > 1 ? " other primes" : " other prime");
  return stream << '\n' << network;
}

/// A CPU's schoolbook sums in packets. Residues are cut into limbs, whose products doubles sum exactly.
struct Schoolbook {
  /// The shorter input has at most this many coefficients.
  static constexpr i64 max_terms = 256;
  static constexpr int max_limbs = 3;

  ProductShape shape;
  std::vector<Uint256> moduli;
  int limbs;
  int limb_bits;
};

/// A coefficient x of a product, over the planes' product Q, plus this is in (0, 1): see math::CellJob.
constexpr double bias_of(Wrap wrap) { return wrap == Wrap::negacyclic ? 0.5 : 0x1p-11; }

}  // namespace papilio::recipe

namespace papilio {

class ProductPlan : public Plan<recipe::Products> {
 public:
  /// The bytes of the spectrum that it can keep of one b in one group.
  [[nodiscard]] virtual i64 spectrum_bytes() const { return 0; }
  /// Whether the result of an item may take the place of its inputs.
  [[nodiscard]] virtual bool works_in_place() const { return false; }
};

}  // namespace papilio

namespace papilio::cpu {
std::unique_ptr<ProductPlan> make_plan(const Processor& processor, const recipe::CyclicProduct& product);
std::unique_ptr<ProductPlan> make_plan(const Processor& processor, const recipe::Schoolbook& sums);
}  // namespace papilio::cpu
namespace papilio::launch {
std::unique_ptr<ProductPlan> make_plan(const Driver& driver, const recipe::CyclicProduct& product);
}
