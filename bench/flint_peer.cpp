// FLINT as a peer.
#include "flint_peer.hpp"

#ifdef PAPILIO_HAS_FLINT
#include <flint/nmod.h>
#include <flint/nmod_poly.h>
#include <flint/nmod_vec.h>

#include <memory>
#include <vector>

namespace papilio::bench {
namespace {

#ifdef FLINT_HAVE_FFT_SMALL
constexpr const char* flint_name = "FLINT " FLINT_VERSION ", fft_small";
#else
constexpr const char* flint_name = "FLINT " FLINT_VERSION ", no fft_small";
#endif

std::vector<ulong> words_of(const test::Array& x) {
  std::vector<ulong> words(x.size());
  for (std::int64_t index = 0; index < x.size(); ++index) words[index] = static_cast<ulong>(x.at(index));
  return words;
}

struct Products {
  explicit Products(const ProductData& data)
      : problem(data.problem),
        a(words_of(data.a)),
        b(words_of(data.b)),
        out(problem.lines * problem.result_length()),
        full(problem.negacyclic ? 2 * problem.a_length() : 0) {
    nmod_init(&modulus, data.field.modulus().value().words[0]);
  }

  void run() {
    const std::int64_t n = problem.a_length();
    const std::int64_t m = problem.b_length();
    for (std::int64_t line = 0; line < problem.lines; ++line) {
      ulong* const result = &out[line * problem.result_length()];
      _nmod_poly_mul(problem.negacyclic ? full.data() : result, &a[line * n], n, &b[line * m], m, modulus);
      if (problem.negacyclic) _nmod_vec_sub(result, full.data(), &full[n], n, modulus);
    }
  }

  ProductProblem problem;
  nmod_t modulus{};
  std::vector<ulong> a;
  std::vector<ulong> b;
  std::vector<ulong> out;
  /// One line's product before it wraps, and a last zero.
  std::vector<ulong> full;
};

}  // namespace

Peer flint_product(const ProductData& data) {
  const auto products = std::make_shared<Products>(data);
  products->run();
  test::Array result = data.field.zeros({data.problem.lines, data.problem.result_length()});
  for (std::int64_t k = 0; k < result.size(); ++k) data.field.write(result, k, products->out[k]);
  data.check(flint_name, result);
  return {.name = flint_name, .run = [products] { products->run(); }};
}

}  // namespace papilio::bench

#else

papilio::bench::Peer papilio::bench::flint_product(const ProductData& /*data*/) { return {}; }

#endif
