// The peak memory of each rank, as the system counts it, and allocations that fail on one rank.
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "faults/allocator.hpp"
#include "support/compare.hpp"
#include "teams.hpp"

namespace papilio::test {
namespace {

using i64 = std::int64_t;

Team world(int threads = 1) {
  Team team{{.device = Device::cpu({.threads = threads})}};
  MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &team.size);
  return team;
}

i64 status_bytes(const std::string& name) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != name) {
  }
  i64 kilobytes = 0;
  status >> kilobytes;
  return 1024 * kilobytes;
}

/// Each rank draws its share of the inputs. `make(inputs)` gives a plan, `run(plan, in, out)` runs it, and
/// `alone()` gives the plan for one process. A function such as `fft` would leave that in the shared cache,
/// which the next peak would count. The distributed plan runs twice, since it keeps its buffers.
template <class Make, class Run, class Alone>
void check_peak(const Team& team, const std::vector<Layout>& layouts, const Make& make, const Run& run,
                const Alone& alone) {
  malloc_trim(0);
  ASSERT_TRUE(std::ofstream("/proc/self/clear_refs") << "5" << std::flush);
  Random random(team.rank);
  std::vector<mpi::Input> inputs;
  std::vector<Array> own;
  std::size_t bytes = 0;
  for (const Layout& layout : layouts) {
    inputs.push_back({layout.type(), layout.shape(), mpi::share_of(layout.shape(), team.rank, team.size)});
    own.push_back(random.array(layout.type(), inputs.back().box.shape, 12));
    bytes += layout.size() * size_of(layout.type());
  }
  const auto plan = make(inputs);
  const Layout& layout = plan.result_layout();
  SCOPED_TRACE(to_string(layouts[0]) + plan.describe());
  Array result(layout.type(), plan.result_box().shape);
  for (int time = 0; time < 2; ++time) run(plan, own, result.view());
  bytes += layout.size() * size_of(layout.type());
  const i64 peak = status_bytes("VmHWM:");
  EXPECT_GT(peak, bytes / team.size);
  EXPECT_LE(peak, 4 * bytes / team.size + (64 << 20));

  std::vector<Array> whole;
  whole.reserve(inputs.size());
  for (std::size_t index = 0; index < inputs.size(); ++index)
    whole.push_back(team.joined(layouts[index], inputs[index].box, own[index]));
  const Array actual = team.joined(layout, plan.result_box(), result);
  if (team.rank > 0) return;
  Array expected(layout.type(), layout.shape());
  run(alone(), whole, expected.view());
  if (is_integer(layout.type())) {
    EXPECT_TRUE(identical(actual, expected));
    return;
  }
  Real error = 0;
  Real norm = 0;
  for (i64 cell = 1; cell < layout.size(); cell += 1 + layout.size() / 5000) {
    error += std::norm(actual.complex_at(cell) - expected.complex_at(cell));
    norm += std::norm(expected.complex_at(cell));
  }
  EXPECT_LE(std::sqrt(error), 1000 * epsilon(layout.type()) * std::sqrt(norm));
}

void check_fft(const Team& team, const Layout& layout, FftOptions options) {
  options.directions = Directions::forward;
  check_peak(
      team, {layout}, [&](const auto& in) { return mpi::FftPlan(team.context, in[0], options); },
      [](const auto& plan, const auto& in, const View<void>& out) { plan.forward(in[0].view(), out); },
      [&] { return FftPlan(Device(), layout, options); });
}

void check_convolution(const Team& team, const Layout& a, const Layout& b, ConvolutionOptions options) {
  check_peak(
      team, {a, b}, [&](const auto& in) { return mpi::ConvolutionPlan(team.context, in[0], in[1], options); },
      [](const auto& plan, const auto& in, const View<void>& out) {
        plan.run(in[0].view(), in[1].view(), out);
      },
      [&] { return ConvolutionPlan(Device(), a, b, options); });
}

/// A length that makes a share large beside the 64 MiB.
i64 times_ranks(i64 length) { return length * world().size * (slow_tests_wanted() ? 4 : 1); }

TEST(Memory, OfTransforms) {
  check_fft(world(2), {Type::complex64, {times_ranks(1024), 2048}}, {});
  // The lengths have a large prime factor, and the chirp of the first is too large to take whole.
  check_fft(world(), {Type::uint8, {slow_tests_wanted() ? 16777213 : 4194301}},
            {.kind = FftKind::real_input});
  check_fft(world(), {Type::float32, {world().size, 1048573}}, {.axes = {1}, .kind = FftKind::real_input});
  const Team team = world();
  const Layout line(Type::uint8, {slow_tests_wanted() ? 1 << 25 : 1 << 22});
  check_peak(
      team, {line}, [&](const auto& in) { return mpi::LdePlan(team.context, in[0], 2); },
      [](const auto& plan, const auto& in, const View<void>& out) { plan.run(in[0].view(), out); },
      [&] { return LdePlan(Device(), line, 2); });
}

TEST(Memory, OfConvolutions) {
  const Layout image(Type::float64, {times_ranks(512), 2048});
  check_convolution(world(), image, {Type::float64, {65, 65}}, {.boundary = Boundary::reflect});
  check_convolution(world(2), image, image, {.mode = Mode::same});
  const Layout bytes(Type::uint8, {times_ranks(1 << 19)});
  check_convolution(world(), bytes, bytes, {.mode = Mode::same});
  check_convolution(world(), {Type::float64, {3}}, {Type::float32, {times_ranks(1 << 19)}},
                    {.boundary = Boundary::wrap});
}

/// No rank has room for all of b, which its few direct sums would each need.
TEST(Memory, OfDirectSumsOverAHugeKernel) {
  if (!slow_tests_wanted()) GTEST_SKIP() << "set PAPILIO_TEST_SLOW=1";
  const i64 taps = times_ranks(1 << 20);
  for (const NanPolicy policy : {NanPolicy::propagate, NanPolicy::interpolate}) {
    check_convolution(world(), {Type::float64, {taps + 9}}, {Type::float64, {taps}},
                      {.mode = Mode::valid, .nan = policy, .method = ConvolutionMethod::direct});
  }
}

TEST(Memory, RunsOutOnOneRank) {
  const Team team = world();
  rlimit old{};
  getrlimit(RLIMIT_AS, &old);
  const rlimit tight{static_cast<rlim_t>(status_bytes("VmSize:") + (100 << 20)), old.rlim_max};
  if (team.rank == 1) setrlimit(RLIMIT_AS, &tight);
  const Extents shape{i64{4096} * team.size, 8192};
  EXPECT_TRUE(fails(ErrorCode::out_of_memory, {"rank 1: cannot allocate"}, [&] {
    mpi::FftPlan(team.context, {Type::complex128, shape, mpi::share_of(shape, team.rank, team.size)});
  }));
  setrlimit(RLIMIT_AS, &old);
}

/// Fails the allocations of rank 1 in turn, until `work` needs no more. All ranks must end alike.
void check_failures(const Team& team, const std::function<void()>& work) {
  int failures = 0;
  for (i64 count = 0, refused = 1; refused > 0; count += slow_tests_wanted() ? 1 : 1 + count / 20) {
    std::string message;
    try {
      if (team.rank == 1) start_shortage({.granted = count});
      work();
    } catch (const Error& error) {
      message = error.what();
      ++failures;
    }
    refused = end_shortage();
    MPI_Bcast(&refused, 1, MPI_INT64_T, 1, MPI_COMM_WORLD);
    const std::size_t own = std::hash<std::string>()(message);
    std::size_t first = own;
    MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, MPI_COMM_WORLD);
    EXPECT_EQ(own, first) << "allocation " << count << ": " << message;
  }
  EXPECT_GT(failures, 20);
}

TEST(Memory, AnyAllocationMayFailOnOneRank) {
  Team team = world();
  team.context.chunk_bytes = 1024;
  Array x = team.random.array(Type::int64, {256}, 12);
  Array y(Type::complex128, x.shape());
  Array words(Type::uint64, x.shape());
  const mpi::Input in{x.type(), x.shape(), mpi::share_of(x.shape(), team.rank, team.size)};
  const View<void> own = part_of(x, in.box);
  check_failures(team, [&] { mpi::FftPlan(team.context, in).forward(own, part_of(y, in.box)); });
  const NttOptions options;
  check_failures(team, [&] { mpi::NttPlan(team.context, in, options).inverse(own, part_of(words, in.box)); });
  for (const ConvolutionMethod method : {ConvolutionMethod::direct, ConvolutionMethod::transform}) {
    const ConvolutionOptions same{.mode = Mode::same, .method = method};
    Array c(x.type(), x.shape());
    const View<void> out = part_of(c, in.box);
    check_failures(team, [&] { mpi::ConvolutionPlan(team.context, in, in, same).run(own, own, out); });
    Array expected = fetched(convolve<void>(x.view(), x.view(), same));
    EXPECT_TRUE(identical(fetched(out), fetched(part_of(expected, in.box))));
  }
}

}  // namespace
}  // namespace papilio::test
