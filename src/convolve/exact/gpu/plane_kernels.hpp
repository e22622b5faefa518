// The kernels that lay the inputs of listed tiles out in planes, and write results from planes.
#pragma once

#include "convolve/exact/gpu/tiles.hpp"

namespace papilio::gpu {

/// The tiles of a round that take the same strategy. Each has the same number of blocks.
struct Batch {
  Round round;
  const u32* list;
  i64 count;

  struct Place {
    /// The tile's index in the list and in the round, and the block's first point in it.
    i64 entry;
    i64 tile;
    i64 point;
  };
  [[nodiscard]] PAPILIO_KERNEL i64 points() const { return i64{1} << round.point_bits; }
  [[nodiscard]] PAPILIO_KERNEL i64 blocks(int thread_points) const {
    return (count << round.point_bits) / (exact_threads * thread_points);
  }
  template <class Group>
  [[nodiscard]] PAPILIO_KERNEL Place place(const Group& group, int thread_points, i64 first_block = 0) const {
    const i64 first = (first_block + group.index()) * exact_threads * thread_points;
    const i64 entry = first >> round.point_bits;
    return {entry, list[entry], first & (points() - 1)};
  }

  /// Writes one part of a cell from an integer, or from a float that is NaN if it is undecided.
  PAPILIO_KERNEL void write(char* cell, const math::exact::IntegerSum& sum) const {
    if (!sum.write(round.job, cell)) TileStates::raise(round.tile_states.flags->overflowed);
  }
  PAPILIO_KERNEL void write(char* cell, int part, double value, i64 tile, i64 point) const {
    const Type type = round.job.result.type;
    if (math::is_nan(value)) return round.tile_states.add_undecided(tile, point);
    math::write_real(cell + part * math::part_bytes(type), math::part_of(type), value);
  }
};

/// A thread takes this many points. A tile has at least enough for one block.
inline constexpr int plane_thread_points = 4;

/// Writes the residues of an input. The planes lie in the order [prime][entry][channel].
template <class Modulo>
struct Residues {
  static constexpr int resident_threads = 4 * cell_threads;
  using Word = typename Modulo::Word;

  Batch batch;
  math::Role input;
  const math::exact::Prime<typename Modulo::Number>* primes;
  int prime_count;
  Word* planes;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const Batch::Place place = batch.place(group, plane_thread_points);
    const TileCells cells(group, batch.round, place.tile, input);
    const math::exact::TilePlan& tile_plan = batch.round.tile_states.states[place.tile].tile_plan;
    const math::exact::Reading reading = input == math::Role::signal ? tile_plan.signal : tile_plan.filter;
    const int parts = batch.round.policy.parts;
    const i64 point = place.point + plane_thread_points * group.local_index();
    math::Complex<double> x[plane_thread_points];
    cells.read(point, 1, x);
    PAPILIO_DETAIL_ROLLED
    for (int channel = 0; channel < prime_count * parts; ++channel) {
      const int prime = channel >> (parts - 1);
      const int part = channel & (parts - 1);
      const auto points = kernel::Packet<Word, plane_thread_points>::generate([&](int i) PAPILIO_INLINE {
        return math::exact::point_of(Modulo{primes[prime]}, reading, part, x[i].re,
                                     reading.has_rest || parts == 2, x[i].im);
      });
      kernel::store(planes + ((prime * batch.count + place.entry) * parts + part) * batch.points() + point,
                    points);
    }
  }
};

/// From the residues of the sums to the cells of the result, by Garner's algorithm.
template <class Modulo>
struct Combination {
  static constexpr int resident_threads = 4 * cell_threads;
  Batch batch;
  const math::exact::Prime<typename Modulo::Number>* primes;
  int prime_count;
  const typename Modulo::Word* planes;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const Batch::Place place = batch.place(group, plane_thread_points);
    const TileCells cells(group, batch.round, place.tile, math::Role::result);
    const math::exact::Policy& policy = batch.round.policy;
    const math::exact::TilePlan& tile_plan = batch.round.tile_states.states[place.tile].tile_plan;
    const int exponent = tile_plan.signal.scale + tile_plan.filter.scale;
    const double bound = tile_plan.bound;
    math::exact::with_count(prime_count, [&](auto constant) PAPILIO_INLINE {
      constexpr int count = decltype(constant)::value;
      PAPILIO_DETAIL_ROLLED
      for (int index = 0; index < plane_thread_points * policy.parts; ++index) {
        const int part = index / plane_thread_points;
        const i64 point = place.point + index % plane_thread_points * exact_threads + group.local_index();
        char* const cell = cells.cell_at(point);
        if (cell == nullptr) continue;
        typename Modulo::Lane limbs[1][count > 0 ? count : math::exact::max_primes];
        const auto read = [&](int /*sum*/, int prime, int channel) PAPILIO_INLINE {
          return planes[((prime * batch.count + place.entry) * policy.parts + channel) * batch.points() +
                        point];
        };
        math::exact::find_limbs<Modulo, count>(primes, prime_count, policy.parts, part, read, limbs);
        const auto limb = [&](int k) PAPILIO_INLINE { return Modulo::real_of(limbs[0][k]); };
        if (policy.result_is_integer) {
          math::exact::IntegerSum sum;
          for (int k = 0; k < (count > 0 ? count : prime_count); ++k)
            sum.add(limb(k) * kernel::detail::power_of_two<double>(k * Modulo::limb_bits));
          batch.write(cell, sum);
        } else {
          const double value = math::exact::rounded_limbs<Modulo::limb_bits, count>(
              prime_count, limb, exponent, bound, policy.target);
          batch.write(cell, part, value, place.tile, point);
        }
      }
    });
  }
};

/// The inputs of Strategy::sums. Each part of each entry has a plane of doubles, a list with `room` for the
/// points at which that is not zero, and their count.
struct Lists {
  double* planes;
  i64* points;
  u32* counts;
  i64 room;
  /// The number of entries. It is 1 for a filter that all tiles share.
  i64 entries;
};

/// Fills the Lists of one input.
struct Listing {
  static constexpr int resident_threads = 4 * cell_threads;
  Batch batch;
  math::Role input;
  Lists lists;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const Batch::Place place = batch.place(group, plane_thread_points);
    const TileCells cells(group, batch.round, place.tile, input);
    const bool is_listed =
        input == math::Role::filter || batch.round.tile_states.states[place.tile].tile_plan.lists_signal;
    const int parts = batch.round.policy.parts;
    const i64 point = place.point + plane_thread_points * group.local_index();
    math::Complex<double> x[plane_thread_points];
    cells.read(point, 1, x);
    for (int part = 0; part < parts; ++part) {
      const i64 plane = place.entry * parts + part;
      math::static_for<plane_thread_points>([&](int i) PAPILIO_INLINE {
        const double number = part == 0 ? x[i].re : x[i].im;
        lists.planes[plane * batch.points() + point + i] = number;
        if (is_listed && number != 0)
          lists.points[plane * lists.room +
                       kernel::atomic_add<kernel::MemoryOrder::relaxed>(lists.counts + plane, 1)] = point + i;
      });
    }
  }
};

/// Direct sums over the listed numbers of one input. A tile's sums are a cyclic convolution of its flattened
/// planes, which commutes, so either input may be the listed one.
struct ListedSums {
  static constexpr int resident_threads = 3 * cell_threads;
  Batch batch;
  Lists signals;
  Lists filters;
  i64 first_block;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const Batch::Place place = batch.place(group, plane_thread_points, first_block);
    const TileCells cells(group, batch.round, place.tile, math::Role::result);
    const math::exact::Policy& policy = batch.round.policy;
    const math::exact::TilePlan& tile_plan = batch.round.tile_states.states[place.tile].tile_plan;
    const bool in_pairs = tile_plan.precision == 1;
    const Lists listed = tile_plan.lists_signal ? signals : filters;
    const Lists other = tile_plan.lists_signal ? filters : signals;
    const i64 first = place.point + group.local_index();
    bool has_cells = false;
    for (int i = 0; i < plane_thread_points; ++i)
      has_cells = has_cells || cells.cell_at(first + i * exact_threads) != nullptr;
    if (!has_cells) return;
    PAPILIO_DETAIL_ROLLED
    for (int part = 0; part < policy.parts; ++part) {
      math::exact::Sum<double> sums[plane_thread_points];
      PAPILIO_DETAIL_ROLLED
      for (int own = 0; own < policy.parts; ++own) {
        const i64 plane = place.entry % listed.entries * policy.parts + own;
        const double* const numbers =
            other.planes + (place.entry % other.entries * policy.parts + (own ^ part)) * batch.points();
        const double factor =
            kernel::detail::power_of_two<double>(tile_plan.summing.lift) * (own > part ? -1 : 1);
        double chains[plane_thread_points] = {};
        const u32 count = listed.counts[plane];
        i64 next = count > 0 ? listed.points[plane * listed.room] : 0;
        for (u32 j = 0; j < count; ++j) {
          const i64 offset = next;
          next = listed.points[plane * listed.room + math::min(j + 1, count - 1)];
          const double weight = listed.planes[plane * batch.points() + offset] * factor;
          const bool ends_chain = (j + 1) % math::exact::chain_terms == 0 || j + 1 == count;
          math::static_for<plane_thread_points>([&](int i) PAPILIO_INLINE {
            const double number = numbers[u32(first + i * exact_threads - offset) & u32(batch.points() - 1)];
            if (in_pairs) return sums[i].add_product(weight, number);
            chains[i] = kernel::fma(weight, number, chains[i]);
            sums[i].size = kernel::fma(kernel::abs(weight), kernel::abs(number), sums[i].size);
          });
          if (in_pairs || !ends_chain) continue;
          math::static_for<plane_thread_points>([&](int i) PAPILIO_INLINE {
            sums[i].add(chains[i]);
            chains[i] = 0;
          });
        }
      }
      math::static_for<plane_thread_points>([&](int i) PAPILIO_INLINE {
        const i64 point = first + i * exact_threads;
        char* const cell = cells.cell_at(point);
        if (cell == nullptr) return;
        if (!policy.result_is_integer)
          return batch.write(cell, part, sums[i].result(tile_plan.summing, in_pairs, policy.target),
                             place.tile, point);
        math::exact::IntegerSum sum;
        sum.add(sums[i].head);
        sum.add(sums[i].tail);
        batch.write(cell, sum);
      });
    }
  }
};

}  // namespace papilio::gpu
