// The C example of the manual's page on MPI.
#include <stdio.h>

#include "papilio/mpi.h"

int main(int argument_count, char** arguments) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argument_count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  int64_t length = 1 << 20, begin, count;
  papilio_mpi_input x = {{PAPILIO_UINT64, 1, &length, NULL}, {1, &begin, &count}};
  papilio_mpi_share_of(&x.layout, rank, ranks, &begin, &count);
  papilio_mpi_plan* plan;
  if (papilio_mpi_ntt_plan_create(MPI_COMM_WORLD, &x, NULL, NULL, &plan) != PAPILIO_OK)
    puts(papilio_error_message());

  const int is_right = plan != NULL && papilio_mpi_plan_result_box(plan)->shape[0] == length / ranks;
  papilio_mpi_plan_destroy(plan);
  MPI_Finalize();
  return is_right ? 0 : 1;
}
