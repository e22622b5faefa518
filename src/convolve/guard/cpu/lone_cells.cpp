// Clears the few pending cells that one run of terms has left, one cell at a time.
#include "convolve/guard/cpu/lone_cells.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

namespace papilio::cpu {
namespace {

constexpr i64 max_cell_terms = 256;
/// What a cell that stays pending takes from the budget, since its neighbours are likely to stay too.
constexpr i64 failure_terms = 8 * max_cell_terms;

/// Takes a cell's terms on each axis from the strongest on, until their magnitudes pass the floor.
struct Search {
  const math::Convolution& job;
  const math::Index& at;
  const math::Index& strongest;
  double lacking;
  i64 terms = 0;

  void add(int axis, const char* signal, const char* filter) {
    const math::Axis& along = job.axes[axis];
    const math::Side taps = math::taps_at(along, math::Boundary::zero, at.on[axis]);
    i64 tap = std::max(taps.begin, std::min(strongest.on[axis], taps.end - 1));
    for (i64 left = taps.end - taps.begin; left > 0 && lacking >= 0 && terms < max_cell_terms; --left) {
      const char* const value = signal + (along.start + at.on[axis] - tap) * along.signal_stride;
      const char* const weight = filter + tap * along.filter_stride;
      if (axis + 1 < job.rank) {
        add(axis + 1, value, weight);
      } else {
        lacking -= modulus_of(job.signal, value) * modulus_of(job.filter, weight);
        ++terms;
      }
      tap = tap + 1 < taps.end ? tap + 1 : taps.begin;
    }
  }

  /// At most the cell's modulus.
  [[nodiscard]] double modulus_of(const math::Operand& input, const char* cell) const {
    const math::Complex<double> x = math::read_input(job, input, cell);
    return std::max(std::abs(x.re), std::abs(x.im));
  }
};

}  // namespace

bool LoneCells::clear(const math::Convolution& job, math::Index at, i64 cells, u64* bits, double floor,
                      const math::Index& strongest) {
  const std::span words(bits, divide_up(cells, 64));
  i64 count = 0;
  for (const u64 word : words) count += std::popcount(word);
  // Packets are faster at a whole region in doubt.
  if (count * max_cell_terms / 2 > terms_) return true;
  i64 first = at.on[job.rank - 1];
  for (u64& word : words) {
    for (u64 left = word; left != 0 && terms_ > 0; left &= left - 1) {
      const int bit = std::countr_zero(left);
      at.on[job.rank - 1] = first + bit;
      Search search{job, at, strongest, floor};
      search.add(0, job.signal.data, job.filter.data);
      const bool is_cleared = search.lacking < 0;
      terms_ -= is_cleared ? search.terms : failure_terms;
      count -= is_cleared ? 1 : 0;
      if (is_cleared) word &= ~(u64{1} << bit);
    }
    first += 64;
  }
  return count > 0;
}

}  // namespace papilio::cpu
