// Finds a rank's peers by a search over ranges of nodes, and cuts their streams of cells into messages.
#include "partition/route.hpp"

#include <bit>

namespace papilio::mpi {

Box Link::needed(const Box& chunk) const {
  if (cells_of(chunk) == 0) return empty_box(array->bounds.shape.size());
  return gathers() ? (*need)(chunk) : chunk;
}

Route::Route(const Link& link, Nodes nodes, int rank, bool holds, i64 max_cells)
    : link_(link), nodes_(nodes), rank_(rank), holds_(holds), max_cells_(max_cells) {}

bool Route::may_meet(i64 first, i64 end) const {
  if (first >= nodes_.count()) return false;
  const int first_rank = nodes_.first_of(static_cast<int>(first));
  const int end_rank = nodes_.first_of(static_cast<int>(std::min<i64>(end, nodes_.count())));
  const Box worked = holds_ ? link_.hull(first_rank, end_rank)
                            : link_.hull(nodes_.first_of(own_node()), nodes_.first_of(own_node() + 1));
  bool meets = false;
  link_.array->for_each_piece(holds_ ? link_.array->own : link_.array->hull(first_rank, end_rank),
                              [&](const Piece& piece) { meets = meets || meet(piece.box, worked); });
  return meets;
}

// A galloping search. An aligned range of 2^k distances is an aligned range of 2^k nodes, so a range is
// doubled after a miss and halved after a hit. A rank with few peers then takes O(log P) tests for each.
bool Route::find_next_node() {
  if (link_.array == nullptr || link_.array->is_replicated) return false;
  const i64 limit = std::bit_ceil(static_cast<unsigned>(nodes_.count()));
  ++distance_;
  for (i64 range = 1; distance_ < limit;) {
    const i64 first = (own_node() ^ distance_) & -range;
    if (!may_meet(first, first + range)) {
      distance_ += range;
      if (distance_ % (2 * range) == 0) range *= 2;
    } else if (range > 1) {
      range /= 2;
    } else {
      return true;
    }
  }
  link_.array = nullptr;
  return false;
}

bool Route::open_next_stream() {
  if (link_.array == nullptr) return false;
  const int proxies = nodes_.size_of(own_node());
  holder_ += proxies;
  while (holds_ || distance_ == 0 || holder_ >= nodes_.first_of(other_node() + 1)) {
    if (!find_next_node()) return false;
    if (holds_) break;
    const int first = nodes_.first_of(other_node());
    holder_ = first + (rank_ - nodes_.first_of(own_node()) + proxies - first % proxies) % proxies;
  }
  if (holds_) holder_ = rank_;
  worker_ = nodes_.first_of(workers_node());
  end_worker_ = nodes_.first_of(workers_node() + 1);
  return true;
}

i64 Route::take_fragments(const Visitor& visit) {
  if (worker_ == end_worker_) return 0;
  const Array& array = *link_.array;
  const Piece held = holds_ ? array.own : array.hull(holder_, holder_ + 1);
  const i64 pieces = array.pieces();
  i64 cells = 0;
  for (; worker_ < end_worker_; ++worker_, piece_ = 0) {
    if (!array.supplies(holder_, worker_)) continue;
    const Box box = link_.box_of(worker_);
    for (; piece_ < pieces; ++piece_, part_ = 0) {
      Piece piece = held;
      if (!array.remap(piece, piece_)) continue;
      const Blocks parts = Blocks::within(overlap(piece.box, box), max_cells_);
      for (const i64 count = parts.count(); part_ < count; ++part_) {
        const Box part = parts[part_];
        if (cells + cells_of(part) > max_cells_) return cells;
        visit({worker_, piece.part(part), cells});
        cells += cells_of(part);
      }
    }
  }
  return cells;
}

std::optional<Route::Message> Route::next_message(const Visitor& visit) {
  do {
    if (const i64 cells = take_fragments(visit); cells > 0)
      return Message{holds_ ? nodes_.proxy(other_node(), rank_) : holder_, cells};
  } while (open_next_stream());
  return std::nullopt;
}

}  // namespace papilio::mpi
