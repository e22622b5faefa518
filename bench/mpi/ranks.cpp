// Strong scaling, beside FFTW-MPI: on two ranks and all, or with --sweep on each power of two. Each rank has
// one thread, and a time is the slowest rank's. With a GPU, two ranks also run on data that lies there.
#include <fftw3-mpi.h>
#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <thread>

#include "common.hpp"
#include "fftw_ranks.hpp"
#include "papilio/mpi.hpp"

namespace papilio::bench {
namespace {

using i64 = std::int64_t;

struct Ranks {
  int size = 1;
  int rank = 0;
  mpi::Context context;

  [[nodiscard]] mpi::Input input(Type type, const Extents& shape) const {
    return {type, shape, mpi::share_of(shape, rank, size)};
  }
};

/// The first ranks of the world.
struct Team : Ranks {
  explicit Team(int count, const Device& device = {}) : Ranks{.size = count, .context = {.device = device}} {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, has_me() ? 0 : MPI_UNDEFINED, 0, &context.communicator);
  }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  /// The other ranks sleep, so that they take no core and no bandwidth.
  ~Team() {
    if (has_me()) MPI_Comm_free(&context.communicator);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE))
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }

  [[nodiscard]] bool has_me() const { return rank < size; }
  [[nodiscard]] double greatest(double value) const {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, context.communicator);
    return value;
  }
  [[nodiscard]] Clock clock() const {
    return [this](const Work& work, int calls) {
      MPI_Barrier(context.communicator);
      return greatest(wall_clock(work, calls));
    };
  }
};

/// The boxes here are slabs of the first axis, so a rank's cells are a run of the whole array's.
i64 first_byte(const Layout& layout, const mpi::Box& box) {
  return box.begin[0] * layout.strides()[0] * static_cast<i64>(size_of(layout.type()));
}

/// Integers of 12 bits, or floats in [-1, 1), that depend only on their place in the global array.
Buffer<void> sample(const mpi::Input& input, std::size_t seed, const mpi::Box& box) {
  Buffer<void> cells(Device(), input.type, box.shape);
  const i64 first = first_byte({input.type, input.shape}, box) / 8 + (static_cast<i64>(seed) << 40);
  const i64 words = cells.layout().size() * static_cast<i64>(size_of(input.type)) / 8;
  for (i64 index = 0; index < words; ++index) {
    const std::uint64_t word = random_word(first + index);
    if (input.type < Type::float16) static_cast<std::uint64_t*>(cells.data())[index] = word >> 52;
    if (input.type > Type::float16)
      static_cast<double*>(cells.data())[index] = static_cast<double>(word >> 11) * 0x1p-52 - 1;
  }
  return cells;
}

struct Case {
  std::string name;
  std::vector<std::pair<Type, Extents>> inputs;
  enum Kind { fft, ntt, convolution } kind;
  FftwRanks (*peer)(MPI_Comm communicator, const Extents& shape, const Sampler& sample) = nullptr;
};

/// The sum of a part of a result under random weights, and of the squares of its terms.
std::array<double, 2> digest(const View<const void>& part, i64 first_word) {
  const Type type = part.layout().type();
  std::array<double, 2> sums{};
  const i64 words = part.layout().size() * static_cast<i64>(size_of(type)) / 8;
  for (i64 index = 0; index < words; ++index) {
    const double value =
        type > Type::float16
            ? static_cast<const double*>(part.data())[index]
            : static_cast<double>(random_word(static_cast<const std::uint64_t*>(part.data())[index]));
    const double term = value * (static_cast<double>(random_word(~(first_word + index)) >> 11) * 0x1p-52 - 1);
    sums = {sums[0] + term, sums[1] + term * term};
  }
  return sums;
}

/// That of the one-process plan's result, on rank 0.
double true_digest(const Case& problem) {
  std::vector<Buffer<void>> in;
  in.reserve(problem.inputs.size());
  for (const auto& [type, shape] : problem.inputs)
    in.push_back(sample({type, shape, {}}, in.size(), mpi::share_of(shape, 0, 1)));
  const Buffer<void> result = problem.kind == Case::fft   ? papilio::fft<void>(in[0])
                              : problem.kind == Case::ntt ? papilio::ntt<void>(in[0])
                                                          : convolve<void>(in[0], in[1]);
  return digest(result, 0)[0];
}

/// Making one runs it, and throws if the result is not the one-process plan's.
class Ready {
 public:
  Ready(const Ranks& team, const Case& problem, double truth) : team_(team), truth_(truth) {
    std::vector<mpi::Input> inputs;
    for (const auto& [type, shape] : problem.inputs) {
      inputs.push_back(team.input(type, shape));
      const Buffer<void> cells = sample(inputs.back(), in.size(), inputs.back().box);
      copy(cells, in.emplace_back(team.context.device, type, cells.shape()));
    }
    const auto take = [&](const auto& made, const auto& call) {
      plan.emplace(made);
      out.emplace(team.context.device, made.result_layout().type(), made.result_box().shape);
      run = [this, made, call] { report = call(made, in, *out); };
    };
    const auto forward = [](const auto& made, const auto& x, auto& y) { return made.forward(x[0], y); };
    if (problem.kind == Case::fft)
      take(mpi::FftPlan(team.context, inputs[0], {.directions = Directions::forward}), forward);
    if (problem.kind == Case::ntt)
      take(mpi::NttPlan(team.context, inputs[0], {.directions = Directions::forward}), forward);
    if (problem.kind == Case::convolution) {
      take(mpi::ConvolutionPlan(team.context, inputs[0], inputs[1]),
           [](const auto& made, const auto& x, auto& y) { return made.run(x[0], x[1], y); });
    }
    check(problem.name, run, plan->result_box(), *out);
  }

  void check(const std::string& who, const Work& work, const mpi::Box& box,
             const View<const void>& result) const {
    work();
    Buffer<void> dense(Device(), result.layout().type(), box.shape);
    copy(result, dense);
    std::array<double, 2> sums = digest(dense, first_byte(plan->result_layout(), box) / 8);
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), 2, MPI_DOUBLE, MPI_SUM, team_.context.communicator);
    if (!(std::abs(sums[0] - truth_) <= 1e-10 * std::sqrt(sums[1])))
      throw std::runtime_error(who + " is wrong");
  }

  std::vector<Buffer<void>> in;
  std::optional<Buffer<void>> out;
  std::optional<mpi::Plan> plan;
  Work run;
  mpi::Report report;

 private:
  const Ranks& team_;
  double truth_;
};

double shared_truth(const Case& problem) {
  double truth = 0;
  if (const Team first(1); first.has_me()) truth = true_digest(problem);
  MPI_Bcast(&truth, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return truth;
}

/// Takes turns with one rank, while the others wait, and with FFTW-MPI.
void add_row(const Options& options, Table& table, const Case& problem, const Team& team,
             const std::string& name, double truth) {
  const Ready ours(team, problem, truth);
  if (options.describe) fmt::print("{}", ours.plan->describe());
  const Ranks first{.context = {MPI_COMM_SELF, team.context.device}};
  std::optional<Ready> alone;
  if (team.rank == 0) alone.emplace(first, problem, truth);
  std::vector<Work> contenders{ours.run, alone ? alone->run : [] {}};
  const bool has_peer = problem.peer != nullptr && team.context.device.is_cpu();
  if (has_peer) {
    const FftwRanks peer = problem.peer(
        team.context.communicator, problem.inputs[0].second, [&](std::size_t input, const mpi::Box& box) {
          return sample({problem.inputs[input].first, problem.inputs[input].second, {}}, input, box);
        });
    ours.check("FFTW-MPI", peer.run, peer.box, peer.result);
    contenders.push_back(peer.run);
  }
  const std::vector<Timing> times = by_turns(contenders, team.clock(), 2, 15);
  table.add(
      {.name = name,
       .seconds = times[0].best,
       .peer = has_peer ? "FFTW-MPI" : "",
       .peer_seconds = has_peer ? times[2].best : 0,
       .note = fmt::format(
           "{:.2f} over one rank; a rank sends {:.1f} MiB in {} messages, and keeps {:.0f} MiB",
           times[1].best / times[0].best, team.greatest(ours.report.bytes_sent) / 0x1p20,
           team.greatest(ours.report.messages_sent), team.greatest(ours.report.workspace_bytes) / 0x1p20)});
}

void add_case(const Options& options, Table& table, const Case& problem, int most_ranks) {
  std::optional<double> truth;
  const auto add = [&](int ranks, const Device& device) {
    const std::string name = fmt::format("{}, {} ranks on {}", problem.name, ranks, device.name());
    if (!options.wants(name)) return;
    if (!truth) truth = shared_truth(problem);
    if (const Team team(ranks, device); team.has_me()) add_row(options, table, problem, team, name, *truth);
  };
  for (int ranks = 2; ranks <= most_ranks; ++ranks) {
    if (ranks == 2 || ranks == most_ranks || (options.sweep && std::has_single_bit<unsigned>(ranks)))
      add(ranks, Device::cpu({.threads = 1}));
  }
  static const bool has_gpu = std::ranges::count(devices(), "cuda:0", &DeviceStatus::name) > 0;
  if (has_gpu) add(2, Device::open("cuda"));
}

void run(const Options& options, Table& table) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks < 2) throw std::runtime_error("it needs 2 ranks or more");
  const auto fft = [](const char* name, const Extents& shape) {
    return Case{
        fmt::format("FFT complex128 {}", name), {{Type::complex128, shape}}, Case::fft, fftw_transform};
  };
  const auto images = [](const char* name, Type type, const Extents& a, const Extents& b) {
    return Case{name,
                {{type, a}, {type, b}},
                Case::convolution,
                type == Type::float64 && a == b ? fftw_convolution : nullptr};
  };
  for (const Case& problem :
       {fft("4096^2", {4096, 4096}), fft("3200 x 6000", {3200, 6000}), fft("256^3", {256, 256, 256}),
        fft("2^24", {1 << 24}), Case{"NTT Goldilocks 2^24 NN", {{Type::uint64, {1 << 24}}}, Case::ntt},
        images("f64 2048^2 * 2048^2", Type::float64, {2048, 2048}, {2048, 2048}),
        images("f64 3000 x 2500 * 3000 x 2500", Type::float64, {3000, 2500}, {3000, 2500}),
        images("f64 4096^2 * 129^2", Type::float64, {4096, 4096}, {129, 129}),
        images("exact int64 1024^2 * 1024^2", Type::int64, {1024, 1024}, {1024, 1024})})
    add_case(options, table, problem, ranks);
}

}  // namespace
}  // namespace papilio::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  fftw_mpi_init();
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank > 0 && std::freopen("/dev/null", "w", stdout) == nullptr) MPI_Abort(MPI_COMM_WORLD, 1);
  const int status = papilio::bench::run_program(argc, argv, papilio::bench::run);
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
}
