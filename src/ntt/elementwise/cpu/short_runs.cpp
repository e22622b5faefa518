// Sums and products of short, dense arrays on a CPU, with no plan: making one takes longer than they do.
#include <cstring>

#include "base/bytes.hpp"
#include "base/float_state.hpp"
#include "base/same_layout.hpp"
#include "device/cpu/processor.hpp"
#include "network/twiddles.hpp"
#include "ntt/cpu/routines.hpp"
#include "ntt/elementwise/plan.hpp"
#include "ntt/field.hpp"
#include "ntt/planner.hpp"

namespace papilio::cpu {
namespace {

/// Longer arrays may be worth a second thread.
constexpr i64 max_bytes = 64 << 10;
constexpr i64 max_packet_bytes = 256;

}  // namespace

bool run_short(const Processor& processor, const detail::FieldData& field, math::CellOperation operation,
               const View<const void>& a, const View<const void>& b, const View<void>& out) {
  if (field.is_list || operation > math::CellOperation::multiply) return false;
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
  const Layout& layout = out.layout();
  if (packets.constants.empty() || layout.type() != packets.type || !is_like(a.layout(), layout) ||
      !is_like(b.layout(), layout) || !layout.is_dense() ||
      (field.is_wide && (layout.rank() == 0 || layout.shape()[layout.rank() - 1] != 4)))
    return false;
  const i64 element = point_bytes_of(packets.ring);
  const i64 bytes = layout.size() * std::min<i64>(element, sizeof(u64));
  const auto to = reinterpret_cast<std::intptr_t>(out.data());
  const i64 alignment = field.is_wide ? i64{alignof(math::WideWord)} : element;
  const auto is_fit = [&](const void* data) {
    const auto from = reinterpret_cast<std::intptr_t>(data);
    return from != 0 && (from & (alignment - 1)) == 0 && (from == to || std::abs(from - to) >= bytes);
  };
  if (bytes > max_bytes || !is_fit(a.data()) || !is_fit(b.data()) || !is_fit(out.data())) return false;

  const DefaultVectorState float_state;
  const FieldRoutines& routines = field_routines(processor.isa, packets.ring);
  const i64 whole = bytes & -(routines.lanes * element);
  const void* const constants = packets.constants.data();
  if (whole > 0)
    routines.map(operation, constants,
                 {{a.data(), b.data()}, {1, 1}, out.data(), whole >> log2_down(element)});
  if (whole == bytes) return true;
  alignas(64) std::array<std::array<std::byte, max_packet_bytes>, 2> last{};
  std::memcpy(last[0].data(), static_cast<const std::byte*>(a.data()) + whole, bytes - whole);
  std::memcpy(last[1].data(), static_cast<const std::byte*>(b.data()) + whole, bytes - whole);
  routines.map(operation, constants,
               {{last[0].data(), last[1].data()}, {1, 1}, last[0].data(), routines.lanes});
  std::memcpy(static_cast<std::byte*>(out.data()) + whole, last[0].data(), bytes - whole);
  return true;
}

}  // namespace papilio::cpu
