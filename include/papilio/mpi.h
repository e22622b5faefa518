// The C interface to plans over an MPI communicator. Each name means what its namesake in mpi.hpp does, and
// the rules of papilio.h hold. Making, running and destroying a plan are collective. All ranks get the same
// status, and the same papilio_error_message().
#ifndef PAPILIO_MPI_H
#define PAPILIO_MPI_H

#include <mpi.h>

#include "papilio/papilio.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The cells from `begin` on each axis, `shape` of them. With a rank of 0 it is empty.
typedef struct papilio_mpi_box {
  int32_t rank;
  const int64_t* begin;
  const int64_t* shape;
} papilio_mpi_box;

typedef struct papilio_mpi_input {
  /// Of the global array. Its strides are ignored.
  papilio_layout layout;
  /// The part that this rank holds.
  papilio_mpi_box box;
} papilio_mpi_input;

/// Fills `begin` and `shape`, one number for each axis, with one of `ranks` boxes that tile the array.
PAPILIO_API papilio_status papilio_mpi_share_of(const papilio_layout* layout, int rank, int ranks,
                                                int64_t* begin, int64_t* shape);

typedef struct papilio_mpi_options {
  size_t size;
  /// Where this rank computes. By default, the CPU.
  const papilio_device* device;
  /// The part of the result that this rank wants. By default, its share.
  const papilio_mpi_box* out;
  size_t chunk_bytes;
} papilio_mpi_options;

/// The caller sets `size`, and a run fills in the rest.
typedef struct papilio_mpi_report {
  size_t size;
  size_t workspace_bytes;
  papilio_convolution_method method;
  size_t primes;
  uint64_t bytes_sent;
  uint64_t messages_sent;
  size_t saturated;
} papilio_mpi_report;

/// Of any kind.
typedef struct papilio_mpi_plan papilio_mpi_plan;

PAPILIO_API papilio_status papilio_mpi_fft_plan_create(MPI_Comm communicator, const papilio_mpi_input* in,
                                                       const papilio_fft_options* options,
                                                       const papilio_mpi_options* mpi_options,
                                                       papilio_mpi_plan** plan);
PAPILIO_API papilio_status papilio_mpi_ntt_plan_create(MPI_Comm communicator, const papilio_mpi_input* in,
                                                       const papilio_ntt_options* options,
                                                       const papilio_mpi_options* mpi_options,
                                                       papilio_mpi_plan** plan);
PAPILIO_API papilio_status papilio_mpi_lde_plan_create(MPI_Comm communicator, const papilio_mpi_input* in,
                                                       int64_t blowup, const papilio_lde_options* options,
                                                       const papilio_mpi_options* mpi_options,
                                                       papilio_mpi_plan** plan);
PAPILIO_API papilio_status papilio_mpi_convolution_plan_create(MPI_Comm communicator,
                                                               const papilio_mpi_input* a,
                                                               const papilio_mpi_input* b,
                                                               const papilio_convolution_options* options,
                                                               const papilio_mpi_options* mpi_options,
                                                               papilio_mpi_plan** plan);
PAPILIO_API void papilio_mpi_plan_destroy(papilio_mpi_plan* plan);

PAPILIO_API const papilio_layout* papilio_mpi_plan_result_layout(const papilio_mpi_plan* plan);
PAPILIO_API const papilio_mpi_box* papilio_mpi_plan_result_box(const papilio_mpi_plan* plan);
PAPILIO_API size_t papilio_mpi_plan_workspace_bytes(const papilio_mpi_plan* plan);
PAPILIO_API const char* papilio_mpi_plan_describe(const papilio_mpi_plan* plan);

/// The view of an empty box, and `report`, may be NULL. The first runs an FFT, an NTT or an LDE, and the
/// second an FFT or an NTT.
PAPILIO_API papilio_status papilio_mpi_plan_forward(const papilio_mpi_plan* plan, const papilio_view* in,
                                                    const papilio_view* out,
                                                    const papilio_run_options* options,
                                                    papilio_mpi_report* report);
PAPILIO_API papilio_status papilio_mpi_plan_inverse(const papilio_mpi_plan* plan, const papilio_view* in,
                                                    const papilio_view* out,
                                                    const papilio_run_options* options,
                                                    papilio_mpi_report* report);
PAPILIO_API papilio_status papilio_mpi_plan_convolve(const papilio_mpi_plan* plan, const papilio_view* a,
                                                     const papilio_view* b, const papilio_view* out,
                                                     const papilio_run_options* options,
                                                     papilio_mpi_report* report);

#ifdef __cplusplus
}
#endif

#endif  // PAPILIO_MPI_H
