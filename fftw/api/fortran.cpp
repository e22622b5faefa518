// The subroutines for Fortran 77. Each takes its arguments by address, gives its result in the first, and
// reverses the axes, since Fortran's arrays are column-major.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "precision.hpp"

#define QUOTED(name) #name
#define SYMBOL(name) QUOTED(name)

// Starts a definition. Compilers add one underscore to a name, or two, so it gets both spellings.
#define SUBROUTINE(name, ...)                                                                           \
  extern "C" [[gnu::visibility("default"), gnu::alias(SYMBOL(FORTRAN_API(name##_)))]] void FORTRAN_API( \
      name##__)(__VA_ARGS__) noexcept;                                                                  \
  extern "C" [[gnu::visibility("default")]] void FORTRAN_API(name##_)(__VA_ARGS__) noexcept

namespace {

/// An integer, or a list of them.
using Int = const int*;

/// A list in the other order, which lasts until the end of the call that takes it.
template <class T>
class Reversed {
 public:
  Reversed(Int rank, const T* values) : values_(values, values + std::max(*rank, 0)) {
    std::reverse(values_.begin(), values_.end());
  }
  operator const T*() const { return values_.data(); }

 private:
  std::vector<T> values_;
};

std::vector<Iodim> dims_of(Int rank, Int n, Int is, Int os) {
  std::vector<Iodim> dims(std::max(*rank, 0));
  for (std::size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = {n[axis], is[axis], os[axis]};
  return dims;
}

}  // namespace

SUBROUTINE(plan_dft_1d, Handle* plan, Int n, Complex* in, Complex* out, Int sign, Int flags) {
  *plan = API(plan_dft_1d)(*n, in, out, *sign, *flags);
}

SUBROUTINE(plan_dft_2d, Handle* plan, Int n0, Int n1, Complex* in, Complex* out, Int sign, Int flags) {
  *plan = API(plan_dft_2d)(*n1, *n0, in, out, *sign, *flags);
}

SUBROUTINE(plan_dft_3d, Handle* plan, Int n0, Int n1, Int n2, Complex* in, Complex* out, Int sign,
           Int flags) {
  *plan = API(plan_dft_3d)(*n2, *n1, *n0, in, out, *sign, *flags);
}

SUBROUTINE(plan_dft, Handle* plan, Int rank, Int n, Complex* in, Complex* out, Int sign, Int flags) {
  *plan = API(plan_dft)(*rank, Reversed(rank, n), in, out, *sign, *flags);
}

SUBROUTINE(plan_many_dft, Handle* plan, Int rank, Int n, Int howmany, Complex* in, Int inembed, Int istride,
           Int idist, Complex* out, Int onembed, Int ostride, Int odist, Int sign, Int flags) {
  *plan = API(plan_many_dft)(*rank, Reversed(rank, n), *howmany, in, Reversed(rank, inembed), *istride,
                             *idist, out, Reversed(rank, onembed), *ostride, *odist, *sign, *flags);
}

SUBROUTINE(plan_dft_r2c_1d, Handle* plan, Int n, Real* in, Complex* out, Int flags) {
  *plan = API(plan_dft_r2c_1d)(*n, in, out, *flags);
}

SUBROUTINE(plan_dft_r2c_2d, Handle* plan, Int n0, Int n1, Real* in, Complex* out, Int flags) {
  *plan = API(plan_dft_r2c_2d)(*n1, *n0, in, out, *flags);
}

SUBROUTINE(plan_dft_r2c_3d, Handle* plan, Int n0, Int n1, Int n2, Real* in, Complex* out, Int flags) {
  *plan = API(plan_dft_r2c_3d)(*n2, *n1, *n0, in, out, *flags);
}

SUBROUTINE(plan_dft_r2c, Handle* plan, Int rank, Int n, Real* in, Complex* out, Int flags) {
  *plan = API(plan_dft_r2c)(*rank, Reversed(rank, n), in, out, *flags);
}

SUBROUTINE(plan_many_dft_r2c, Handle* plan, Int rank, Int n, Int howmany, Real* in, Int inembed, Int istride,
           Int idist, Complex* out, Int onembed, Int ostride, Int odist, Int flags) {
  *plan = API(plan_many_dft_r2c)(*rank, Reversed(rank, n), *howmany, in, Reversed(rank, inembed), *istride,
                                 *idist, out, Reversed(rank, onembed), *ostride, *odist, *flags);
}

SUBROUTINE(plan_dft_c2r_1d, Handle* plan, Int n, Complex* in, Real* out, Int flags) {
  *plan = API(plan_dft_c2r_1d)(*n, in, out, *flags);
}

SUBROUTINE(plan_dft_c2r_2d, Handle* plan, Int n0, Int n1, Complex* in, Real* out, Int flags) {
  *plan = API(plan_dft_c2r_2d)(*n1, *n0, in, out, *flags);
}

SUBROUTINE(plan_dft_c2r_3d, Handle* plan, Int n0, Int n1, Int n2, Complex* in, Real* out, Int flags) {
  *plan = API(plan_dft_c2r_3d)(*n2, *n1, *n0, in, out, *flags);
}

SUBROUTINE(plan_dft_c2r, Handle* plan, Int rank, Int n, Complex* in, Real* out, Int flags) {
  *plan = API(plan_dft_c2r)(*rank, Reversed(rank, n), in, out, *flags);
}

SUBROUTINE(plan_many_dft_c2r, Handle* plan, Int rank, Int n, Int howmany, Complex* in, Int inembed,
           Int istride, Int idist, Real* out, Int onembed, Int ostride, Int odist, Int flags) {
  *plan = API(plan_many_dft_c2r)(*rank, Reversed(rank, n), *howmany, in, Reversed(rank, inembed), *istride,
                                 *idist, out, Reversed(rank, onembed), *ostride, *odist, *flags);
}

SUBROUTINE(plan_r2r_1d, Handle* plan, Int n, Real* in, Real* out, const Kind* kind, Int flags) {
  *plan = API(plan_r2r_1d)(*n, in, out, *kind, *flags);
}

SUBROUTINE(plan_r2r_2d, Handle* plan, Int n0, Int n1, Real* in, Real* out, const Kind* kind0,
           const Kind* kind1, Int flags) {
  *plan = API(plan_r2r_2d)(*n1, *n0, in, out, *kind1, *kind0, *flags);
}

SUBROUTINE(plan_r2r_3d, Handle* plan, Int n0, Int n1, Int n2, Real* in, Real* out, const Kind* kind0,
           const Kind* kind1, const Kind* kind2, Int flags) {
  *plan = API(plan_r2r_3d)(*n2, *n1, *n0, in, out, *kind2, *kind1, *kind0, *flags);
}

SUBROUTINE(plan_r2r, Handle* plan, Int rank, Int n, Real* in, Real* out, const Kind* kinds, Int flags) {
  *plan = API(plan_r2r)(*rank, Reversed(rank, n), in, out, Reversed(rank, kinds), *flags);
}

SUBROUTINE(plan_many_r2r, Handle* plan, Int rank, Int n, Int howmany, Real* in, Int inembed, Int istride,
           Int idist, Real* out, Int onembed, Int ostride, Int odist, const Kind* kinds, Int flags) {
  *plan =
      API(plan_many_r2r)(*rank, Reversed(rank, n), *howmany, in, Reversed(rank, inembed), *istride, *idist,
                         out, Reversed(rank, onembed), *ostride, *odist, Reversed(rank, kinds), *flags);
}

// The guru planners keep the order of their axes. FFTW's manual says that they still reverse the r2r kinds.

SUBROUTINE(plan_guru_dft, Handle* plan, Int rank, Int n, Int is, Int os, Int batch_rank, Int batch_n,
           Int batch_is, Int batch_os, Complex* in, Complex* out, Int sign, Int flags) {
  *plan = API(plan_guru_dft)(*rank, dims_of(rank, n, is, os).data(), *batch_rank,
                             dims_of(batch_rank, batch_n, batch_is, batch_os).data(), in, out, *sign, *flags);
}

SUBROUTINE(plan_guru_dft_r2c, Handle* plan, Int rank, Int n, Int is, Int os, Int batch_rank, Int batch_n,
           Int batch_is, Int batch_os, Real* in, Complex* out, Int flags) {
  *plan = API(plan_guru_dft_r2c)(*rank, dims_of(rank, n, is, os).data(), *batch_rank,
                                 dims_of(batch_rank, batch_n, batch_is, batch_os).data(), in, out, *flags);
}

SUBROUTINE(plan_guru_dft_c2r, Handle* plan, Int rank, Int n, Int is, Int os, Int batch_rank, Int batch_n,
           Int batch_is, Int batch_os, Complex* in, Real* out, Int flags) {
  *plan = API(plan_guru_dft_c2r)(*rank, dims_of(rank, n, is, os).data(), *batch_rank,
                                 dims_of(batch_rank, batch_n, batch_is, batch_os).data(), in, out, *flags);
}

SUBROUTINE(plan_guru_r2r, Handle* plan, Int rank, Int n, Int is, Int os, Int batch_rank, Int batch_n,
           Int batch_is, Int batch_os, Real* in, Real* out, const Kind* kinds, Int flags) {
  *plan = API(plan_guru_r2r)(*rank, dims_of(rank, n, is, os).data(), *batch_rank,
                             dims_of(batch_rank, batch_n, batch_is, batch_os).data(), in, out,
                             Reversed(rank, kinds), *flags);
}

SUBROUTINE(plan_guru_split_dft, Handle* plan, Int rank, Int n, Int is, Int os, Int batch_rank, Int batch_n,
           Int batch_is, Int batch_os, Real* ri, Real* ii, Real* ro, Real* io, Int flags) {
  *plan = API(plan_guru_split_dft)(*rank, dims_of(rank, n, is, os).data(), *batch_rank,
                                   dims_of(batch_rank, batch_n, batch_is, batch_os).data(), ri, ii, ro, io,
                                   *flags);
}

SUBROUTINE(plan_guru_split_dft_r2c, Handle* plan, Int rank, Int n, Int is, Int os, Int batch_rank,
           Int batch_n, Int batch_is, Int batch_os, Real* in, Real* ro, Real* io, Int flags) {
  *plan = API(plan_guru_split_dft_r2c)(*rank, dims_of(rank, n, is, os).data(), *batch_rank,
                                       dims_of(batch_rank, batch_n, batch_is, batch_os).data(), in, ro, io,
                                       *flags);
}

SUBROUTINE(plan_guru_split_dft_c2r, Handle* plan, Int rank, Int n, Int is, Int os, Int batch_rank,
           Int batch_n, Int batch_is, Int batch_os, Real* ri, Real* ii, Real* out, Int flags) {
  *plan = API(plan_guru_split_dft_c2r)(*rank, dims_of(rank, n, is, os).data(), *batch_rank,
                                       dims_of(batch_rank, batch_n, batch_is, batch_os).data(), ri, ii, out,
                                       *flags);
}

SUBROUTINE(execute, const Handle* plan) { API(execute)(*plan); }

SUBROUTINE(execute_dft, const Handle* plan, Complex* in, Complex* out) { API(execute_dft)(*plan, in, out); }

SUBROUTINE(execute_dft_r2c, const Handle* plan, Real* in, Complex* out) {
  API(execute_dft_r2c)(*plan, in, out);
}

SUBROUTINE(execute_dft_c2r, const Handle* plan, Complex* in, Real* out) {
  API(execute_dft_c2r)(*plan, in, out);
}

SUBROUTINE(execute_r2r, const Handle* plan, Real* in, Real* out) { API(execute_r2r)(*plan, in, out); }

SUBROUTINE(execute_split_dft, const Handle* plan, Real* ri, Real* ii, Real* ro, Real* io) {
  API(execute_split_dft)(*plan, ri, ii, ro, io);
}

SUBROUTINE(execute_split_dft_r2c, const Handle* plan, Real* in, Real* ro, Real* io) {
  API(execute_split_dft_r2c)(*plan, in, ro, io);
}

SUBROUTINE(execute_split_dft_c2r, const Handle* plan, Real* ri, Real* ii, Real* out) {
  API(execute_split_dft_c2r)(*plan, ri, ii, out);
}

SUBROUTINE(copy_plan, Handle* copy, const Handle* plan) { *copy = API(copy_plan)(*plan); }

SUBROUTINE(destroy_plan, const Handle* plan) { API(destroy_plan)(*plan); }

SUBROUTINE(print_plan, const Handle* plan) {
  API(print_plan)(*plan);
  std::fflush(stdout);
}

SUBROUTINE(flops, const Handle* plan, double* additions, double* multiplications, double* fused) {
  API(flops)(*plan, additions, multiplications, fused);
}

SUBROUTINE(cost, double* cost, const Handle* plan) { *cost = API(cost)(*plan); }

SUBROUTINE(estimate_cost, double* cost, const Handle* plan) { *cost = API(estimate_cost)(*plan); }

SUBROUTINE(set_timelimit, const double* seconds) { API(set_timelimit)(*seconds); }

SUBROUTINE(init_threads, int* is_done) { *is_done = API(init_threads)(); }

SUBROUTINE(plan_with_nthreads, Int threads) { API(plan_with_nthreads)(*threads); }

SUBROUTINE(planner_nthreads, int* threads) { *threads = API(planner_nthreads)(); }

SUBROUTINE(cleanup, ) { API(cleanup)(); }

SUBROUTINE(cleanup_threads, ) { API(cleanup_threads)(); }

SUBROUTINE(forget_wisdom, ) { API(forget_wisdom)(); }

SUBROUTINE(import_system_wisdom, int* is_done) { *is_done = API(import_system_wisdom)(); }

SUBROUTINE(import_wisdom, int* is_done, void (*read_char)(int* letter, void* data), void* data) {
  auto next = [&] {
    int letter = EOF;
    read_char(&letter, data);
    return letter;
  };
  *is_done =
      API(import_wisdom)([](void* reader) { return (*static_cast<decltype(&next)>(reader))(); }, &next);
}

SUBROUTINE(export_wisdom, void (*write_char)(char* letter, void* data), void* data) {
  auto put = [&](char letter) { write_char(&letter, data); };
  API(export_wisdom)([](char letter, void* writer) { (*static_cast<decltype(&put)>(writer))(letter); }, &put);
}
