// Kernels whose machine code should move every packet in one 16-byte access.
#include "papilio/kernel/address.hpp"
#include "papilio/kernel/group.hpp"
#include "papilio/kernel/packet.hpp"

namespace k = papilio::kernel;

template <class T>
struct Relay {
  static constexpr int threads = 64;
  const T* from;
  T* to;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    using P = k::Packet<T, k::native_lanes<T>>;
    const int own = group.local_index() * P::size;
    const int other = (group.local_index() ^ 33) * P::size;
    T* shared = group.template shared<T>();
    k::store(shared + own, k::load_read_only<P>(from + own) + k::load<P>(to + own));
    k::barrier(group);
    k::store(to + own, k::load<P>(shared + other));
  }
};

template <class T>
__global__ void relay(Relay<T> kernel) {
  k::run(kernel);
}

template __global__ void relay(Relay<k::Half>);
template __global__ void relay(Relay<float>);
template __global__ void relay(Relay<double>);
template __global__ void relay(Relay<k::i32>);
template __global__ void relay(Relay<k::u64>);

__global__ void cast(const float* from, float* to) {
  // Hides which space each points into.
  asm("mov.u64 %0, %0; mov.u64 %1, %1;" : "+l"(from), "+l"(to));
  const auto four = k::load<k::Packet<float, 4>>(k::address_cast<k::AddressSpace::shared>(from));
  k::store(k::address_cast<k::AddressSpace::global>(to), four);
}
