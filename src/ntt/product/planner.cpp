// Plans products of polynomials.
#include "ntt/product/planner.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/primes.hpp"
#include "ntt/elementwise/cells.hpp"
#include "ntt/planner.hpp"

namespace papilio::ntt_planner {
namespace {

using recipe::ProductShape;
using Method = ProductChoice::Method;

/// The planes' primes have roots of this order, which no memory outgrows.
constexpr int plane_root_bits = 36;
/// A GPU's thread keeps to one transform from this length on, as blocks of overlap-save need.
constexpr i64 min_gpu_block = 512;

/// The largest primes k 2^36 + 1 under 2^bits.
detail::FieldPointer plane_primes(int bits) {
  std::vector<u64> primes;
  for (u64 multiple = power_of_two(bits - plane_root_bits) - 1; primes.size() < math::max_planes;
       --multiple) {
    if (is_prime((multiple << plane_root_bits) + 1)) primes.push_back((multiple << plane_root_bits) + 1);
  }
  return detail::field_of_list(primes);
}

/// Primes of 50 bits suit doubles and IFMA, and those of 60 bits the ring on words with the most room.
const detail::FieldData& plane_field(const Machine& machine) {
  if (machine.has_fast_doubles) {
    static const detail::FieldPointer in_doubles = plane_primes(50);
    return *in_doubles;
  }
  static const detail::FieldPointer in_words = plane_primes(60);
  return *in_words;
}

double log2_of(const Uint256& x) {
  const int excess = std::max(0, bit_width(x) - 64);
  return std::log2(static_cast<double>((x >> excess).words[0])) + excess;
}

class Chooser {
 public:
  Chooser(const PolymulModulus& modulus, const ProductShape& shape, const Machine& machine)
      : modulus_(modulus),
        shape_(shape),
        machine_(machine),
        on_cpu_(machine.kind == Machine::Kind::vectors),
        rates_(on_cpu_ ? cpu_product_rates : gpu_product_rates),
        lines_(static_cast<double>(shape.items * std::max<i64>(1, static_cast<i64>(modulus.list_size())))) {}

  /// The planes that transforms of this length need, or 0 if the modulus has the roots itself.
  [[nodiscard]] int planes(i64 length) const {
    const bool negacyclic = shape_.wrap == Wrap::negacyclic;
    if (modulus_.field && std::ranges::all_of(modulus_.field->primes, [&](const detail::PrimeData& prime) {
          return prime.has_root(length * (negacyclic ? 2 : 1));
        }))
      return 0;
    // A coefficient is a sum of products up to (m - 1)^2, which a negacyclic product may also subtract. The
    // planes' product Q must exceed its range by one part in 2^10, for the explicit CRT.
    double bits = 2 * log2_of(modulus_.number - 1) +
                  std::log2(static_cast<double>(std::ranges::min(shape_.lengths))) + (negacyclic ? 1 : 0) +
                  0x1p-9;
    int count = 0;
    for (; bits > 0; ++count) bits -= log2_of(plane_field(machine_).primes[count].modular.modulus());
    return count;
  }

  [[nodiscard]] ProductChoice best() const {
    ProductChoice best{Method::schoolbook, 0, schoolbook_time()};
    const auto consider = [&](Method method, i64 length, double nanoseconds) {
      if (nanoseconds < best.nanoseconds) best = {method, length, nanoseconds};
    };
    const auto [a_length, b_length] = shape_.lengths;
    if (shape_.wrap != Wrap::none) {
      if (is_power_of_two(a_length) && a_length >= min_length(a_length)) {
        consider(Method::cyclic, a_length, cyclic_time(a_length, 1));
      } else {
        ProductShape plain = shape_;
        plain.wrap = Wrap::none;
        consider(Method::folded, 0,
                 Chooser(modulus_, plain, machine_).best().nanoseconds + fixing_time(a_length));
      }
      return best;
    }
    const i64 full = a_length + b_length - 1;
    i64 whole = power_of_two(log2_up(full));
    while (whole < min_length(whole)) whole *= 2;
    consider(Method::cyclic, whole, cyclic_time(whole, 1));
    if (shape_.first > 0) return best;
    for (i64 length = whole / 2;
         length > b_length && length >= std::max(min_length(length), on_cpu_ ? 0 : min_gpu_block);
         length /= 2)
      consider(Method::cyclic, length, cyclic_time(length, divide_up(full, length - b_length + 1)));
    if (const i64 half = whole / 2; half < full && half >= std::max({a_length, b_length, min_length(half)})) {
      const double top = Chooser(modulus_, top_of(shape_, full - half), machine_).best().nanoseconds;
      consider(Method::with_top, half, cyclic_time(half, 1) + top + fixing_time(full - half));
    }
    return best;
  }

 private:
  [[nodiscard]] i64 point_bytes(i64 length) const { return planes(length) > 0 ? 8 : shape_.result_bytes; }

  /// A CPU needs a leaf for each lane, and a GPU a thread's points.
  [[nodiscard]] i64 min_length(i64 length) const {
    return on_cpu_ ? 16 * machine_.vector_bytes / std::min<i64>(point_bytes(length), 8) : 16;
  }

  /// A CPU starts each line by itself, and a GPU all at once.
  [[nodiscard]] double starts(double count) const { return rates_.start * count * (on_cpu_ ? lines_ : 1); }
  /// The rates are those of vectors of 64 bytes.
  [[nodiscard]] double slowness() const { return on_cpu_ ? 64.0 / machine_.vector_bytes : 1; }

  [[nodiscard]] double fixing_time(i64 count) const {
    return lines_ * static_cast<double>(count) * 8 * rates_.digit + rates_.start * (on_cpu_ ? 6 : 1);
  }

  [[nodiscard]] double schoolbook_time() const {
    const auto terms = static_cast<double>(std::ranges::min(shape_.lengths));
    const double products =
        lines_ * terms * static_cast<double>(std::ranges::max(shape_.lengths)) * (shape_.first > 0 ? 0.5 : 1);
    const std::optional<recipe::Schoolbook> packed = plan_schoolbook(modulus_, shape_, machine_);
    if (!packed)
      return products * rates_.term[modulus_.is_wide() ? 1 : 0] + terms * rates_.serial_term + starts(1);
    const double digits = lines_ * static_cast<double>(shape_.count()) * 2 * packed->limbs;
    return (products * packed->limbs * packed->limbs * rates_.limb_term + digits * rates_.digit) *
               slowness() +
           starts(1);
  }

  [[nodiscard]] double cyclic_time(i64 length, i64 blocks) const {
    const int count = planes(length);
    const i64 bytes = point_bytes(length);
    const double primes = std::max(1, count);
    const double transforms = 2 * static_cast<double>(blocks) + (shape_.keeps_b || shape_.shares_b() ? 0 : 1);
    // Loading, storing and the pointwise product count as two levels, and so does each trip beyond the first.
    const bool is_cached = length * bytes <= (on_cpu_ ? machine_.cache_bytes / 8 : 32 << 10);
    const double levels = log2_down(length) + (is_cached ? 2 : 5);
    const double points = lines_ * static_cast<double>(length);
    return points *
               (primes * transforms * levels *
                    rates_.level[bytes == 4   ? 0
                                 : bytes == 8 ? 1
                                              : 2] +
                static_cast<double>(blocks * (count > 0 ? count + 2 : 0)) * rates_.digit) *
               slowness() +
           starts(on_cpu_ ? primes * transforms : (is_cached ? 1 : 4) + (count > 0 ? 3 : 0));
  }

  const PolymulModulus& modulus_;
  ProductShape shape_;
  const Machine& machine_;
  bool on_cpu_;
  const ProductRates& rates_;
  double lines_;
};

}  // namespace

void check_product_lengths(i64 a_length, i64 b_length) {
  if (log2_up(std::max(a_length, b_length)) >= plane_root_bits) {
    fail(ErrorCode::invalid_value, "the lengths are ", a_length, " and ", b_length,
         ", but must be at most 2^", plane_root_bits - 1);
  }
}

ProductChoice choose_product(const PolymulModulus& modulus, const ProductShape& shape,
                             const Machine& machine) {
  return Chooser(modulus, shape, machine).best();
}

ProductShape top_of(ProductShape shape, i64 count) {
  shape.lengths = {count, count};
  shape.first = count - 1;
  shape.keeps_b = false;
  return shape;
}

std::optional<recipe::Schoolbook> plan_schoolbook(const PolymulModulus& modulus, const ProductShape& shape,
                                                  const Machine& machine) {
  const i64 terms = std::ranges::min(shape.lengths);
  if (machine.kind != Machine::Kind::vectors || !machine.has_fma || modulus.is_wide() ||
      terms > recipe::Schoolbook::max_terms)
    return std::nullopt;
  // A digit sums at most `limbs` products of limbs for each term, and must stay below 2^52.
  for (int limbs = 1; limbs <= recipe::Schoolbook::max_limbs; ++limbs) {
    const auto limb_bits = static_cast<int>(divide_up(bit_width(modulus.number - 1), limbs));
    if (2 * limb_bits + log2_up(terms * limbs) <= 52)
      return recipe::Schoolbook{shape, modulus.numbers(), limbs, limb_bits};
  }
  return std::nullopt;
}

recipe::CyclicProduct plan_cyclic(const PolymulModulus& modulus, const ProductShape& shape, i64 length,
                                  bool is_whole, const Machine& machine) {
  recipe::CyclicProduct product{.shape = shape,
                                .ntt = {},
                                .skip = shape.first,
                                .step = length - shape.first,
                                .count = std::min(shape.count(), length - shape.first)};
  if (!is_whole && product.count < shape.count()) {
    product.skip = shape.lengths[1] - 1;
    product.offset = -product.skip;
    product.step = length - product.skip;
    product.count = shape.count();
    product.blocks = divide_up(product.count, product.step);
  }

  const int planes = Chooser(modulus, shape, machine).planes(length);
  const std::span<const detail::PrimeData> primes =
      planes > 0 ? std::span(plane_field(machine).primes).first(planes) : modulus.field->primes;
  const i64 point_bytes = planes > 0 ? 8 : shape.result_bytes;
  Direction direction{
      .primes = {},
      .is_list = true,
      .result_bytes = point_bytes,
      .layout = {recipe::word_of(point_bytes), {std::ssize(primes), shape.items * product.blocks, length}},
      .axis = 2,
      .out_order = Order::bitrev,
      .multiplies = true};
  for (const detail::PrimeData& prime : primes) {
    const Modular& field = prime.modular;
    const Uint256 shift = shape.wrap == Wrap::negacyclic ? prime.root_of(2 * length) : 1;
    recipe::Prime& made = direction.primes.emplace_back(recipe::Prime{
        field.modulus(), shift != 1 ? field.multiply(shift, shift) : prime.root_of(length), shift});
    for (const detail::PrimeData& other : primes) {
      if (planes > 0 && &other != &prime)
        made.scale = field.multiply(made.scale, field.reduce(other.modular.modulus()));
    }
    made.scale = field.inverse(made.scale);
    if (machine.kind ==
        Machine::Kind::vectors) {  // There the product of two spectra divides by Montgomery's radix.
      const RingId ring = ring_for({&made, 1}, point_bytes, machine);
      made.scale = field.multiply(made.scale, field.power_of_two(facts_of(ring).montgomery_bits));
    }
  }
  product.ntt = plan(direction, machine);
  if (planes > 0) product.moduli = modulus.numbers();
  return product;
}

}  // namespace papilio::ntt_planner
