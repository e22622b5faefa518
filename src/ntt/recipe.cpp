// Prints the recipe of a number-theoretic transform.
#include "ntt/recipe.hpp"

#include "base/fail.hpp"

namespace papilio::recipe {

std::ostream& operator<<(std::ostream& stream, const Ntt& ntt) {
  if (ntt.inverse) stream << "merges to coefficients, and then ";
  stream << ntt.batch << " x " << ntt.network.points << " points, by " << (ntt.merges ? "merges" : "splits");
  if (ntt.copies > 1) stream << " of " << ntt.copies << " cosets";
  if (ntt.columns > 1) stream << ", " << ntt.columns << " columns at a time";
  if (ntt.reverses_input) stream << ", reversing the input";
  if (ntt.reverses_output) stream << ", reversing the result";
  if (ntt.uses_copy) stream << ", through a copy";
  return stream << '\n' << ntt.network;
}

}  // namespace papilio::recipe
