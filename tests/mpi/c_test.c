// The C interface for MPI, on any number of ranks from 2.
#include <stdio.h>
#include <string.h>

#include "papilio/mpi.h"

enum { length = 8 };

static int failures = 0;
static int rank = 0;

static void expect(int holds, const char* what) {
  if (holds) return;
  printf("rank %d: %s failed; the latest message is: %s\n", rank, what, papilio_error_message());
  ++failures;
}

/// Runs the plan from each rank's cells of 0 ... 7 to the whole result on every rank, and destroys it.
static void run(papilio_mpi_plan* plan, const papilio_mpi_input* in, int convolves, void* result) {
  static int64_t ramp[length] = {0, 1, 2, 3, 4, 5, 6, 7};
  const papilio_view own = {ramp + in->box.begin[0], {PAPILIO_INT64, 1, in->box.shape, NULL}, NULL};
  papilio_mpi_report report = {.size = sizeof report};
  expect(plan != NULL, "planning");
  if (plan == NULL) return;
  papilio_view out = {result, *papilio_mpi_plan_result_layout(plan), NULL};
  out.layout.shape = papilio_mpi_plan_result_box(plan)->shape;
  const papilio_status wrong = convolves ? papilio_mpi_plan_forward(plan, &own, &out, NULL, NULL)
                                         : papilio_mpi_plan_convolve(plan, &own, &own, &out, NULL, NULL);
  expect(wrong == PAPILIO_ERROR_INVALID_VALUE, "refusing the call of another kind");
  const papilio_status status = convolves ? papilio_mpi_plan_convolve(plan, &own, &own, &out, NULL, &report)
                                          : papilio_mpi_plan_forward(plan, &own, &out, NULL, &report);
  expect(status == PAPILIO_OK, "running");
  // Halos go by messages, and all else through shared memory.
  expect((report.bytes_sent > 0 && report.messages_sent > 0) == convolves, "counting the messages");
  expect(strstr(papilio_mpi_plan_describe(plan), "ranks") != NULL, "describing");
  expect(papilio_mpi_plan_workspace_bytes(plan) > 0, "counting the buffers");
  papilio_mpi_plan_destroy(plan);
}

int main(int count, char** arguments) {
  int ranks = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int64_t whole = length;
  const int64_t zero = 0;
  int64_t begin = 0;
  int64_t shape = 0;
  const papilio_mpi_input in = {{PAPILIO_INT64, 1, &whole, NULL}, {1, &begin, &shape}};
  expect(papilio_mpi_share_of(&in.layout, rank, ranks, &begin, &shape) == PAPILIO_OK, "sharing");
  const papilio_mpi_box box = {1, &zero, &whole};
  const papilio_mpi_options options = {.size = sizeof options, .out = &box};
  papilio_mpi_plan* plan = NULL;
  uint64_t words[length] = {0};
  double spectrum[2 * length] = {0};

  papilio_mpi_ntt_plan_create(MPI_COMM_WORLD, &in, NULL, &options, &plan);
  run(plan, &in, 0, words);
  expect(words[1] == 18445622567621360637U, "the NTT");

  const papilio_uint256 one = {{1, 0, 0, 0}};
  const papilio_lde_options unshifted = {.size = sizeof unshifted, .shift = &one};
  papilio_mpi_lde_plan_create(MPI_COMM_WORLD, &in, 2, &unshifted, &options, &plan);
  run(plan, &in, 0, words);
  expect(words[2] == 1 && words[6] == 3, "the LDE");

  papilio_mpi_fft_plan_create(MPI_COMM_WORLD, &in, NULL, &options, &plan);
  run(plan, &in, 0, spectrum);
  expect(spectrum[0] == 28 && spectrum[length] == -4, "the FFT");

  papilio_mpi_convolution_plan_create(MPI_COMM_WORLD, &in, &in, NULL, &options, &plan);
  run(plan, &in, 1, words);
  expect(words[2] == 1 && words[7] == 56, "the convolution");

  const papilio_status status =
      papilio_mpi_fft_plan_create(MPI_COMM_WORLD, rank == 1 ? NULL : &in, NULL, NULL, &plan);
  expect(status == PAPILIO_ERROR_INVALID_VALUE && plan == NULL &&
             strstr(papilio_error_message(), "rank 1: in is NULL") != NULL,
         "one rank's wrong argument");
  MPI_Finalize();
  return failures > 0;
}
