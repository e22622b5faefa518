// Failures of MPI itself, which are injected through its profiling interface.
#include "support/compare.hpp"
#include "teams.hpp"

namespace {

/// The next call of this function fails, as it does under MPI_ERRORS_RETURN.
std::string_view failing;
MPI_Comm last_duplicate = MPI_COMM_NULL;

bool fails_now(std::string_view function) {
  return failing == function && !std::exchange(failing, {}).empty();
}

}  // namespace

PAPILIO_API int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) {
  if (fails_now("MPI_Comm_dup")) return MPI_ERR_INTERN;
  const int status = PMPI_Comm_dup(comm, newcomm);
  last_duplicate = *newcomm;
  return status;
}

PAPILIO_API int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                              MPI_Comm comm) {
  return fails_now("MPI_Allreduce") ? MPI_ERR_INTERN
                                    : PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

namespace papilio::test {
namespace {

TEST(Errors, OfMpiAreNotLostUnderAHandlerThatReturns) {
  on_teams(1, [](Team& team) {
    MPI_Comm_set_errhandler(team.context.communicator, MPI_ERRORS_RETURN);
    const mpi::Input in{Type::complex128, {24, 24}, mpi::share_of({24, 24}, team.rank, team.size)};
    for (const char* const function : {"MPI_Allreduce", "MPI_Comm_dup"}) {
      failing = function;
      EXPECT_TRUE(fails(ErrorCode::device, {"MPI failed: "}, [&] { mpi::FftPlan(team.context, in); }));
    }
    const mpi::FftPlan plan(team.context, in);
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(last_duplicate, &handler);
    EXPECT_EQ(handler, MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
  });
}

}  // namespace
}  // namespace papilio::test
