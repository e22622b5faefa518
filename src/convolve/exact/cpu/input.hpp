// The inputs of an exact tile as planes of doubles, and the lists and spectra that the strategies make of
// them.
#pragma once

#include <atomic>
#include <cstring>
#include <mutex>

#include "convolve/cpu/window.hpp"
#include "convolve/exact/cpu/routines.hpp"
#include "convolve/exact/memory.hpp"
#include "convolve/overlap_save/cpu/round_trip.hpp"
#include "runtime/host_memory.hpp"

namespace papilio::cpu {

/// Memory that only grows, and loses its contents when it does.
class Room {
 public:
  /// Makes room for `count` objects, and adds the change in its bytes to `tally`.
  template <class T = std::byte>
  T* at_least(i64 count, std::atomic<i64>& tally) {
    if (const i64 bytes = count * i64{sizeof(T)}; bytes > bytes_) {
      tally -= std::exchange(bytes_, 0);
      data_ = nullptr;
      data_ = {allocate(bytes), release};
      tally += bytes_ = bytes;
    }
    return get<T>();
  }
  template <class T = std::byte>
  [[nodiscard]] T* get() const {
    return static_cast<T*>(data_.get());
  }

 private:
  std::shared_ptr<void> data_;
  i64 bytes_ = 0;
};

/// What all threads share. Tables are made as they are first needed.
class ExactPlan {
 public:
  ExactPlan(const Processor& processor, recipe::ExactTiles convolution);

  const Processor& processor;
  const recipe::ExactTiles recipe;
  const math::exact::Policy& policy;
  const recipe::ExactMemory memory;
  /// The formats of a plane, and of a transform in doubles.
  const TileFormat format;
  const TileFormat fourier_format;
  const ExactRoutines& routines;
  const ResidueRoutines& residues;

  [[nodiscard]] const RoundTrip& fourier() const { return transform(0); }
  [[nodiscard]] const RoundTrip& modulo(int prime) const { return transform(1 + prime); }
  [[nodiscard]] i64 table_bytes() const { return table_bytes_; }

 private:
  [[nodiscard]] const RoundTrip& transform(int index) const;

  struct Slot {
    std::once_flag once;
    std::unique_ptr<RoundTrip> transform;
  };
  mutable std::vector<Slot> transforms_;
  mutable std::atomic<i64> table_bytes_ = 0;
};

class Input {
 public:
  Input(const ExactPlan& plan, std::atomic<i64>& tally) : plan_(plan), tally_(tally) {}

  /// Sets `range`, and makes the planes too if it `lays_out`.
  void find_range(const Threads& threads, const math::Tile& tile, math::Role role, bool lays_out);
  /// Makes the planes of the tile whose range was found last, unless they are there.
  void lay_out(const Threads& threads, const math::Tile& tile, math::Role role);
  [[nodiscard]] bool is_laid_out() const { return is_laid_out_; }
  /// Whether all numbers were finite. Those that were not count as zero.
  [[nodiscard]] bool is_finite() const { return is_finite_; }
  /// Lists the numbers of each part that are not zero.
  void list();

  math::exact::ExponentRange range{};
  /// All points from this one on are zero.
  i64 extent = 0;

  /// Plane 0 holds the real parts. Plane 1 holds the imaginary parts, or what wide integers have beyond a
  /// double.
  [[nodiscard]] double* plane(int index) const {
    return planes_.get<double>() + index * (plan_.memory.cells + 2 * margin) + margin;
  }
  /// The products of its listed numbers of one part with a plane of `other`, as far as they reach these
  /// cells.
  [[nodiscard]] Terms terms(int part, const Input& other, int other_part, i64 point, i64 count) const;

  /// Each calls `use(source)` with a source of this input: as doubles, or as residues modulo a prime.
  template <class Use>
  void with_doubles(const Use& use) const {
    const bool right_angle = plan_.memory.parts == 1;
    const double* const second = right_angle ? plane(0) + plan_.memory.cells / 2 : plane(1);
    const auto fill = [&](std::byte* data, i64 point, i64 count, i64 next) {
      plan_.routines.interleave(plane(0) + point, second + point, count, next,
                                reinterpret_cast<double*>(data));
    };
    use(RoundTrip::Source{std::cref(fill), ends()});
  }
  template <class Use>
  void with_residues(const std::byte* prime, const math::exact::Reading& reading, int channel,
                     const Use& use) const {
    const auto fill = [&](std::byte* data, i64 point, i64 count, i64 next) {
      if (point >= extent) {
        std::memset(data, 0, count * point_bytes_of(plan_.recipe.tiling.network.ring));
      } else {
        plan_.residues.enter(prime, reading, channel, plane(0) + point,
                             has_second_plane() ? plane(1) + point : nullptr, count, next, data);
      }
    };
    use(RoundTrip::Source{std::cref(fill), ends()});
  }

 protected:
  const ExactPlan& plan_;
  std::atomic<i64>& tally_;

 private:
  static constexpr i64 margin = recipe::ExactMemory::margin;

  [[nodiscard]] std::span<const i64> ends() const { return std::span(ends_).first(plan_.recipe.job.rank); }
  [[nodiscard]] bool has_second_plane() const { return range.has_rest || plan_.memory.parts == 2; }

  /// Calls `use(numbers, count)` for runs of a plane, which stay in it if it `is_laid_out`.
  template <class Use>
  void read(const Threads& threads, const math::Tile& tile, math::Role role, int index, const Use& use);

  bool is_laid_out_ = false;
  bool is_finite_ = true;
  Room planes_;
  std::array<i64, math::max_axes> ends_{};
  /// The offsets of each part's listed numbers, and then their values.
  Room lists_;
  std::array<i64, 2> counts_{};
};

/// Several threads may ask for its list and its spectra at once.
class Filter : public Input {
 public:
  Filter(const ExactPlan& plan, std::atomic<i64>& tally);

  /// Loads filter `number` of the batch, unless it holds that already. No other thread may be using another
  /// filter.
  void take(const Threads& threads, const math::Tile& tile, i64 number);
  void list_once();
  /// Where each of its rows starts.
  [[nodiscard]] std::span<const i64> rows() const { return {rows_.get<i64>(), row_count_}; }
  /// The rows of one part, side by side and each reversed. In a plane, they would share few sets of the
  /// cache.
  const double* weights(int part);

  /// Each gives a spectrum, in doubles or for one channel of residues. A missing one is made in the workers'
  /// tile.
  const std::byte* fourier_spectrum(const RoundTrip::TileWorkers& workers);
  const std::byte* spectrum(const RoundTrip::TileWorkers& workers, const std::byte* primes,
                            const math::exact::Reading& reading, int channel);

 private:
  struct Spectrum {
    std::mutex mutex;
    i64 filter = -1;
    Room room;
  };

  std::mutex mutex_;
  i64 number_ = -1;
  bool is_listed_ = false;
  bool has_weights_ = false;
  Room weights_;
  Room rows_;
  std::size_t row_count_ = 0;
  /// The spectrum in doubles, then one for each channel, then one for each channel with the filter's low bits
  /// cut.
  std::vector<Spectrum> spectra_;
};

}  // namespace papilio::cpu
