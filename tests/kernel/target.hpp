// What a target gives the checks. Each test program links one file of targets/.
#pragma once

#include <cstddef>
#include <string>

#include "jobs.hpp"

// The SYCL target is a shared library, made by another compiler.
#pragma GCC visibility push(default)
namespace papilio::kernel_test {

/// Why the target cannot run here, or nothing.
std::string missing_target();
bool is_gpu();

/// Device memory, aligned to 64 bytes.
void* allocate(std::size_t bytes);
void release(void* memory);
void copy(void* to, const void* from, std::size_t bytes);

/// Runs the job's probe to its end.
template <class Job>
void run(const Job& job, k::Extent groups);
i64 max_root_groups();

}  // namespace papilio::kernel_test
#pragma GCC visibility pop

// Instantiates `run`, in a target's file.
#define PAPILIO_RUN(...) template void run(const __VA_ARGS__&, k::Extent);
// clang-tidy takes minutes over them all, and the other types would show it the same lines again.
#if defined(__clang_analyzer__)
#define PAPILIO_RUN_LANE_JOBS       \
  PAPILIO_RUN(PacketJob<float>)     \
  PAPILIO_RUN(ArithmeticJob<float>) \
  PAPILIO_RUN(AtomicJob<i32>)       \
  PAPILIO_RUN(IntegerJob<i32>)      \
  PAPILIO_RUN(FieldJob<FieldName::babybear>) PAPILIO_RUN(TransformJob<FieldName::babybear, 2, 0>)
#else
#define PAPILIO_RUN_FLOATING(T) PAPILIO_RUN(PacketJob<T>) PAPILIO_RUN(ArithmeticJob<T>)
#define PAPILIO_RUN_INTEGER(T) PAPILIO_RUN(PacketJob<T>) PAPILIO_RUN(IntegerJob<T>) PAPILIO_RUN(AtomicJob<T>)
#define PAPILIO_RUN_FIELD(Name, Points)                 \
  PAPILIO_RUN(FieldJob<FieldName::Name>)                \
  PAPILIO_RUN(TransformJob<FieldName::Name, Points, 1>) \
  PAPILIO_RUN(TransformJob<FieldName::Name, (Points > 4 ? Points : 1), 0>)
#define PAPILIO_RUN_LANE_JOBS    \
  PAPILIO_RUN_FLOATING(Half)     \
  PAPILIO_RUN_FLOATING(float)    \
  PAPILIO_RUN_FLOATING(double)   \
  PAPILIO_RUN(AtomicJob<float>)  \
  PAPILIO_RUN(AtomicJob<double>) \
  PAPILIO_RUN_INTEGER(i32)       \
  PAPILIO_RUN_INTEGER(u32)       \
  PAPILIO_RUN_INTEGER(i64)       \
  PAPILIO_RUN_INTEGER(u64)       \
  PAPILIO_RUN_FIELDS
#define PAPILIO_RUN_FIELDS                              \
  PAPILIO_RUN_FIELD(babybear, 16)                       \
  PAPILIO_RUN_FIELD(koalabear, 2)                       \
  PAPILIO_RUN_FIELD(goldilocks, 16)                     \
  PAPILIO_RUN_FIELD(word62, 8)                          \
  PAPILIO_RUN(FieldJob<FieldName::few_roots>)           \
  PAPILIO_RUN(TransformJob<FieldName::few_roots, 4, 1>) \
  PAPILIO_RUN(TransformJob<FieldName::goldilocks, 4, 1>)
#endif
