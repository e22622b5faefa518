// Sums and products of short, dense arrays on a CPU, with no plan: making one takes longer than they do.
#include <cstring>

#include "base/bytes.hpp"
#include "base/float_state.hpp"
#include "base/same_layout.hpp"
#include "device/cpu/processor.hpp"
#include "network/twiddles.hpp"
#include "ntt/cpu/routines.hpp"
#include "ntt/elementwise/cpu/routines.hpp"
#include "ntt/elementwise/plan.hpp"
#include "ntt/field.hpp"
#include "ntt/planner.hpp"
#include "runtime/access.hpp"

namespace papilio::cpu {
namespace {

/// Longer arrays may be worth a second thread.
constexpr i64 max_bytes = 64 << 10;
constexpr i64 max_packet_bytes = 256;

}  // namespace

bool run_short(const Device& device, const detail::FieldData& field, math::CellOperation operation,
               const View<const void>& a, const View<const void>& b, const View<void>& out) {
  using detail::Access;
  if (!Access::is_host(device) || !Access::is_host(a.device()) || !Access::is_host(b.device()) ||
      !Access::is_host(out.device()))
    return false;
  const Processor& processor = *Access::backend(device).processor();
  using math::CellOperation;
  const bool is_dot = operation == CellOperation::dot;
  if (field.is_list || (operation > CellOperation::multiply && !is_dot)) return false;
  detail::FieldData::Packets& packets = (*field.packets)[static_cast<int>(processor.isa)];
  std::call_once(packets.once, [&] {
    const DefaultFloatState float_state;
    const recipe::Prime prime{field.largest()};
    if (prime.modulus == 2) return;
    packets.type = result_layout_of({}, prime.modulus, field.is_wide, std::nullopt).type();
    packets.ring =
        ntt_planner::ring_for({&prime, 1}, element_bytes(packets.type, field.is_wide), processor.machine);
    packets.constants = recipe::field_constants(packets.ring, 1, prime);
  });
  const Layout& layout = a.layout();
  const bool fits_out = is_dot ? layout.type() == Type::uint32 && layout.rank() == 1 &&
                                     out.layout().type() == Type::uint32 && out.layout().rank() == 0
                               : is_like(out.layout(), layout);
  if (packets.constants.empty() || layout.type() != packets.type || !fits_out ||
      !is_like(b.layout(), layout) || !layout.is_dense() ||
      (field.is_wide && (layout.rank() == 0 || layout.shape()[layout.rank() - 1] != 4)))
    return false;
  const i64 element = point_bytes_of(packets.ring);
  const i64 bytes = layout.size() * std::min<i64>(element, sizeof(u64));
  const auto to = reinterpret_cast<std::intptr_t>(out.data());
  const i64 alignment = field.is_wide ? i64{alignof(math::WideWord)} : element;
  const auto is_fit = [&](const void* data) {
    const auto from = reinterpret_cast<std::intptr_t>(data);
    const bool is_apart = to >= from + bytes || from >= to + (is_dot ? element : bytes);
    return from != 0 && (from & (alignment - 1)) == 0 && (is_apart || (from == to && !is_dot));
  };
  if (bytes > max_bytes || !is_fit(a.data()) || !is_fit(b.data()) || to == 0 || (to & (alignment - 1)) != 0)
    return false;

  const ResidueRoutines& residues = residue_routines(processor.isa);
  const Modular& prime = field.primes[0].modular;
  const DenseRuns runs{a.data(), b.data(), out.data(), bytes >> log2_down(element)};
  if (is_dot) {
    *static_cast<math::u32*>(out.data()) = math::u32(residues.dot(prime.word(), runs));
    return true;
  }
  i64 first = 0;
  if (operation != CellOperation::multiply)
    first = element * residues.sum(operation == CellOperation::subtract, element, &prime.modulus(), runs);
  if (first == bytes) return true;

  const DefaultVectorState float_state;
  const FieldRoutines& routines = field_routines(processor.isa, packets.ring);
  const auto* const x = static_cast<const std::byte*>(a.data());
  const auto* const y = static_cast<const std::byte*>(b.data());
  auto* const results = static_cast<std::byte*>(out.data());
  const i64 whole = (bytes - first) & -(routines.lanes * element);
  const void* const constants = packets.constants.data();
  if (whole > 0)
    routines.map(operation, constants,
                 {{x + first, y + first}, {1, 1}, results + first, whole >> log2_down(element)});
  first += whole;
  if (first == bytes) return true;
  alignas(64) std::array<std::array<std::byte, max_packet_bytes>, 2> last{};
  std::memcpy(last[0].data(), x + first, bytes - first);
  std::memcpy(last[1].data(), y + first, bytes - first);
  routines.map(operation, constants,
               {{last[0].data(), last[1].data()}, {1, 1}, last[0].data(), routines.lanes});
  std::memcpy(results + first, last[0].data(), bytes - first);
  return true;
}

}  // namespace papilio::cpu
