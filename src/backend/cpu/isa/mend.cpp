// The rounds of math/mend.hpp, on packets.
#include "backend/cpu/isa/parts.hpp"

namespace papilio::cpu::PAPILIO_TARGET {
namespace {

using Lane = Native<double>;

math::Survey<double> survey(const double* numbers, i64 count) {
  math::Survey<Lane> lanes = math::survey_of(math::splat<Lane>(0));
  for (i64 x = 0; x < count; x += Lane::size)
    lanes = math::join(lanes, math::survey_of(kernel::load<Lane>(numbers + x)));
  math::Survey<double> all{};
  for (int i = 0; i < Lane::size; ++i) {
    all = math::join(all, {lanes.low.lane(i), lanes.high.lane(i), lanes.nans.lane(i), lanes.largest.lane(i),
                           lanes.sum.lane(i), lanes.magnitude.lane(i), lanes.nonzeros.lane(i)});
  }
  return all;
}

void take(const math::Reading& given, double* numbers, i64 count) {
  const math::Reading reading = given;
  for (i64 x = 0; x < count; x += Lane::size)
    kernel::store(numbers + x, math::take(reading, kernel::load<Lane>(numbers + x)));
}

void mark_missing(double* numbers, const double* other_parts, i64 count) {
  for (i64 x = 0; x < count; x += Lane::size)
    kernel::store(numbers + x,
                  math::unless_missing(kernel::load<Lane>(numbers + x), kernel::load<Lane>(other_parts + x)));
}

void add(const math::Round& given, double* sums, const double* results, i64 count, double factor) {
  const math::Round round = given;
  for (i64 x = 0; x < count; x += Lane::size) {
    const Lane result = kernel::load<Lane>(results + x) * math::splat<Lane>(factor);
    kernel::store(sums + x, math::add_round(round, kernel::load<Lane>(sums + x), result));
  }
}

}  // namespace

MendRoutines mend_routines() { return {survey, take, mark_missing, add}; }

}  // namespace papilio::cpu::PAPILIO_TARGET
