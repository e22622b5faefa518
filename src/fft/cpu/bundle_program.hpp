// The list of steps and maps that transforms the tile of a bundle, and its Fourier transforms.
#pragma once

#include <deque>
#include <functional>
#include <initializer_list>

#include "fft/cpu/steps.hpp"

namespace papilio::cpu {

/// A slot, and the sign with which it holds a number.
struct Wire {
  math::i32 slot;
  int sign = 1;
};

/// A list of real numbers, in the precision of a ring.
class Reals {
 public:
  explicit Reals(RingId ring) : single_(ring == rings::complex64) {}

  void push_back(long double value) {
    single_ ? floats_.push_back(static_cast<float>(value)) : doubles_.push_back(static_cast<double>(value));
  }
  [[nodiscard]] const void* data() const {
    return single_ ? static_cast<const void*>(floats_.data()) : doubles_.data();
  }
  [[nodiscard]] i64 bytes() const { return 4 * std::ssize(floats_) + 8 * std::ssize(doubles_); }

 private:
  bool single_;
  std::vector<float> floats_;
  std::vector<double> doubles_;
};

/// It is built from the middle outwards: first a transform, and then the maps before and after it.
class BundleProgram {
 public:
  /// The entries of one of BundleRoutines' maps.
  struct Map {
    std::vector<math::i32> places;
    Reals factors;
    i64 count = 0;

    void add(std::initializer_list<math::i32> at, std::initializer_list<recipe::Precise> values = {});
  };
  /// The packets that hold the inputs of a complex transform, and its outputs.
  struct Packets {
    std::vector<math::i32> in;
    std::vector<math::i32> out;
  };
  /// The slots of a real transform's points, and the parts of its terms from 0 to n / 2. A term's imaginary
  /// part follows its real part.
  struct Wires {
    std::vector<math::i32> in;
    std::vector<Wire> out;
  };

  BundleProgram(const FftContext& context, const BundleRoutines& routines);

  /// Each adds the forward transform of the stage's `points()`. The second needs an odd number of them.
  Packets add_complex_transform(const recipe::FftStage& stage);
  Wires add_real_transform(const recipe::FftStage& stage);

  /// Each adds an empty map, which runs before all that has been added so far, or after it.
  Map& prepend(BundleRoutines::Map routine) { return add_map(routine, true); }
  Map& append(BundleRoutines::Map routine) { return add_map(routine, false); }
  /// Gives the first of `count` new packets.
  math::i32 allocate(i64 count);
  /// A slot that always holds zero.
  [[nodiscard]] math::i32 zero();
  [[nodiscard]] bool is_zero(math::i32 slot) const { return slot == zero_; }
  /// Each run begins by setting this slot to zero.
  void clear(math::i32 slot) { cleared_.add({slot}); }

  [[nodiscard]] i64 slots() const { return 2 * i64{packets_}; }
  [[nodiscard]] i64 table_bytes() const;
  void run(std::byte* tile) const;

 private:
  /// A map, or else the steps of a transform at this offset in bytes.
  struct Action {
    BundleRoutines::Map routine;
    const Map* map;
    const Steps* steps;
    i64 offset;
  };

  Map& add_map(BundleRoutines::Map routine, bool before);
  /// The steps of the stage's pass, on new packets. `in` counts slots if they are for real data.
  Packets add_steps(const recipe::FftStage& stage, Steps::Use use);
  void clear_packet(math::i32 packet);
  Packets add_bluestein(const recipe::FftStage& stage, bool real);
  Packets add_rader(const recipe::FftStage& stage);
  Wires add_real_rader(const recipe::FftStage& stage);

  FftContext context_;
  const BundleRoutines& routines_;
  math::i32 packets_ = 0;
  math::i32 zero_ = -1;
  Map cleared_;
  std::deque<Map> maps_;
  std::unique_ptr<Steps> steps_;
  std::vector<Action> actions_;
};

}  // namespace papilio::cpu
