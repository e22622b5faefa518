// MPI ranks against FFTW-MPI and a one-process FFTW pipeline; and with --sweep, strong scaling.
// Each rank has one thread, and a time is the slowest rank's.
#include <fftw3-mpi.h>
#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <thread>

#include "common.hpp"
#include "fftw_peer.hpp"
#include "papilio/mpi.hpp"

namespace papilio::bench {
namespace {

using i64 = std::int64_t;

/// The first ranks of the world.
struct Team {
  explicit Team(int count) : size(count) {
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
  [[nodiscard]] mpi::Input input(Type type, const Extents& shape) const {
    return {type, shape, mpi::share_of(shape, rank, size)};
  }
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

  int size;
  int rank = 0;
  mpi::Context context{.device = Device::cpu({.threads = 1})};
};

/// The boxes here are slabs of the first axis, so a rank's cells are a run of the whole array's.
i64 first_byte(const Layout& layout, const mpi::Box& box) {
  return box.begin[0] * layout.strides()[0] * static_cast<i64>(size_of(layout.type()));
}

/// Integers of 12 bits, or floats in [-1, 1), that depend only on their place in the global array.
Buffer<void> sample(const mpi::Input& input, const mpi::Box& box) {
  Buffer<void> cells(Device(), input.type, box.shape);
  const i64 first = first_byte({input.type, input.shape}, box) / 8;
  const i64 words = cells.layout().size() * static_cast<i64>(size_of(input.type)) / 8;
  for (i64 index = 0; index < words; ++index) {
    const std::uint64_t word = random_word(first + index);
    if (input.type < Type::float16) static_cast<std::uint64_t*>(cells.data())[index] = word >> 52;
    if (input.type > Type::float16)
      static_cast<double*>(cells.data())[index] = static_cast<double>(word >> 11) * 0x1p-52 - 1;
  }
  return cells;
}

Buffer<void> all_of(const mpi::Input& input) { return sample(input, mpi::share_of(input.shape, 0, 1)); }

struct Case {
  std::string name;
  std::vector<std::pair<Type, Extents>> inputs;
  enum Kind { fft, ntt, convolution } kind;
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
  for (const auto& [type, shape] : problem.inputs) in.push_back(all_of({type, shape, {}}));
  const Buffer<void> result = problem.kind == Case::fft   ? papilio::fft<void>(in[0])
                              : problem.kind == Case::ntt ? papilio::ntt<void>(in[0])
                                                          : convolve<void>(in[0], in[1]);
  return digest(result, 0)[0];
}

/// Making one runs it, and throws if the result is not the one-process plan's.
class Ready {
 public:
  Ready(const Team& team, const Case& problem, double truth) : team_(team), truth_(truth) {
    std::vector<mpi::Input> inputs;
    for (const auto& [type, shape] : problem.inputs) {
      inputs.push_back(team.input(type, shape));
      in.push_back(sample(inputs.back(), inputs.back().box));
    }
    const auto take = [&](const auto& made, const auto& call) {
      plan.emplace(made);
      out.emplace(Device(), made.result_layout().type(), made.result_box().shape);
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
    check(problem.name, run);
  }

  void check(const std::string& who, const Work& work) {
    std::memset(out->data(), 0xff, out->layout().size() * size_of(out->layout().type()));
    work();
    std::array<double, 2> sums = digest(*out, first_byte(plan->result_layout(), plan->result_box()) / 8);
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
  const Team& team_;
  double truth_;
};

double shared_truth(const Case& problem) {
  double truth = 0;
  if (const Team first(1); first.has_me()) truth = true_digest(problem);
  MPI_Bcast(&truth, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return truth;
}

/// Out of place, with natural order out. With equal slabs it needs no more room than they have.
Work fftw_mpi(const Team& team, const Case& problem, Ready& ours) {
  const Extents& shape = problem.inputs[0].second;
  const std::vector<std::ptrdiff_t> lengths(shape.begin(), shape.end());
  const auto in = std::make_shared<Buffer<void>>(Device(), Type::complex128, ours.in[0].shape());
  const char* const wisdom = PAPILIO_WISDOM_DIR "/fftw-mpi.wisdom";
  if (team.rank == 0) fftw_import_wisdom_from_filename(wisdom);
  fftw_mpi_broadcast_wisdom(team.context.communicator);
  const std::shared_ptr<fftw_plan_s> plan(
      fftw_mpi_plan_dft(static_cast<int>(lengths.size()), lengths.data(),
                        static_cast<fftw_complex*>(in->data()), static_cast<fftw_complex*>(ours.out->data()),
                        team.context.communicator, FFTW_FORWARD, FFTW_MEASURE),
      fftw_destroy_plan);
  fftw_mpi_gather_wisdom(team.context.communicator);
  if (team.rank == 0) fftw_export_wisdom_to_filename(wisdom);
  copy(ours.in[0], *in);
  const Work work = [in, plan] { fftw_execute(plan.get()); };
  ours.check("FFTW-MPI", work);
  return work;
}

void add_comparison(const Options& options, Table& table, const Case& problem, int ranks) {
  const std::string name = fmt::format("{}, {} rank{}", problem.name, ranks, ranks == 1 ? "" : "s");
  if (!options.wants(name)) return;
  const double truth = shared_truth(problem);
  const Team team(ranks);
  if (!team.has_me()) return;
  Ready ours(team, problem, truth);
  if (options.describe) fmt::print("{}", ours.plan->describe());
  std::optional<ConvolutionData> data;
  Peer peer{"", [] {}};
  if (problem.kind == Case::fft) {
    peer = {"FFTW-MPI", fftw_mpi(team, problem, ours)};
  } else if (team.rank == 0) {
    const i64 side = problem.inputs[0].second[0];
    peer = fastest(fftw_convolutions(data.emplace(squares(Type::float64, side, side), Device())), wall_clock);
    data->check(peer.name, peer.run);
  }
  const std::vector<Timing> times = by_turns({ours.run, peer.run}, team.clock(), 3, 15);
  table.add({.name = name, .seconds = times[0].best, .peer = peer.name, .peer_seconds = times[1].best});
}

void add_scaling(const Options& options, Table& table, const Case& problem, int most_ranks) {
  if (!options.wants(problem.name)) return;
  const double truth = shared_truth(problem);
  double alone = 0;
  for (int ranks = 1; ranks <= most_ranks; ranks *= 2) {
    const Team team(ranks);
    if (!team.has_me()) continue;
    const Ready ours(team, problem, truth);
    if (options.describe) fmt::print("{}", ours.plan->describe());
    const double seconds = by_turns({ours.run}, team.clock(), 0.5, 10)[0].best;
    if (ranks == 1) alone = seconds;
    table.add({.name = fmt::format("{}, {} rank{}", problem.name, ranks, ranks == 1 ? "" : "s"),
               .seconds = seconds,
               .note = fmt::format("{:.2f}x; a rank sends {:.1f} MiB in {} messages, and keeps {:.0f} MiB",
                                   alone / seconds, team.greatest(ours.report.bytes_sent) / 0x1p20,
                                   team.greatest(ours.report.messages_sent),
                                   team.greatest(ours.report.workspace_bytes) / 0x1p20)});
  }
}

void run(const Options& options, Table& table) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const auto images = [](const char* name, Type type, i64 a, i64 b) {
    return Case{name, {{type, {a, a}}, {type, {b, b}}}, Case::convolution};
  };
  const Case square{"FFT complex128 4096^2", {{Type::complex128, {4096, 4096}}}, Case::fft};
  const Case cube{"FFT complex128 256^3", {{Type::complex128, {256, 256, 256}}}, Case::fft};
  if (options.sweep) {
    for (const Case& problem :
         {square, cube, Case{"FFT complex128 2^24", {{Type::complex128, {1 << 24}}}, Case::fft},
          Case{"NTT Goldilocks 2^24 NN", {{Type::uint64, {1 << 24}}}, Case::ntt},
          images("f64 4096^2 * 129^2", Type::float64, 4096, 129),
          images("f64 2048^2 * 2048^2", Type::float64, 2048, 2048),
          images("exact int64 1024^2 * 1024^2", Type::int64, 1024, 1024)})
      add_scaling(options, table, problem, ranks);
    return;
  }
  if (ranks < 2) throw std::runtime_error("the main table needs 2 ranks");
  for (const Case& problem : {square, cube}) add_comparison(options, table, problem, 2);
  for (const int count : {1, 2})
    add_comparison(options, table, images("f64 1024^2 * 1024^2", Type::float64, 1024, 1024), count);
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
