// Works out what a problem's layouts allow, whatever the addresses.
#include "route.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace papilio::fftw {
namespace {

/// Whether the arrays have the same strides, except along a halved axis, where both must be dense.
bool have_same_lines(const Problem& problem) {
  Extents in = problem.in.strides();
  const Extents& out = problem.out.strides();
  if (problem.axes.empty() || problem.family == Family::dft || problem.family == Family::r2r)
    return in == out;
  const i64 halved = problem.axes[problem.axes.size() - 1];
  const bool is_r2c = problem.family == Family::r2c;
  if (in[halved] != (is_r2c ? 1 : 2)) return false;
  in[halved] = is_r2c ? 2 : 1;
  return in == out;
}

i64 piece_length_of(const Problem& problem, int threads) {
  // For each thread. That is 128 KiB of complex doubles, which fits any L2 cache.
  constexpr i64 piece_elements = 8192;
  const Layout& out = problem.out;
  if (out.rank() == 0 || out.size() == 0 || std::ranges::count(problem.axes, 0) > 0) return 0;
  const i64 items = out.shape()[0];
  const i64 length = threads * std::max<i64>(piece_elements / (out.size() / items), 1);
  return items >= 2 * length ? length : 0;
}

}  // namespace

Router::Side::Side(const Layout& layout, bool is_complex) : is_complex(is_complex) {
  const i64 parts = is_complex ? 2 : 1;
  const auto real_bytes = static_cast<i64>(size_of(layout.type()));
  all = item = {0, real_bytes};
  std::vector<std::pair<i64, i64>> strides_and_steps;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    const i64 stride = layout.strides()[axis];
    const i64 steps = layout.shape()[axis] - 1;
    if (steps <= 0) continue;
    (stride < 0 ? all.begin : all.end) += stride * steps * real_bytes;
    if (axis == 0) {
      item_step = stride * real_bytes;
    } else {
      (stride < 0 ? item.begin : item.end) += stride * steps * real_bytes;
    }
    has_whole_strides = has_whole_strides && stride % parts == 0;
    strides_and_steps.emplace_back(std::abs(stride), steps);
  }
  std::ranges::sort(strides_and_steps);
  i64 reach = parts;
  for (const auto& [stride, steps] : strides_and_steps) {
    is_nested = is_nested && stride >= reach;
    reach += stride * steps;
  }
}

Router::Router(const Problem& problem, int threads)
    : real_bytes_(size_of(problem.in.type())),
      in_(problem.in, has_complex_input(problem.family)),
      out_(problem.out, has_complex_output(problem.family)),
      works_in_place_(in_.is_nested && have_same_lines(problem)),
      always_has_scratch_(problem.family == Family::r2r &&
                          !std::ranges::all_of(problem.kinds, is_cosine_or_sine)),
      piece_length_(piece_length_of(problem, threads)) {}

bool Router::has_independent_items(const Arrays& arrays) const {
  return for_all_parts(arrays, [&](Address in, Address out) {
    // If an item's input and output together span no more than one step, they meet no other item's.
    const Address begin = std::min(in + in_.item.begin, out + out_.item.begin);
    const Address end = std::max(in + in_.item.end, out + out_.item.end);
    return are_apart(in, out) ||
           (in_.item_step == out_.item_step && end - begin <= static_cast<Address>(std::abs(in_.item_step)));
  });
}

}  // namespace papilio::fftw
