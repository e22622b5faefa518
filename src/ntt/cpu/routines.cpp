// Finds the routines of a ring, and of a size of element.
#include "ntt/cpu/routines.hpp"

namespace papilio::cpu {

const FieldRoutines& field_routines(Isa isa, math::RingId ring) {
  static constexpr FieldRoutines none{};
  const FieldRoutines* found = &none;
  math::with_ring(ring, [&]<class Entry>(Entry /*entry*/) {
    if constexpr (Entry::needs_ifma) {
      if constexpr (PAPILIO_ISA_COUNT > 2)
        found = &routines_in(isa, [] { return ifma_target::ring_routines<math::id_of<Entry>>(); });
    } else if constexpr (Entry::has_cpu_routines) {
      found = &PAPILIO_ROUTINES(isa, ring_routines<math::id_of<Entry>>());
    }
  });
  return *found;
}

const StageRoutines& stage_routines(Isa isa, i64 point_bytes) {
  if (point_bytes == 4) return PAPILIO_ROUTINES(isa, stage_routines<math::u32>());
  if (point_bytes == 8) return PAPILIO_ROUTINES(isa, stage_routines<u64>());
  return PAPILIO_ROUTINES(isa, stage_routines<math::WideWord>());
}

}  // namespace papilio::cpu
