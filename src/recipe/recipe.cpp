// Printing recipes.
#include "recipe/recipe.hpp"

#include "base/fail.hpp"

namespace papilio::recipe {

std::ostream& operator<<(std::ostream& stream, const Ntt& ntt) {
  stream << ntt.batch << " x " << ntt.network.points << " points, by " << (ntt.merges ? "merges" : "splits");
  if (ntt.copies > 1) stream << " of " << ntt.copies << " cosets";
  if (ntt.columns > 1) stream << ", " << ntt.columns << " columns at a time";
  if (ntt.reverses_input) stream << ", reversing the input";
  if (ntt.reverses_output) stream << ", reversing the result";
  if (ntt.uses_copy) stream << ", through a copy";
  return stream << '\n' << ntt.network;
}

std::ostream& operator<<(std::ostream& stream, const Convolution& convolution) {
  if (convolution.method == Convolution::Method::float_sums) return stream << "direct sums in float64\n";
  if (convolution.method == Convolution::Method::integer_sums) return stream << "exact direct sums\n";
  const auto& [rows, columns] = convolution.axes;
  if (convolution.tiles() == 1) {
    stream << "one transform";
  } else {
    stream << "overlap-save, " << convolution.tiles() << " tiles";
  }
  stream << " of ";
  if (rows.source >= 0 && columns.source >= 0) {
    const bool transposed = rows.source > columns.source;
    stream << (transposed ? columns : rows).tile << " x " << (transposed ? rows : columns).tile;
  } else {
    stream << rows.tile * columns.tile;
  }
  return stream << " in " << (convolution.network.ring == Ring::complex64 ? Type::float32 : Type::float64)
                << '\n'
                << convolution.network;
}

}  // namespace papilio::recipe
