// Writes the recipe of a problem and a route.
#include "recipe.hpp"

#include <algorithm>
#include <utility>

namespace papilio::fftw {
namespace {

FftKind cosine_or_sine(R2rKind kind) {
  using enum FftKind;
  // From FFTW_REDFT00 on. The digits 10 of FFTW's names are type 2, and 01 are type 3.
  constexpr std::array kinds{dct1, dct3, dct2, dct4, dst1, dst3, dst2, dst4};
  return kinds[kind - FFTW_REDFT00];
}

/// The array as a View sees it. Its parts must be interleaved.
Place joined(const Parts& parts) {
  const Place& real = parts[0];
  if (parts.size() == 1) return real;
  Extents strides = real.layout.strides();
  for (std::size_t axis = 0; axis < strides.size(); ++axis) strides[axis] /= 2;
  const Type type = real.layout.type() == Type::float32 ? Type::complex64 : Type::complex128;
  return {real.base, real.offset, Layout(type, real.layout.shape(), strides)};
}

/// Along one axis, `count` elements that are `step` apart.
struct Slice {
  i64 axis;
  i64 first;
  i64 count;
  i64 step = 1;

  [[nodiscard]] Layout of(const Layout& layout) const {
    Extents shape = layout.shape();
    Extents strides = layout.strides();
    shape[axis] = count;
    strides[axis] *= step;
    return {layout.type(), shape, strides};
  }

  [[nodiscard]] Place of(const Place& place) const {
    const i64 skipped = first * place.layout.strides()[axis] * static_cast<i64>(size_of(place.layout.type()));
    return {place.base, place.offset + skipped, of(place.layout)};
  }
};

class RecipeWriter {
 public:
  RecipeWriter(const Device& device, const Problem& problem) : device_(device), problem_(problem) {}

  Recipe write(const Route& route) && {
    if (route.piece_length > 0) {
      const i64 items = problem_.out.shape()[0];
      add_pieces(route, items / route.piece_length, route.piece_length);
      if (items % route.piece_length > 0) add_pieces(route, 1, items % route.piece_length);
    } else if (problem_.out.size() > 0) {
      recipe_.pieces.emplace_back();
      add_steps(route, problem_.in, problem_.out);
    }
    return std::move(recipe_);
  }

 private:
  void add_pieces(const Route& route, i64 count, i64 length) {
    const Slice piece{0, 0, length};
    const auto step_of = [&](const Layout& layout) {
      return length * layout.strides()[0] * static_cast<i64>(size_of(layout.type()));
    };
    recipe_.pieces.push_back(
        {.count = count, .in_step = step_of(problem_.in), .out_step = step_of(problem_.out)});
    add_steps(route, piece.of(problem_.in), piece.of(problem_.out));
  }

  void add_steps(const Route& route, const Layout& in_layout, const Layout& out_layout) {
    bytes_in_use_ = 0;
    Parts in{{Base::in_real, 0, in_layout}};
    Parts out{{Base::out_real, 0, out_layout}};
    if (has_complex_input(problem_.family)) in.push_back({Base::in_imaginary, 0, in_layout});
    if (has_complex_output(problem_.family)) out.push_back({Base::out_imaginary, 0, out_layout});
    if (route.swaps_parts) {
      std::ranges::reverse(in);
      std::ranges::reverse(out);
    }

    const Parts from = route.copies_in ? new_scratch(in_layout.shape(), in.size()) : in;
    const bool stays_in_scratch = route.copies_in && route.copies_out && in.size() == out.size();
    const Parts to = !route.copies_out  ? out
                     : stays_in_scratch ? from
                                        : new_scratch(out_layout.shape(), out.size());
    if (route.copies_in) add_move(in, from);
    if (problem_.axes.empty()) {
      if (!stays_in_scratch) add_move(from, to);
    } else if (problem_.family == Family::r2r) {
      add_r2r(from, to);
    } else {
      add_dft(from, to, problem_.axes, problem_.lengths, problem_.is_backward != route.swaps_parts);
    }
    if (route.copies_out) add_move(to, out);
  }

  /// A dense, interleaved array after those that are in use.
  Parts new_scratch(const Extents& shape, std::size_t parts) {
    const Layout dense(problem_.in.type(), shape);
    Extents strides = dense.strides();
    for (std::size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= static_cast<i64>(parts);
    const Layout layout(dense.type(), shape, strides);
    const std::size_t real_bytes = size_of(dense.type());
    Parts array;
    for (std::size_t part = 0; part < parts; ++part)
      array.push_back({Base::scratch, static_cast<i64>(bytes_in_use_ + part * real_bytes), layout});
    bytes_in_use_ += (dense.size() * parts * real_bytes + 63) / 64 * 64;
    recipe_.scratch_bytes = std::max(recipe_.scratch_bytes, bytes_in_use_);
    return array;
  }

  void add_move(const Parts& from, const Parts& to, Move::Operation operation = Move::Operation::copy) {
    if (to[0].layout.size() > 0) recipe_.pieces.back().steps.emplace_back(Move(from, to, operation));
  }

  void add_transform(const Parts& from, const Parts& to, FftOptions options, bool is_backward) {
    const Place in = joined(from);
    const Place out = joined(to);
    // A norm names the direction that is scaled, which here is the one that is not planned.
    options.norm = is_backward ? Norm::forward : Norm::backward;
    options.directions = is_backward ? Directions::inverse : Directions::forward;
    options.out_strides = out.layout.strides();
    const FftPlan plan(device_, in.layout, options);
    recipe_.workspace_bytes = std::max(recipe_.workspace_bytes, plan.workspace_bytes());
    recipe_.pieces.back().steps.emplace_back(Transform{plan, is_backward, in, out});
  }

  /// Either array may be real.
  void add_dft(const Parts& from, const Parts& to, const Extents& axes, const Extents& lengths,
               bool is_backward) {
    const FftKind kind = from.size() == 1 ? FftKind::real_input
                         : to.size() == 1 ? FftKind::real_output
                                          : FftKind::complex;
    add_transform(from, to, {.axes = axes, .shape = lengths, .kind = kind}, is_backward);
  }

  /// An r2r transform is a product of one along each axis, in any order. All but the first are in place.
  void add_r2r(Parts from, const Parts& to) {
    FftOptions options;
    for (std::size_t index = 0; index < problem_.axes.size(); ++index) {
      const R2rKind kind = problem_.kinds[index];
      if (is_cosine_or_sine(kind)) {
        options.axes.push_back(problem_.axes[index]);
        options.kinds.push_back(cosine_or_sine(kind));
      } else {
        add_through_spectrum(from, to, problem_.axes[index], kind);
        from = to;
      }
    }
    if (!options.axes.empty()) add_transform(from, to, options, false);
  }

  /// R2HC, HC2R and DHT are real Fourier transforms whose half spectrum X lies in the n reals of a line h.
  /// Term 0 and, for even n, term n/2 are real: h[k] = X[k]. Each other term takes h[k] and h[n - k], which
  /// are Re X[k] and Im X[k] in a halfcomplex line, and Re X[k] - Im X[k] and Re X[k] + Im X[k] in Hartley's.
  void add_through_spectrum(const Parts& from, const Parts& to, i64 axis, R2rKind kind) {
    Extents shape = to[0].layout.shape();
    const i64 n = std::exchange(shape[axis], shape[axis] / 2 + 1);
    const std::size_t bytes_before = bytes_in_use_;
    const Parts spectrum = new_scratch(shape, 2);
    bytes_in_use_ = bytes_before;

    const Slice ends{axis, 0, n % 2 == 0 ? 2 : 1, n / 2};
    const Slice rising{axis, 1, (n - 1) / 2};
    const Slice falling{axis, n - 1, (n - 1) / 2, -1};
    const Parts terms{rising.of(spectrum[0]), rising.of(spectrum[1])};
    if (kind == FFTW_HC2R) {
      add_move({ends.of(from[0])}, {ends.of(spectrum[0])});
      add_move({rising.of(from[0]), falling.of(from[0])}, terms);
      add_dft(spectrum, to, {axis}, {n}, true);
    } else {
      add_dft(from, spectrum, {axis}, {n}, false);
      add_move({ends.of(spectrum[0])}, {ends.of(to[0])});
      add_move(terms, {rising.of(to[0]), falling.of(to[0])},
               kind == FFTW_DHT ? Move::Operation::butterfly : Move::Operation::copy);
    }
  }

  const Device& device_;
  const Problem& problem_;
  Recipe recipe_;
  std::size_t bytes_in_use_ = 0;
};

}  // namespace

Recipe make_recipe(const Device& device, const Problem& problem, const Route& route) {
  return RecipeWriter(device, problem).write(route);
}

}  // namespace papilio::fftw
