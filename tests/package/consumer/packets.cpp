// Uses the kernel layer with its headers alone.
#include <papilio/kernel/packet.hpp>

int main() {
  namespace k = papilio::kernel;
  const int values[4] = {1, 2, 3, 4};
  int squares[4] = {};
  const auto packet = k::load_unaligned<k::Packet<int, 4>>(values);
  k::store_unaligned(squares, packet * packet);
  return squares[1] == 4 && squares[3] == 16 ? 0 : 1;
}
