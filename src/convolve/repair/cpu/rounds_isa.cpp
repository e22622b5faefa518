// The arithmetic of convolve/repair/rounds.hpp on rows of numbers. A count must fill whole packets.
#include "convolve/repair/cpu/routines.hpp"
#include "device/cpu/native_isa.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using Lane = Native<double>;

math::InputStats<double> stats(const double* numbers, i64 count) {
  math::InputStats<Lane> lanes = math::stats_of(math::splat<Lane>(0));
  for (i64 x = 0; x < count; x += Lane::size)
    lanes = math::join(lanes, math::stats_of(kernel::load<Lane>(numbers + x)));
  math::InputStats<double> all{};
  for (int i = 0; i < Lane::size; ++i) {
    all = math::join(all, {lanes.low.lane(i), lanes.high.lane(i), lanes.nans.lane(i), lanes.least.lane(i),
                           lanes.largest.lane(i), lanes.nonzeros.lane(i)});
  }
  return all;
}

void take(const math::Reading& given, double* numbers, i64 count) {
  const math::Reading reading = given;
  for (i64 x = 0; x < count; x += Lane::size)
    kernel::store(numbers + x, math::take(reading, kernel::load<Lane>(numbers + x)));
}

void add(const math::Round& given, double* sums, const double* results, i64 count, double factor) {
  const math::Round round = given;
  for (i64 x = 0; x < count; x += Lane::size) {
    const Lane result = kernel::load<Lane>(results + x) * math::splat<Lane>(factor);
    kernel::store(sums + x, math::add_round(round, kernel::load<Lane>(sums + x), result));
  }
}

}  // namespace

RepairRoutines repair_routines() { return {stats, take, add}; }

}  // namespace papilio::cpu::PAPILIO_TARGET
