// Shares and grids, and the recognition of a caller's boxes as one of them.
#include "partition/division.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/fail.hpp"

namespace papilio::mpi {
namespace {

/// Slabs differ by at most one cell in thickness, which from this thickness on is at most an eighth.
constexpr i64 min_thickness = 8;

/// Where an axis is cut if the parts do not divide it. For 10 cells in 4 parts, the parts begin at:
enum class Cuts {
  nearest,       ///< 0, 3, 5, 8, as in `share_of`
  floor,         ///< 0, 2, 5, 7
  longer_first,  ///< 0, 3, 6, 8, as in mpi4py-fft and numpy.array_split
  longer_last,   ///< 0, 2, 4, 7, as in 2DECOMP
  equal_blocks,  ///< 0, 3, 6, 9, as in FFTW
  rest_last,     ///< 0, 2, 4, 6
};
constexpr std::array all_cuts{Cuts::nearest,     Cuts::floor,        Cuts::longer_first,
                              Cuts::longer_last, Cuts::equal_blocks, Cuts::rest_last};

i64 edge_of(Cuts cuts, i64 extent, i64 part, i64 parts) {
  if (part >= parts) return extent;
  const i64 even = extent / parts * part;
  const i64 rest = extent % parts;
  switch (cuts) {
    case Cuts::nearest: return even + (rest * part + parts / 2) / parts;
    case Cuts::floor: return even + rest * part / parts;
    case Cuts::longer_first: return even + std::min(part, rest);
    case Cuts::longer_last: return even + std::max<i64>(part - (parts - rest), 0);
    case Cuts::equal_blocks: return std::min(extent, even + (rest > 0 ? part : 0));
    default: return even;
  }
}

/// Cuts an axis of the box into `parts` parts, and keeps those in [first, end).
void narrow(Box& box, std::size_t axis, i64 first, i64 end, i64 parts, Cuts cuts = Cuts::nearest) {
  const i64 begin = edge_of(cuts, box.shape[axis], first, parts);
  box.shape[axis] = edge_of(cuts, box.shape[axis], end, parts) - begin;
  box.begin[axis] += begin;
}

Box hull_of_shares(Box box, Axes kept, int first, int end, int ranks, bool is_compact) {
  while (ranks > 1) {
    std::size_t longest = max_rank;
    for (std::size_t axis = 0; axis < box.shape.size(); ++axis) {
      const i64 extent = box.shape[axis];
      if (kept[axis]) continue;
      if (!is_compact && (extent >= min_thickness * ranks || extent % ranks == 0)) {
        narrow(box, axis, first, end, ranks);
        return box;
      }
      if (longest == max_rank || extent > box.shape[longest]) longest = axis;
    }
    if (longest == max_rank) {
      if (first > 0) box.shape[0] = 0;
      return box;
    }
    const int half = ranks / 2;
    if (first < half && end > half) return box;
    const int skipped = first < half ? 0 : half;
    narrow(box, longest, skipped, first < half ? half : ranks, ranks);
    ranks = first < half ? half : ranks - half;
    first -= skipped;
    end -= skipped;
  }
  return box;
}

/// A rank's coordinates in a grid are the digits of its number. One whose digit is past the parts has no box.
struct Digit {
  std::size_t axis;
  int stride;
  int parts;
};

/// The digits from the most significant on, if every part of the grid has just one rank.
std::optional<std::vector<Digit>> digits_of(const GridHints& hints, std::size_t axes, int ranks) {
  std::vector<Digit> digits;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (hints.strides[axis] != INT_MAX) digits.push_back({axis, hints.strides[axis], hints.parts[axis]});
  }
  if (digits.empty()) digits.push_back({0, 1, 1});
  std::ranges::sort(digits, std::greater(), &Digit::stride);
  i64 last = 0;
  for (std::size_t index = 0; index < digits.size(); ++index) {
    const auto [axis, stride, parts] = digits[index];
    if (stride == 0 || parts == 0) return std::nullopt;
    if (index > 0 && (digits[index - 1].stride % stride != 0 || digits[index - 1].stride / stride < parts))
      return std::nullopt;
    last += i64{stride} * (parts - 1);
  }
  return last < ranks && digits.back().stride == 1 ? std::optional(digits) : std::nullopt;
}

/// In a grid of 3 x 4, ranks 5 and 6 are (1, 1) and (1, 2), whose hull is row 1 of columns 1 to 2. Ranks 5 to
/// 9 differ in their first digit, and their hull is all of rows 1 to 2.
Division grid_of(const Extents& shape, const std::vector<Digit>& digits, Cuts cuts) {
  return {[all = whole(shape), digits, cuts](int first, int end) {
    Box box = all;
    int last = end - 1;
    for (const auto [axis, stride, parts] : digits) {
      narrow(box, axis, first / stride, last / stride + 1, parts, cuts);
      if (first / stride != last / stride) break;
      first %= stride;
      last %= stride;
    }
    return box;
  }};
}

Division from_list(const std::shared_ptr<const std::vector<Box>>& list, const Box& bounds) {
  return {[list, bounds](int first, int end) {
    return first >= std::ssize(*list) ? empty_box(bounds.shape.size())
           : end - first > 1          ? bounds
                                      : (*list)[first];
  }};
}

}  // namespace

Division shares_of(const Box& box, Axes kept, int ranks, bool is_compact) {
  return {[=](int first, int end) { return hull_of_shares(box, kept, first, end, ranks, is_compact); }};
}

Box share_of(const Box& box, Axes kept, int rank, int ranks, bool is_compact) {
  return hull_of_shares(box, kept, rank, rank + 1, ranks, is_compact);
}

Division listed(std::vector<Box> boxes, const Box& bounds) {
  return from_list(std::make_shared<const std::vector<Box>>(std::move(boxes)), bounds);
}

Box checked_box(std::string_view name, const Box& box, const Extents& shape) {
  if (shape.empty()) fail(ErrorCode::invalid_value, name, " has no axis to spread; give it at least one");
  const Box empty = empty_box(shape.size());
  if (box == Box{}) return empty;
  bool fits = box.begin.size() == shape.size() && box.shape.size() == shape.size();
  for (std::size_t axis = 0; fits && axis < shape.size(); ++axis)
    fits = box.begin[axis] >= 0 && box.shape[axis] >= 0 && box.shape[axis] <= shape[axis] - box.begin[axis];
  if (fits || (box.shape.size() == shape.size() && std::ranges::count(box.shape, 0) > 0)) {
    return fits ? box : Box{empty.begin, overlap(whole(box.shape), whole(shape)).shape};
  }
  fail(ErrorCode::invalid_value, "the box of ", name, " begins at ", box.begin, " and has shape ", box.shape,
       ", but must lie within shape ", shape);
}

Holdings Holdings::irregular(std::vector<Box> boxes, const Extents& shape) {
  const auto list = std::make_shared<const std::vector<Box>>(std::move(boxes));
  return {Kind::irregular, from_list(list, whole(shape)), list};
}

GridHints::GridHints(const Box& box, int rank) : GridHints() {
  if (cells_of(box) == 0) return;
  const auto moved = std::ssize(box.begin) - std::ranges::count(box.begin, 0);
  for (std::size_t axis = 0; axis < box.begin.size(); ++axis) {
    if (box.begin[axis] > 0) strides[axis] = rank;
    parts[axis] = moved == (box.begin[axis] > 0 ? 1 : 0) ? 1 : 0;
  }
}

void GridHints::join(const GridHints& other) {
  for (std::size_t axis = 0; axis < max_rank; ++axis) {
    strides[axis] = std::min(strides[axis], other.strides[axis]);
    parts[axis] += other.parts[axis];
  }
}

std::vector<Holdings> regular_holdings(const GridHints& hints, const Extents& shape, int ranks) {
  using enum Holdings::Kind;
  const Box all = whole(shape);
  std::vector<Holdings> candidates{{tiles, shares_of(all, {}, ranks)},
                                   {tiles, shares_of(all, only(shape.size() - 1), ranks)},
                                   {replicas, {[all](int /*first*/, int /*end*/) { return all; }}}};
  if (const auto digits = digits_of(hints, shape.size(), ranks)) {
    for (const Cuts cuts : all_cuts) candidates.push_back({tiles, grid_of(shape, *digits, cuts)});
  }
  return candidates;
}

}  // namespace papilio::mpi
