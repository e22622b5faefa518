// What the checks hand to the probes, and get back. A check runs on the host and knows no target; a probe is
// a kernel, and is compiled for each.
#pragma once

#include "papilio/kernel/half.hpp"
#include "papilio/kernel/shape.hpp"

namespace papilio::kernel_test {

namespace k = papilio::kernel;
using k::Half;
using k::i32;
using k::i64;
using k::u32;
using k::u64;

/// The kernel that does a job.
template <class Job>
struct Probe;

/// SYCL's CPU device compiles kernels as they are first run, and slowly. There, a probe whose code is mostly
/// another's does only part of its work.
#if defined(PAPILIO_TARGET_SYCL)
constexpr bool brief = true;
#else
constexpr bool brief = false;
#endif

// Packets. Each thread has a row of each operand, and a row for each result.

inline constexpr int row_length = 64;

template <class T>
struct alignas(64) Row {
  T cell[row_length];
};

template <class T>
struct PacketResults {
  Row<T> aligned, unaligned, read_only, loaded_part, stored_part, through_shared, through_private;
  Row<T> broadcast, iota, duplicated, gathered, scattered;
  Row<T> negated, sum, difference, product, quotient, root, fused, mul_add, neg_mul_add, absolute, min, max;
  Row<T> bit_and, bit_or, bit_xor, shifted_left, shifted_right;
  Row<T> equal, unequal, less, less_equal, greater, greater_equal, both, either, neither;
  Row<T> transposed[16];
  T first, lane_sum, lane_product, lane_min, lane_max, lane_difference;
  bool any_less, all_less;
  int lanes;
};

/// The results are for two lane counts, the first of them native.
template <class T>
struct PacketJob {
  static constexpr int threads = 32;
  const Row<T>* a;
  const Row<T>* b;
  const Row<T>* c;
  PacketResults<T>* results;
};

// Arithmetic. Every rounding mode with subnormals kept and flushed, then each format flushed alone.

inline constexpr int policy_count = 11;
template <int Policy>
inline constexpr auto rounding_of = k::Rounding(Policy < 8 ? Policy % 4 : Policy - 7);
template <int Policy, int Bytes>
inline constexpr auto subnormals_of = k::Subnormals(Policy < 8 ? Policy / 4 : int{Bytes == 2 << Policy % 8});

enum Calculation { add, subtract, multiply, fma, divide, sqrt, calculation_count };

template <class T>
struct Conversions {
  Half to_half;
  float to_float;
  double to_double, packet_to_double;
  i32 to_i32;
  u32 to_u32;
  i64 to_i64;
  u64 to_u64;
  T from_i32, from_u32, from_i64, from_u64;
};

/// Each thread takes `share` cases. Results are indexed [policy][calculation][case] and [policy][case].
template <class T>
struct ArithmeticJob {
  static constexpr int threads = 32;
  static constexpr int share = 16;
  i64 cases;
  const T* a;
  const T* b;
  const T* c;
  const u64* integers;
  T* scalars;
  T* packets;
  Conversions<T>* conversions;
};

// Atomics. Five pairs of order and scope for each type; between them the types cover all 25.

inline constexpr int pairing_count = 5;
inline constexpr int atomic_threads = 128;
inline constexpr int atomic_rounds = 4;

template <class T>
inline constexpr int type_number = (k::detail::Real<T>     ? 0
                                    : k::detail::Signed<T> ? 2
                                                           : 4) +
                                   (sizeof(T) == 8);
template <class T, int Pairing>
inline constexpr int scope_number = (Pairing + type_number<T>) % 5;
/// How many threads in a row contend for one set of cells.
template <int Scope>
inline constexpr i64 contenders = Scope == 0   ? 1
                                  : Scope == 1 ? 32
                                  : Scope == 2 ? atomic_threads
                                               : 64 * atomic_threads;

template <class T>
struct Cells {
  T added, subtracted, exchanged, swapped, least, greatest, stored, anded, ored, xored, tiny, rounded;
  u32 arrived;
  u64 received;
};

template <class T>
struct Observed {
  T tickets[atomic_rounds];
  T exchanged, loaded;
  u64 message;
};

/// Cells and observations are indexed [pairing][thread]. Contenders use the cells of the first among them.
template <class T>
struct AtomicJob {
  static constexpr int threads = atomic_threads;
  static constexpr i64 total = contenders<4>;
  const T* values;
  Cells<T>* cells;
  Observed<T>* observed;
};

// Integers beyond a word. Each thread has a row of each operand.

template <class T>
struct IntegerResults {
  Row<T> high, lone_high, from_bytes, from_shorts;
  /// The lanes of a, widened; or those of a and b, truncated.
  Row<k::detail::Conditional<sizeof(T) == 4, k::detail::Conditional<k::detail::Signed<T>, i64, u64>,
                             k::detail::Conditional<k::detail::Signed<T>, i32, u32>>>
      converted;
  int lanes;
};

/// The results are for two lane counts, the first of them native.
template <class T>
struct IntegerJob {
  static constexpr int threads = 32;
  const Row<T>* a;
  const Row<T>* b;
  IntegerResults<T>* results;
};

// Fields.

enum class FieldName { babybear, koalabear, goldilocks, word62, few_roots };
template <FieldName Name>
using WordIn = k::detail::Conditional<Name == FieldName::goldilocks || Name == FieldName::word62, u64, u32>;
inline constexpr u64 primes[] = {2013265921, 2130706433, 0xffffffff00000001, 4611686018427322369, 2147483629};
inline constexpr u64 generators[] = {31, 3, 7, 7, 2};
template <FieldName Name>
inline constexpr int max_points = Name == FieldName::few_roots ? 4 : 512;

template <class Word>
struct FieldResults {
  Row<Word> reduced, sum, difference, product, power, inverse;
  int lanes;
};

/// Each thread has a row of each operand, and results for a word and then for a packet. The words of a and b
/// are residues.
template <FieldName Name>
struct FieldJob {
  static constexpr int threads = 32;
  using Word = WordIn<Name>;
  const Row<Word>* any;
  const Row<Word>* a;
  const Row<Word>* b;
  FieldResults<Word>* results;
};

template <class Word>
struct Transformed {
  alignas(64) Word forward[512];
  Word inverse[512];
  int lanes;
};

/// `Lanes` is the size of a group, 1 for `ntt` on words, or 0 for native packets. Each thread, or each group,
/// takes 512 words. Both directions are applied to them.
template <FieldName Name, int Points, int Lanes>
struct TransformJob {
  static constexpr int threads = 32;
  const WordIn<Name>* input;
  Transformed<WordIn<Name>>* results;
};

// Groups.

template <int Count>
struct Bytes {
  unsigned char byte[Count];
};

struct Complex {
  float real = 0;
  float imaginary = 0;

  PAPILIO_DETAIL_ANYWHERE friend Complex operator*(Complex a, Complex b) {
    return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
  }
};

/// x -> scale * x + offset. Composing them does not commute.
struct Affine {
  u32 scale;
  u32 offset;
};
struct Compose {
  PAPILIO_DETAIL_ANYWHERE Affine operator()(Affine first, Affine second) const {
    return {first.scale * second.scale, first.offset * second.scale + second.offset};
  }
};

struct Parcels {
  Bytes<1> of_1;
  Bytes<3> of_3;
  Bytes<8> of_8;
  Bytes<12> of_12;
  Bytes<32> of_32;
};

/// One value for each reduction and scan.
struct Operands {
  i32 integer_sum, integer_min;
  u32 unsigned_max, bit_and, bit_or, bit_xor;
  u64 wide_product;
  float float_sum, float_min;
  double double_max;
  Half half_max;
  bool logical_and, logical_or;
  Complex complex_product;
  Affine composed;
};

struct MemberInput {
  Parcels parcels;
  Operands operands;
  u32 source;
  bool side, vote;
};

struct MemberOutput {
  i64 size, local_index, neighbour;
  u32 lanes;
  bool complete, leader, any, all, none;
  Parcels broadcast, by_index, by_xor, up, down;
  Operands reduced, inclusive, exclusive;
};

enum class Kind {
  sub_group,
  fixed_1,
  fixed_8,
  ballot,
  tangle,
  opportunistic,
  small_work_group,
  large_work_group,
  root
};

/// `amount` is the mask or distance of the shuffles, and picks the member that broadcasts.
template <Kind Which>
struct GroupJob {
  static constexpr int threads = Which == Kind::large_work_group ? 352 : 96;
  static constexpr bool cooperative = Which == Kind::root;
  const MemberInput* inputs;
  MemberOutput* outputs;
  i64* board;
  Bytes<32>* slots;
  int amount;
};

/// A thread's part of a product of matrices. Sums number 2 i + j take a as signed if i is 1, and b if j is.
struct Fragments {
  u32 a[4];
  u32 b[2];
  i32 sums[4][4];
};

struct MatrixJob {
  static constexpr int threads = 64;
  Fragments* fragments;
};

struct Place {
  i64 index[4], count[4], size[4], local_index[4], global_index[4];
  int sub_group, sub_groups, quartet, quartets, sum;
  float squares;
};

/// Entry 3 of each array is the form without an axis.
struct PlaceJob {
  static constexpr k::Extent threads{8, 4, 3};
  Place* places;
};

struct SpaceResults {
  int read[3];
  bool accepted[3][3];
  float shared_sum;
  u64 shared_max;
};

struct SpaceJob {
  static constexpr int threads = 64;
  int* numbers;
  SpaceResults* results;
};

/// Reverses `Size` bytes through shared memory.
template <int Size>
struct SharedJob {
  static constexpr int threads = 64;
  static constexpr int shared_bytes = Size;
  unsigned char* bytes;
};
using LargeSharedJob = SharedJob<50 << 10>;
using ImpossibleSharedJob = SharedJob<1 << 30>;

}  // namespace papilio::kernel_test
