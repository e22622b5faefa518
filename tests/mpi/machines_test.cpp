// Ranks that share memory, and ranks that seem to be on several machines, through MPI's profiling interface.
#include "support/compare.hpp"
#include "support/fft_oracle.hpp"
#include "teams.hpp"

namespace {

bool has_no_windows = false;
int live_windows = 0;

}  // namespace

PAPILIO_API int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info,
                                    MPI_Comm* newcomm) {
  const int size = papilio::test::machine_ranks;
  if (size == 0) return PMPI_Comm_split_type(comm, split_type, key, info, newcomm);
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm machine = MPI_COMM_NULL;
  PMPI_Comm_split_type(comm, split_type, key, info, &machine);
  MPI_Comm_split(machine, size > 0 ? rank / size : rank % -size, key, newcomm);
  return MPI_Comm_free(&machine);
}

PAPILIO_API int MPI_Win_allocate_shared(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                                        void* baseptr, MPI_Win* win) {
  if (has_no_windows) return MPI_ERR_WIN;
  ++live_windows;
  return PMPI_Win_allocate_shared(size, disp_unit, info, comm, baseptr, win);
}

PAPILIO_API int MPI_Win_free(MPI_Win* win) {
  --live_windows;
  return PMPI_Win_free(win);
}

namespace papilio::test {
namespace {

/// An FFT on slabs of 8 rows, in two rounds. It is left transposed, or else runs in place.
mpi::Report check_slabs(Team& team, bool is_transposed) {
  const std::int64_t side = std::int64_t{8} * team.size;
  team.context.chunk_bytes = 4 * side * 16;
  const mpi::Input in{Type::complex128, {side, side}, mpi::share_of({side, side}, team.rank, team.size)};
  const mpi::Box columns{{0, in.box.begin[0]}, {side, 8}};
  Array x = team.random.array(in.type, in.shape);
  const mpi::FftPlan plan(team.context, in, {}, is_transposed ? columns : in.box);
  mpi::Report report;
  const Array y = team.result_of(plan, [&](const View<void>& out) {
    if (!is_transposed) copy(part_of(x, in.box), out);
    report = plan.forward(is_transposed ? part_of(x, in.box) : out, out);
  });
  EXPECT_TRUE(team.rank > 0 || near(y, fft_reference(x, {}, false)));
  return report;
}

/// The bytes and messages that are sent must follow the model in docs/scale.md.
TEST(Machines, SendWhatTheModelSays) {
  on_teams(1, [](Team& team) {
    team.context.device = Device::cpu({.threads = 1});
    const int ranks = team.size;
    const int share = 8 * 8 * ranks * 16;
    for (machine_ranks = 1; machine_ranks <= ranks; ++machine_ranks) {
      if (ranks % machine_ranks != 0) continue;
      const int nodes = ranks / machine_ranks;
      // A message is a quarter of a chunk at most. It takes whole fragments, one for each worker, if they
      // fit.
      const int for_node = ranks < 4 ? machine_ranks * ((4 + ranks - 1) / ranks)
                                     : (machine_ranks + ranks / 4 - 1) / (ranks / 4);
      for (const int exchanges : {1, 2}) {
        const mpi::Report report = check_slabs(team, exchanges == 1);
        EXPECT_EQ(report.bytes_sent, exchanges * share / nodes * (nodes - 1));
        EXPECT_EQ(report.messages_sent, exchanges * 2 * (nodes - 1) * for_node) << machine_ranks;
      }
    }
  });
}

TEST(Machines, WithoutWindowsSendMessages) {
  has_no_windows = true;
  on_teams(1, [](Team& team) {
    machine_ranks = 0;
    EXPECT_EQ(check_slabs(team, false).messages_sent > 0, team.size > 1);
  });
  has_no_windows = false;
}

/// As when an exception passes a plan on one rank only.
TEST(Machines, DoNotWaitForEachOtherToDestroyAPlan) {
  const int before = live_windows;
  on_teams(1, [&](Team& team) {
    machine_ranks = 0;
    team.context.device = Device::cpu({.threads = 1});
    const mpi::Input in{Type::complex128, {96, 96}, mpi::share_of({96, 96}, team.rank, team.size)};
    for (int time = 0; time < 3; ++time) {
      std::optional<mpi::FftPlan> plan(std::in_place, team.context, in);
      if (team.rank == 0) plan.reset();
      check_slabs(team, false);
    }
    EXPECT_EQ(live_windows - before, team.size > 1 ? 2 : 0);
  });
  EXPECT_EQ(live_windows, before);
}

TEST(Machines, KeepAPlanWhoseCommunicatorIsFreed) {
  on_teams(1, [](Team& team) {
    Array x = team.random.array(Type::complex128, {48, 48});
    const mpi::Input in = team.input_of(x);
    mpi::Context context = team.context;
    MPI_Comm_dup(team.context.communicator, &context.communicator);
    const int before = live_windows;
    const mpi::FftPlan plan(context, in);
    MPI_Comm_free(&context.communicator);
    const Array y =
        team.result_of(plan, [&](const View<void>& out) { plan.forward(part_of(x, in.box), out); });
    EXPECT_TRUE(team.rank > 0 || near(y, fft_reference(x, {}, false)));
    EXPECT_EQ(live_windows, before);
  });
}

}  // namespace
}  // namespace papilio::test
