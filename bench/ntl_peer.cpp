// NTL as a peer.
#include "ntl_peer.hpp"

#ifdef PAPILIO_HAS_NTL
#include <NTL/lzz_pX.h>

#include <memory>

namespace papilio::bench {

Peer ntl_product(const ProductData& data) {
  struct State {
    NTL::zz_pContext modulus;
    NTL::zz_pX a;
    NTL::zz_pX b;
    NTL::zz_pX product;
  };
  const auto modulus = static_cast<long>(data.field.modulus().value().words[0]);
  const bool has_roots = data.field.is_field() && data.field.two_adicity() > data.problem.log_length;
  // Told of the longest transform, NTL takes as few primes as it can.
  has_roots ? NTL::zz_p::UserFFTInit(modulus) : NTL::zz_p::init(modulus, data.problem.log_length + 1);
  const auto state = std::make_shared<State>();
  state->modulus.save();
  for (std::int64_t j = 0; j < data.a.size(); ++j) {
    NTL::SetCoeff(state->a, j, static_cast<long>(data.a.at(j)));
    NTL::SetCoeff(state->b, j, static_cast<long>(data.b.at(j)));
  }
  Peer peer{.name = has_roots ? "NTL, UserFFTInit" : "NTL", .run = [state] {
              state->modulus.restore();
              NTL::mul(state->product, state->a, state->b);
            }};

  peer.run();
  test::Array product = data.field.zeros({(2 * data.a.size()) - 1});
  for (std::int64_t k = 0; k < product.size(); ++k)
    data.field.write(product, k, NTL::rep(NTL::coeff(state->product, k)));
  data.check(peer.name, product);
  return peer;
}

}  // namespace papilio::bench

#else

papilio::bench::Peer papilio::bench::ntl_product(const ProductData& /*data*/) { return {}; }

#endif
