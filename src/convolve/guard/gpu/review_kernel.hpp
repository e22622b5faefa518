// Reviews what a transform has written, on a GPU. See convolve/guard/noise.hpp.
//
// A block takes one chunk of one item of a tile, and ends at once if the peaks show that nothing is in doubt.
// Otherwise it does what convolve/guard/cpu/review.hpp describes, on planes of bits in shared memory. Where
// direct sums would take too long, it asks for tiles in float64, or else marks the cells for the stencil or
// for the repair. With another shape, the same kernel runs the sieve, in which each warp takes a chunk.
#pragma once

#include "convolve/guard/gpu/density.hpp"
#include "convolve/guard/gpu/sieve.hpp"

namespace papilio::gpu {

struct ReviewArguments {
  static constexpr int threads = review_threads;
  static constexpr int resident_threads = 8 * threads;
  /// The most words of a chunk's bits, in which each row starts a word.
  static constexpr int thread_words = 6;
  static constexpr int chunk_words = threads * thread_words;
  /// Shared memory has two planes of a chunk's bits, a count for each thread, and then the signal's plane.
  static constexpr int fixed_words = 2 * chunk_words + threads;

  /// Its axes are in the order in which they number the tiles, and the convolved ones start at `first_axis`.
  math::Convolution job;
  int first_axis;
  /// For each axis: its tiles and their results; and for a convolved one, a tile's chunks and their cells.
  struct Axis {
    u32 tiles;
    u32 step;
    u32 chunks;
    u32 chunk;
    /// Those of the tiles in float64.
    u32 next_tiles;
    u32 next_step;
    /// The results of a tile of the stencil, and what the next tile adds to its number.
    u32 stencil_step;
    u32 stencil_unit;
  } axes[math::max_block_axes];
  u32 tile_chunks;
  int item_bits;
  /// As in Images.
  u32 first_tile;
  u32 filter_tiles;
  u32 first_filter;
  /// The words of the signal's plane, or 0 if it does not fit.
  int signal_words;
  /// The most terms that a chunk's direct sums may have.
  float max_terms;
  /// The most runs of terms that a thread may try, after which the next method is faster.
  u32 max_runs;
  /// It has no buckets if there is no stencil.
  StencilQueue queue;
  math::NoiseModel model;
  u32 chunks;
  /// If the shape `is_gated`, no chunk needs a review unless this word is set.
  const u32* any_gate;
  TilePeaks* peaks;
  const u32* spectrum_peaks;
  u32* flags;
  /// A word for each tile in float64, or null if there are none.
  u32* gates;
};

/// Of a PassShape it uses what CellTerms does.
template <class Real, class Form>
struct Review : ReviewArguments {
  Form form;

  /// Narrow is the form in which it reads the shape.
  template <class Group, class Narrow>
  class Chunk;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    if (form.shape.image.is_gated && *any_gate == 0) return;
    auto number = u32(group.index());
    if (is_sieve()) number = number * (threads >> warp_bits) + (u32(group.local_index()) >> warp_bits);
    // A gated launch is mostly idle, so in the fixed form it has few blocks: see Driver::looping_blocks.
    PAPILIO_DETAIL_ROLLED
    for (; number < chunks; kernel::barrier(group)) {
      take(group, number);
      if (!Form::is_fixed || !form.shape.image.is_gated) break;
      number += u32(group.count());
    }
  }

 private:
  static constexpr auto relaxed = kernel::MemoryOrder::relaxed;

  [[nodiscard]] PAPILIO_KERNEL bool is_sieve() const { return form.shape.image.review == ImageReview::sieve; }

  template <class Group>
  PAPILIO_KERNEL void take(const Group& group, u32 number) const {
    const u32 slot = number / tile_chunks;
    const u32 item = slot & ((1U << item_bits) - 1);
    const u32 tile = first_tile + (slot >> item_bits);
    const u32 filter = filter_tiles == 0 ? 0 : tile / filter_tiles;
    TilePeaks& found = peaks[slot];
    const u32 marks = is_sieve() ? kernel::atomic_load<relaxed>(&found.has_nan) : found.has_nan;
    const u32 spectrum = spectrum_peaks[(filter - first_filter) << item_bits | item];
    const math::Doubt doubt = math::doubt_of(
        job, model,
        {magnitude_of<Real>(found.signal), magnitude_of<Real>(spectrum), magnitude_of<Real>(found.result)});
    const bool has_nan = (marks & 1) != 0;
    const bool has_doubts = magnitude_of<Real>(~found.least) * math::modulus_per_size <= doubt.floor;
    const bool is_clean = !doubt.is_spoilt && !has_nan;
    if (is_clean && (form.shape.image.review == ImageReview::after_sieve ? marks == 0 : !has_doubts)) return;
    constexpr Type own = math::real_type<Real>;
    form.template narrowed<UsualImage<2, own, own, own>, UsualImage<1, own, own, own>,
                           UsualImage<3, own, own, own>, UsualImage<2>, UsualImage<1>>(
        [&]<class Narrow>(const Narrow& usual) PAPILIO_INLINE {
          Chunk<Group, Narrow> chunk(*this, usual, group);
          if (!chunk.place(filter, tile - filter * filter_tiles, item, number - slot * tile_chunks)) return;
          if (!is_sieve()) return chunk.review(tile, doubt, has_nan, has_doubts);
          if ((is_clean && chunk.sift(Real(doubt.floor))) || !group.sub_group().is_leader()) return;
          kernel::atomic_or<relaxed>(&found.has_nan, TilePeaks::unsettled);
          kernel::atomic_store<relaxed>(flags + review_flag, 1);
        });
  }
};

template <class Real, class Form>
template <class Group, class Narrow>
class Review<Real, Form>::Chunk {
 public:
  PAPILIO_KERNEL Chunk(const Review& review, const Narrow& form, const Group& group)
      : review_(review),
        group_(group),
        terms_{form, review.job, review.first_axis, review.job.signal.data, review.job.filter.data},
        result_(review.job.result.data),
        thread_(group.local_index() & (threads - 1)),
        pending_(group.template shared<u32>()),
        spare_(pending_ + chunk_words),
        counts_(spare_ + chunk_words),
        signal_(counts_ + threads) {}

  /// Finds the chunk's cells. Returns false if it has none.
  PAPILIO_KERNEL bool place(u32 filter, u32 tile, u32 item, u32 chunk) {
    const math::Convolution& job = review_.job;
    bool has_cells = true;
    const auto place_item = [&](int index, u32 within) PAPILIO_INLINE {
      const math::Axis& axis = job.axes[index];
      u32 rest = axis.is_per_item() ? filter : tile;
      const i64 at = i64{take_digit(rest, review_.axes[index].tiles)} * review_.axes[index].step + within;
      filter = axis.is_per_item() ? rest : filter;
      tile = axis.is_per_item() ? tile : rest;
      has_cells = has_cells && at < axis.length;
      terms_.signal += at * axis.signal_stride;
      terms_.filter += axis.is_per_item() ? at * axis.filter_stride : 0;
      result_ += at * axis.result_stride;
      stencil_tile_ += u32(at / review_.axes[index].stencil_step) * review_.axes[index].stencil_unit;
    };
    if (review_.item_bits > 0) place_item(job.rank - 1, item);
    terms_.backwards([&](int axis) PAPILIO_INLINE {
      const ReviewArguments::Axis& cut = review_.axes[review_.first_axis + axis];
      const i64 start = i64{take_digit(tile, cut.tiles)} * cut.step;
      const u32 within = take_digit(chunk, cut.chunks) * cut.chunk;
      first_[axis] = start + within;
      const i64 count =
          math::min<i64>(math::min(cut.chunk, cut.step - within), terms_.axis(axis).length - first_[axis]);
      has_cells = has_cells && count > 0;
      cells_[axis] = u32(count);
      result_ += first_[axis] * terms_.axis(axis).result_stride;
    });
    PAPILIO_DETAIL_ROLLED
    for (int index = review_.first_axis - 1; index >= 0; --index) place_item(index, 0);
    return has_cells;
  }

  /// Takes the chunk through the sieve. One warp calls it, and learns whether that has settled all cells.
  [[nodiscard]] PAPILIO_KERNEL bool sift(Real floor) const {
    return Sieve<Real, Narrow>(terms_, first_, cells_, result_)
        .settles(group_.sub_group(), lane(), floor, review_.max_runs,
                 pending_ + (thread_ >> warp_bits) * SieveSize::doubts);
  }

  PAPILIO_KERNEL void review(u32 tile, const math::Doubt& doubt, bool has_nan, bool has_doubts) {
    const bool has_plane = review_.signal_words > 0;
    const bool is_spoilt = doubt.is_spoilt || (has_nan && !has_plane);
    for (int word = thread_; word < chunk_words; word += threads) pending_[word] = 0;
    i64 strongest[slots];
    const u32 key = key_of(terms_.sample_tap(thread_, threads, strongest)) & ~u32{threads - 1};
    terms_.sample_tap(int(kernel::reduce(group_, key | thread_, kernel::maximum) & (threads - 1)), threads,
                      strongest);
    has_doubts =
        has_doubts && !is_spoilt &&
        !DensityBound<Real, Narrow>(terms_, first_, cells_, strongest).exceeds(group_, thread_, doubt.floor);
    if (!has_doubts && !has_nan && !is_spoilt) return;
    kernel::barrier(group_);
    if (has_doubts || is_spoilt) find_doubts(doubt, is_spoilt);
    const float cells = float(cells_of(false));

    // Each step is written once, and so compiled once. The zeros come first if most cells may be among them.
    bool wants_nans = has_nan && !is_spoilt;
    bool knows_zeros = !has_plane;
    bool has_cleared = false;
    bool is_hopeless = false;
    PAPILIO_DETAIL_ROLLED
    while (!is_spoilt) {
      const u32 count = count_pending();
      if (count == 0 && !wants_nans) return;
      const float terms = has_cleared && !is_hopeless ? count_terms(count) : float(math::infinity());
      const bool wants_zeros = !knows_zeros && (has_cleared ? terms > 16 * cells : 4 * float(count) > cells);
      if (wants_nans || wants_zeros) {
        settle(wants_nans);
        knows_zeros = knows_zeros || !wants_nans;
        has_cleared = has_cleared && terms_.rank() > 1;
        wants_nans = false;
      } else if (!has_cleared) {
        is_hopeless = !clear(count, Real(doubt.floor), strongest);
        has_cleared = true;
      } else if (terms <= review_.max_terms) {
        return sum(count);
      } else {
        break;
      }
    }
    if (review_.gates != nullptr) return ask_for_doubles(tile);
    const bool is_for_stencil = review_.queue.buckets > 0 && !is_spoilt;
    mark_pending(is_for_stencil);
    if (!is_for_stencil && group_.is_leader())
      kernel::atomic_store<kernel::MemoryOrder::relaxed>(review_.flags, 1);
  }

 private:
  using Terms = CellTerms<Real, Narrow>;
  static constexpr int slots = axis_slots<Narrow>;
  /// A warp takes this many words of a row at a time, and reads this many such spans so that the loads
  /// overlap.
  static constexpr int span_words = 4;
  static constexpr int spans_at_once = 4;

  /// A thread's cell, in the chunk or in the signal that it reads.
  struct Place {
    u32 on[slots];
    bool is_inside;
  };

  [[nodiscard]] PAPILIO_KERNEL int last() const { return terms_.rank() - 1; }
  [[nodiscard]] PAPILIO_KERNEL int lane() const { return thread_ & 31; }
  [[nodiscard]] PAPILIO_KERNEL bool is_set(u32 word) const { return (word >> lane() & 1) != 0; }
  [[nodiscard]] PAPILIO_KERNEL Type result_type() const { return Type(terms_.form.shape.sink.type); }
  [[nodiscard]] PAPILIO_KERNEL u32 extent(int axis, bool with_halo) const {
    return cells_[axis] + (with_halo ? u32(terms_.axis(axis).filter) - 1 : 0);
  }
  [[nodiscard]] PAPILIO_KERNEL u32 row_words(bool with_halo) const {
    return (extent(last(), with_halo) + 31) / 32;
  }
  [[nodiscard]] PAPILIO_KERNEL u32 cells_of(bool with_halo) const {
    u32 cells = 1;
    terms_.backwards([&](int axis) PAPILIO_INLINE { cells *= extent(axis, with_halo); });
    return cells;
  }

  [[nodiscard]] PAPILIO_KERNEL Place place_of(u32 row, u32 x, bool with_halo) const {
    Place at{};
    terms_.backwards([&](int axis) PAPILIO_INLINE {
      if (axis == last()) {
        at.on[axis] = x;
      } else {
        const u32 above = axis == 0 ? 0 : row / extent(axis, with_halo);
        at.on[axis] = row - above * extent(axis, with_halo);
        row = above;
      }
    });
    at.is_inside = x < extent(last(), with_halo);
    return at;
  }

  [[nodiscard]] PAPILIO_KERNEL char* result_at(const Place& at) const {
    char* cell = result_;
    terms_.backwards([&](int axis) PAPILIO_INLINE { cell += at.on[axis] * terms_.axis(axis).result_stride; });
    return cell;
  }

  /// Sets the gate of each tile in float64 that meets the chunk. Those write all their cells again.
  PAPILIO_KERNEL void ask_for_doubles(u32 tile) const {
    PAPILIO_DETAIL_ROLLED
    for (u32 number = thread_;; number += threads) {
      u32 rest = number;
      u32 item = tile;
      u32 gate = 0;
      u32 unit = 1;
      terms_.backwards([&](int axis) PAPILIO_INLINE {
        const ReviewArguments::Axis& cut = review_.axes[review_.first_axis + axis];
        const auto first = u32(first_[axis] / cut.next_step);
        const u32 count = u32((first_[axis] + cells_[axis] - 1) / cut.next_step) - first + 1;
        gate += (first + rest % count) * unit;
        rest /= count;
        item /= cut.tiles;
        unit *= cut.next_tiles;
      });
      if (rest > 0) break;
      kernel::atomic_store<kernel::MemoryOrder::relaxed>(review_.gates + item * unit + gate, 1);
    }
    if (group_.is_leader())
      kernel::atomic_store<kernel::MemoryOrder::relaxed>(review_.flags + doubles_flag, 1);
  }

  /// Leaves the pending cells to the stencil, or else to the repair.
  PAPILIO_KERNEL void mark_pending(bool is_for_stencil) const {
    u32 queued = ~0U;
    for_each_word([&](const Place& at, char* cell, u32 word) PAPILIO_INLINE {
      const u32 pending = pending_[word];
      if (!is_set(pending) || !at.is_inside) return;
      math::mark_pending(cell, result_type(), is_for_stencil ? math::Mark::stencil : math::Mark::repair);
      // Where a tile is as wide as a word, the word's first and last pending cells name all that it meets.
      const bool is_between = pending >> lane() != 1 && pending << (31 - lane()) != 1U << 31;
      if (!is_for_stencil || (is_between && review_.axes[review_.first_axis + last()].stencil_step >= 32))
        return;
      u32 tile = stencil_tile_;
      terms_.backwards([&](int axis) PAPILIO_INLINE {
        const ReviewArguments::Axis& cut = review_.axes[review_.first_axis + axis];
        tile += u32((first_[axis] + at.on[axis]) / cut.stencil_step) * cut.stencil_unit;
      });
      if (tile != queued) review_.queue.add(queued = tile);
    });
  }

  /// Some words of a row of a plane, and the thread's first cell among them.
  struct Span {
    Place at;
    u32 first;
    u32 words;
  };
  [[nodiscard]] PAPILIO_KERNEL u32 rows_of(bool with_halo) const {
    return cells_of(with_halo) / extent(last(), with_halo);
  }
  [[nodiscard]] PAPILIO_KERNEL u32 row_spans(bool with_halo) const {
    return (row_words(with_halo) + span_words - 1) / span_words;
  }
  [[nodiscard]] PAPILIO_KERNEL Span span_of(u32 number, bool with_halo) const {
    const u32 spans = row_spans(with_halo);
    const u32 row = terms_.rank() == 1 ? 0 : spans == 1 ? number : number / spans;
    const u32 first = (number - row * spans) * span_words;
    return {place_of(row, 32 * first + lane(), with_halo), row * row_words(with_halo) + first,
            math::min<u32>(span_words, row_words(with_halo) - first)};
  }

  /// Calls `visit(the thread's cell, its address, the number of its word)` for each word of the chunk.
  template <class Visit>
  PAPILIO_KERNEL void for_each_word(Visit visit) const {
    PAPILIO_DETAIL_ROLLED
    for (u32 number = thread_ / 32, end = rows_of(false) * row_spans(false); number < end;
         number += threads / 32) {
      Span span = span_of(number, false);
      char* cell = result_at(span.at);
      PAPILIO_DETAIL_ROLLED
      for (u32 word = span.first; word < span.first + span.words; ++word, span.at.on[last()] += 32) {
        span.at.is_inside = span.at.on[last()] < cells_[last()];
        visit(span.at, cell, word);
        cell += 32 * terms_.axis(last()).result_stride;
      }
    }
    kernel::barrier(group_);
  }

  /// Fills a plane with `test(value)` for each cell. `read(place, cells, values)` reads a thread's values in
  /// a span, of which those from `cells` on are not wanted.
  template <class Read, class Test>
  PAPILIO_KERNEL void mark(u32* plane, bool with_halo, Read read, Test test) const {
    const u32 end = rows_of(with_halo) * row_spans(with_halo);
    PAPILIO_DETAIL_ROLLED
    for (u32 number = thread_ / 32 * spans_at_once; number < end; number += threads / 32 * spans_at_once) {
      math::Complex<Real> values[spans_at_once][span_words] = {};
      u32 firsts[spans_at_once];
      int cells[spans_at_once];
      Narrow::template repeat<spans_at_once>([&](int s) PAPILIO_INLINE {
        const Span span = span_of(math::min(number + s, end - 1), with_halo);
        firsts[s] = span.first;
        cells[s] = int(extent(last(), with_halo) - span.at.on[last()]);
        read(span.at, cells[s], values[s]);
      });
      Narrow::template repeat<spans_at_once>([&](int s) PAPILIO_INLINE {
        u32 own = 0;  // Lane i keeps word i.
        Narrow::template repeat<span_words>([&](int i) PAPILIO_INLINE {
          const u32 word =
              kernel::detail::ballot_bits(group_.sub_group(), 32 * i < cells[s] && test(values[s][i]));
          own = lane() == i ? word : own;
        });
        if (lane() < span_words && 31 * lane() < cells[s]) plane[firsts[s] + lane()] = own;
      });
    }
    kernel::barrier(group_);
  }

  /// Under interpolation, a second pass finds the cells that are wanted.
  PAPILIO_KERNEL void find_doubts(const math::Doubt& doubt, bool is_spoilt) const {
    const i64 stride = terms_.axis(last()).result_stride;
    const int passes = review_.job.has_weights && !is_spoilt ? 2 : 1;
    PAPILIO_DETAIL_ROLLED
    for (int pass = 0; pass < passes; ++pass) {
      const auto limit = Real(pass == 0 ? doubt.floor : doubt.min_weight);
      const auto read = [&](const Place& at, int cells, auto& values) PAPILIO_INLINE {
        const char* cell = result_at(at) + pass * review_.job.weight_offset;
        Narrow::template repeat<span_words>([&](int i) PAPILIO_INLINE {
          if (32 * i < cells) values[i] = Terms::read(cell, result_type());
          cell += 32 * stride;
        });
      };
      mark(pass == 0 ? pending_ : spare_, false, read, [&](math::Complex<Real> value) PAPILIO_INLINE {
        return is_spoilt || Terms::size_of(value, result_type()) <= limit;
      });
    }
    if (passes == 1) return;
    for (int word = thread_; word < chunk_words; word += threads) pending_[word] &= ~spare_[word];
    kernel::barrier(group_);
  }

  /// Sets the cells that the signal's NaNs reach to NaN, or else those that only its zeros reach to zero.
  PAPILIO_KERNEL void settle(bool nans) {
    const auto origin = [&](int axis) PAPILIO_INLINE {
      return terms_.axis(axis).start + first_[axis] - (terms_.axis(axis).filter - 1);
    };
    const auto read = [&](const Place& at, int cells, auto& values) PAPILIO_INLINE {
      i64 index[slots];
      terms_.backwards([&](int axis) PAPILIO_INLINE { index[axis] = origin(axis) + at.on[axis]; });
      terms_.read_span(terms_.signal_row(index), index[last()], cells, values);
    };
    mark(signal_, true, read, [&](math::Complex<Real> value) PAPILIO_INLINE {
      return nans ? math::is_nan(value.re) || math::is_nan(value.im) : value.re != 0 || value.im != 0;
    });
    const u32 words = rows_of(true) * row_words(true);
    if (!nans && terms_.rank() == 1) {
      u32 first = words;
      u32 end = 0;
      for (u32 word = thread_; word < words; word += threads) {
        first = signal_[word] != 0 ? math::min(first, word) : first;
        end = signal_[word] != 0 ? word + 1 : end;
      }
      terms_.nonzero_begin = origin(0) + 32 * kernel::reduce(group_, first, kernel::minimum);
      terms_.nonzero_end = origin(0) + 32 * kernel::reduce(group_, end, kernel::maximum);
    }
    u32 strides[slots];
    u32 stride = 1;
    terms_.backwards([&](int axis) PAPILIO_INLINE {
      strides[axis] = stride;
      math::dilate(u32(terms_.axis(axis).filter), stride,
                   [&](u32 shift) PAPILIO_INLINE { widen(words, shift); });
      stride *= axis == last() ? 32 * row_words(true) : extent(axis, true);
    });
    const double value = nans ? math::not_a_number() : 0;
    for_each_word([&](const Place& at, char* cell, u32 word) PAPILIO_INLINE {
      u32 bit = 0;
      terms_.backwards([&](int axis) PAPILIO_INLINE { bit += at.on[axis] * strides[axis]; });
      const u32 pending = pending_[word];
      const u32 settled = nans ? signal_[bit / 32] : pending & ~signal_[bit / 32];
      if (is_set(settled) && at.is_inside) math::write_cell(cell, result_type(), {value, value}, false);
      if (lane() == 0) spare_[word] = pending & ~settled;
    });
    take_spare(rows_of(false) * row_words(false));
  }

  /// ORs each bit of the signal's plane with the one `shift` places on. A strip reads no word of those before
  /// it.
  PAPILIO_KERNEL void widen(u32 words, u32 shift) const {
    const auto at = [&](u32 word) PAPILIO_INLINE { return word < words ? signal_[word] : 0; };
    PAPILIO_DETAIL_ROLLED
    for (u32 strip = 0; strip < words; strip += chunk_words) {
      u32 wider[thread_words];
      Narrow::template repeat<thread_words>([&](int i) PAPILIO_INLINE {
        const u32 from = strip + i * threads + thread_ + shift / 32;
        wider[i] = u32((u64{at(from + 1)} << 32 | at(from)) >> shift % 32);
      });
      kernel::barrier(group_);
      Narrow::template repeat<thread_words>([&](int i) PAPILIO_INLINE {
        if (wider[i] != 0) signal_[strip + i * threads + thread_] |= wider[i];
      });
    }
    kernel::barrier(group_);
  }

  PAPILIO_KERNEL void take_spare(u32 words) const {
    for (u32 word = thread_; word < words; word += threads) pending_[word] = spare_[word];
    kernel::barrier(group_);
  }

  PAPILIO_KERNEL static u32 ones_in(u32 word) { return kernel::detail::ones_in(word); }

  /// Also notes how many pending cells come before each thread's words.
  [[nodiscard]] PAPILIO_KERNEL u32 count_pending() const {
    u32 own = 0;
    for (int i = 0; i < thread_words; ++i) own += ones_in(pending_[thread_ * thread_words + i]);
    counts_[thread_] = kernel::exclusive_scan(group_, own, kernel::add);
    return kernel::reduce(group_, own, kernel::add);
  }

  /// The place in the plane of the pending cell that has this many before it.
  [[nodiscard]] PAPILIO_KERNEL u32 find_pending(u32 number) const {
    int owner = 0;
    for (int step = threads / 2; step > 0; step /= 2) owner += counts_[owner + step] <= number ? step : 0;
    number -= counts_[owner];
    int word = owner * thread_words;
    PAPILIO_DETAIL_ROLLED
    for (; number >= ones_in(pending_[word]); ++word) number -= ones_in(pending_[word]);
    return 32 * word + kernel::detail::lane_of_member(pending_[word], int(number));
  }

  [[nodiscard]] PAPILIO_KERNEL Place place_of(u32 bit) const {
    const u32 row = bit / 32 / row_words(false);
    return place_of(row, bit - 32 * row * row_words(false), false);
  }

  [[nodiscard]] PAPILIO_KERNEL typename Terms::Cell cell_at(const Place& at) const {
    i64 index[slots];
    terms_.backwards([&](int axis) PAPILIO_INLINE { index[axis] = first_[axis] + at.on[axis]; });
    return terms_.cell_at(index);
  }

  /// Clears the pending cells whose strongest terms exceed the floor. The first round is a sample from all
  /// over the chunk. It gives up if that shows that another kernel will take the chunk anyway, or sooner.
  PAPILIO_KERNEL bool clear(u32 count, Real floor, const i64 (&strongest)[slots]) const {
    u32 budget = review_.max_runs;
    for (int word = thread_; word < chunk_words; word += threads) spare_[word] = 0;
    kernel::barrier(group_);
    PAPILIO_DETAIL_ROLLED
    for (u32 round = 0, rounds = (count + threads - 1) / threads; round < rounds; ++round) {
      const u32 number = thread_ * rounds + round;
      const u32 bit = find_pending(math::min(number, count - 1));
      const bool stays = number < count && !Narrow::apart([&]() PAPILIO_INLINE {
                           return terms_.exceeds(cell_at(place_of(bit)), strongest, floor, budget);
                         });
      if (stays) kernel::atomic_or<kernel::MemoryOrder::relaxed>(spare_ + bit / 32, 1U << bit % 32);
      if (round > 0 || rounds == 1 || (review_.queue.buckets == 0 && review_.gates == nullptr)) continue;
      const float terms =
          stays ? Narrow::apart([&]() PAPILIO_INLINE { return terms_.count(cell_at(place_of(bit))); }) : 0;
      // One cell of the sample that stays may be chance.
      const float all =
          kernel::reduce(group_, terms, kernel::add) - kernel::reduce(group_, terms, kernel::maximum);
      const u32 runs = kernel::reduce(group_, review_.max_runs - budget, kernel::add);
      if (all * float(rounds) > 8 * review_.max_terms || runs * rounds > threads * review_.max_runs)
        return false;
    }
    kernel::barrier(group_);
    take_spare(chunk_words);
    return true;
  }

  /// The terms of the pending cells, with those that idle threads could have summed meanwhile.
  [[nodiscard]] PAPILIO_KERNEL float count_terms(u32 count) const {
    float terms = 0;
    PAPILIO_DETAIL_ROLLED
    for (u32 number = thread_; number < count; number += threads)
      terms += Narrow::apart(
          [&]() PAPILIO_INLINE { return terms_.count(cell_at(place_of(find_pending(number)))); });
    return kernel::reduce(group_, terms, kernel::add) * math::max(1.0F, threads / (32 * float(count)));
  }

  /// Sums each pending cell directly, by a team of as many threads as there are to spare, up to a warp.
  PAPILIO_KERNEL void sum(u32 count) const {
    int team = 32;
    while (team > 1 && count * team > 2 * threads) team /= 2;
    PAPILIO_DETAIL_ROLLED
    for (u32 first = 0; first < count; first += threads / team) {
      const u32 number = first + thread_ / team;
      const Place at = place_of(find_pending(math::min(number, count - 1)));
      math::Complex<double> total{};
      if (number < count)
        total = Narrow::apart(
            [&]() PAPILIO_INLINE { return terms_.lifted_sum(cell_at(at), thread_ % team, team); });
      PAPILIO_DETAIL_ROLLED
      for (int mask = 1; mask < team; mask *= 2) {
        total.re += kernel::shuffle_xor(group_.sub_group(), total.re, mask);
        if (math::is_complex(result_type()))
          total.im += kernel::shuffle_xor(group_.sub_group(), total.im, mask);
      }
      if (number >= count || thread_ % team != 0) continue;
      terms_.write(result_at(at), total);
    }
  }

  const Review& review_;
  const Group& group_;
  Terms terms_;
  char* result_;
  int thread_;
  /// What the chunk's item adds to the number of a tile of the stencil.
  u32 stencil_tile_ = 0;
  u32* pending_;
  u32* spare_;
  u32* counts_;
  u32* signal_;
  /// On each convolved axis: the chunk's first cell in the result, and how many it has.
  i64 first_[slots];
  u32 cells_[slots];
};

}  // namespace papilio::gpu
