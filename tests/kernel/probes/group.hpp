// Applies every collective to each kind of group, and reports a thread's place and address spaces.
#pragma once

#include "jobs.hpp"
#include "papilio/kernel/kernel.hpp"
#include "papilio/kernel/root.hpp"

namespace papilio::kernel_test {

template <Kind Which>
struct Probe<GroupJob<Which>> : GroupJob<Which> {
  static constexpr bool complete =
      !brief || Which == Kind::sub_group || Which == Kind::ballot || Which == Kind::small_work_group;

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    const i64 i = group.global_index();
    const auto lanes = group.sub_group();
    const bool side = this->inputs[i].side;
    if constexpr (Which == Kind::sub_group) {
      exercise(lanes, i);
    } else if constexpr (Which == Kind::fixed_1) {
      exercise(k::fixed_size_group<1>(lanes), i);
    } else if constexpr (Which == Kind::fixed_8) {
      // One part of a sub-group works while the others do not.
      const auto part = k::fixed_size_group<8>(lanes);
      if (part.index() % 3 != 1) exercise(part, i);
    } else if constexpr (Which == Kind::ballot) {
      exercise(k::ballot_group(lanes, side), i);
    } else if constexpr (Which == Kind::tangle) {
      if (side) exercise(k::tangle_group(lanes), i);
    } else if constexpr (Which == Kind::opportunistic) {
      if (side) exercise(k::opportunistic_group(lanes), i);
    } else if constexpr (Which == Kind::root) {
      exercise(k::root_group(group, this->slots), i);
    } else {
      exercise(group, i);
    }
  }

  template <class Move>
  PAPILIO_KERNEL static void deliver(const Parcels& in, Parcels& out, Move move) {
    out.of_3 = move(in.of_3);
    if constexpr (complete) {
      out.of_1 = move(in.of_1);
      out.of_8 = move(in.of_8);
      out.of_12 = move(in.of_12);
      out.of_32 = move(in.of_32);
    }
  }

  template <class Group>
  PAPILIO_KERNEL void exercise(const Group& group, i64 i) const {
    const MemberInput& in = this->inputs[i];
    MemberOutput& out = this->outputs[i];
    const int amount = this->amount;
    out.complete = complete;
    out.size = group.size();
    out.local_index = group.local_index();
    out.leader = group.is_leader();
    out.lanes = k::reduce(group, 1U << i % 32, k::bit_or);
    out.any = k::any(group, in.vote);
    out.all = k::all(group, in.vote);
    out.none = k::none(group, in.vote);

    i64* board = this->board + k::broadcast(group, i) * (group.size() > 32 ? 1 : 32);
    board[group.local_index()] = i;
    k::barrier(group);
    out.neighbour = board[group.size() - 1 - group.local_index()];

    deliver(in.parcels, out.broadcast, [&](auto x) { return k::broadcast(group, x, amount % group.size()); });
    if constexpr (Which != Kind::root) {
      const int source = int(in.source % group.size());
      deliver(in.parcels, out.by_index, [&](auto x) { return k::shuffle(group, x, source); });
      deliver(in.parcels, out.by_xor, [&](auto x) { return k::shuffle_xor(group, x, amount); });
      deliver(in.parcels, out.up, [&](auto x) { return k::shuffle_up(group, x, amount); });
      deliver(in.parcels, out.down, [&](auto x) { return k::shuffle_down(group, x, amount); });
    }

    const auto collect = [&](auto field, auto operation, auto... initial) {
      out.reduced.*field = k::reduce(group, in.operands.*field, operation);
      out.inclusive.*field = k::inclusive_scan(group, in.operands.*field, operation);
      out.exclusive.*field = k::exclusive_scan(group, in.operands.*field, initial..., operation);
    };
    collect(&Operands::integer_sum, k::add);
    collect(&Operands::composed, Compose{}, Affine{3, 5});
    if constexpr (complete) {
      collect(&Operands::integer_min, k::minimum);
      collect(&Operands::unsigned_max, k::maximum);
      collect(&Operands::bit_and, k::bit_and);
      collect(&Operands::bit_or, k::bit_or);
      collect(&Operands::bit_xor, k::bit_xor);
      collect(&Operands::wide_product, k::multiply);
      collect(&Operands::float_sum, k::Arithmetic<k::Rounding::up>::add);
      collect(&Operands::float_min, k::minimum);
      collect(&Operands::double_max, k::maximum);
      collect(&Operands::half_max, k::maximum);
      collect(&Operands::logical_and, k::logical_and);
      collect(&Operands::logical_or, k::logical_or);
      collect(&Operands::complex_product, k::multiply);
    }
  }
};

template <>
struct Probe<PlaceJob> : PlaceJob {
  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    Place& place = places[group.global_index()];
    for (int axis = 0; axis < 4; ++axis) {
      place.index[axis] = axis < 3 ? group.index(axis) : group.index();
      place.count[axis] = axis < 3 ? group.count(axis) : group.count();
      place.size[axis] = axis < 3 ? group.size(axis) : group.size();
      place.local_index[axis] = axis < 3 ? group.local_index(axis) : group.local_index();
      place.global_index[axis] = axis < 3 ? group.global_index(axis) : group.global_index();
    }
    place.sub_group = group.sub_group().index();
    place.sub_groups = group.sub_group().count();
    place.quartet = k::fixed_size_group<4>(group.sub_group()).index();
    place.quartets = k::fixed_size_group<4>(group.sub_group()).count();
    place.sum = k::reduce(group, group.local_index(), k::add);
    const float factor = 1.1F + float(group.global_index());
    place.squares = k::reduce(k::fixed_size_group<2>(group.sub_group()), factor * factor, k::add);
  }
};

template <>
struct Probe<SpaceJob> : SpaceJob {
  struct Shared {
    u64 greatest;
    float sum;
    int numbers[threads];
  };
  static constexpr int shared_bytes = sizeof(Shared);

  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    using enum k::AddressSpace;
    const int i = group.local_index();
    SpaceResults& out = results[i];
    Shared& memory = *group.template shared<Shared>();
    int own[2] = {200 + i, 200 + i};
    memory.numbers[i] = 100 + i;
    const int* pointers[3] = {numbers + i, memory.numbers + i, own + i % 2};

    out.read[0] = *k::address_cast<global>(pointers[0]);
    out.read[1] = *k::address_cast<shared>(pointers[1]);
    out.read[2] = *k::address_cast<thread_private>(pointers[2]);
    for (int from = 0; from < 3; ++from) {
      out.accepted[from][0] = k::checked_address_cast<global>(pointers[from]) == pointers[from];
      out.accepted[from][1] = k::checked_address_cast<shared>(pointers[from]) == pointers[from];
      out.accepted[from][2] = k::checked_address_cast<thread_private>(pointers[from]) == pointers[from];
    }

    if (group.is_leader()) {
      memory.greatest = 0;
      memory.sum = 0;
    }
    k::barrier(group);
    k::atomic_add<k::MemoryOrder::relaxed, k::MemoryScope::work_group>(&memory.sum, float(i));
    k::atomic_max(&memory.greatest, u64(i) << 40);
    k::barrier(group);
    out.shared_sum = memory.sum;
    out.shared_max = memory.greatest;
  }
};

template <>
struct Probe<MatrixJob> : MatrixJob {
  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    Fragments& own = fragments[group.global_index()];
    k::matrix_multiply_add<false, false>(group.sub_group(), own.a, own.b, own.sums[0]);
    k::matrix_multiply_add<false, true>(group.sub_group(), own.a, own.b, own.sums[1]);
    k::matrix_multiply_add<true, false>(group.sub_group(), own.a, own.b, own.sums[2]);
    k::matrix_multiply_add<true, true>(group.sub_group(), own.a, own.b, own.sums[3]);
  }
};

template <int Size>
struct Probe<SharedJob<Size>> : SharedJob<Size> {
  template <class Group>
  PAPILIO_KERNEL void operator()(Group group) const {
    auto* shared = group.template shared<unsigned char>();
    for (int i = group.local_index(); i < Size; i += group.size()) shared[i] = this->bytes[i];
    k::barrier(group);
    for (int i = group.local_index(); i < Size; i += group.size()) this->bytes[i] = shared[Size - 1 - i];
  }
};

}  // namespace papilio::kernel_test
