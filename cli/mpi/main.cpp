// The papilio-mpi command. Rank 0 opens the files as papilio does, and tells the others what they hold. Each
// rank then reads and writes its own box of a .npy file; other formats stay on rank 0, in scratch files.
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <thread>
#include <type_traits>

#include "files.hpp"
#include "process.hpp"
#include "steps.hpp"
#include "terminal.hpp"

namespace papilio::cli {
namespace {

int rank_in(MPI_Comm communicator) {
  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  return rank;
}

int size_of_group(MPI_Comm communicator) {
  int size = 0;
  MPI_Comm_size(communicator, &size);
  return size;
}

bool is_first() { return rank_in(MPI_COMM_WORLD) == 0; }
void together(const std::function<void()>& work) { mpi::detail::together(MPI_COMM_WORLD, work); }

template <class Plain>
void broadcast(Plain& value) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  MPI_Bcast(&value, sizeof value, MPI_BYTE, 0, MPI_COMM_WORLD);
}

void broadcast(std::string& text) {
  std::size_t size = text.size();
  broadcast(size);
  together([&] { text.resize(size); });
  MPI_Bcast(text.data(), static_cast<int>(size), MPI_CHAR, 0, MPI_COMM_WORLD);
}

/// Ranks may differ only in where they compute.
void check_same_arguments(std::span<char* const> words) {
  std::string own;
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string_view word = words[index];
    const std::string_view flag = word.substr(0, word.find('='));
    if (flag != "--device" && flag != "--threads") {
      own.append(own.empty() ? "" : " ").append(word);
    } else if (flag == word) {
      ++index;
    }
  }
  std::string first = own;
  broadcast(first);
  together([&] {
    if (own == first) return;
    throw Error(
        ErrorCode::invalid_value,
        fmt::format("the arguments are {:?}, but rank 0 has {:?}; only --device and --threads may differ",
                    own, first));
  });
}

/// The ranks of one machine take its GPUs in turn, and share its cores unless each is bound to some.
Device device_of(Common common, int local_rank, int local_ranks) {
  if (common.device == "cuda" || common.device == "sycl") {
    Device::open(common.device);
    int count = 1;
    try {
      for (; count <= local_rank; ++count) Device::open(fmt::format("{}:{}", common.device, count));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::device) throw;
    }
    common.device += fmt::format(":{}", local_rank % count);
  }
  cpu_set_t allowed{};
  if (common.threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr &&
      ::sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    const auto cores = static_cast<int>(std::thread::hardware_concurrency());
    // Fewer threads than allowed cores mean a CPU quota, which the ranks share too.
    const int own = detail::default_threads();
    common.threads = std::clamp((own < CPU_COUNT(&allowed) ? own : cores) / local_ranks, 1, own);
  }
  int threading = 0;
  MPI_Query_thread(&threading);
  if (threading < MPI_THREAD_FUNNELED) common.threads = 1;
  return open_device(common);
}

/// One command on all ranks.
class Session {
 public:
  /// `read` runs on rank 0, and is given the scratch folder.
  Session(const Common& common, const std::function<Work(const std::string&)>& read) : common_(common) {
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    const int local_rank = rank_in(machine);
    const int local_ranks = size_of_group(machine);
    MPI_Comm_free(&machine);
    together([&] {
      if (is_first()) output_.emplace(common.output);
      context_.device = device_of(common, local_rank, local_ranks);
      if (is_first()) work_ = read(output_->folder());
    });
    stats_.finish("open");
    broadcast(work_.subject);
    std::size_t count = work_.inputs.size();
    broadcast(count);
    for (std::size_t index = 0; index < count; ++index) take_input(index);
    stats_.finish("read");
  }

  [[nodiscard]] const mpi::Context& context() const { return context_; }
  [[nodiscard]] const std::string& subject() const { return work_.subject; }
  [[nodiscard]] const mpi::Input& input(std::size_t index) const { return inputs_.at(index).value(); }
  [[nodiscard]] const View<const void>& view(std::size_t index) const {
    return parts_.at(index).value().view;
  }

  /// `make(box)` gives a plan, and `run(plan, out, options)` its report.
  template <class Make, class Run>
  void finish(const Make& make, const Run& run) {
    auto plan = std::optional(about(subject(), [&] { return make(std::nullopt); }));
    const Layout layout = plan->result_layout();
    Stored stored{"", 0, layout};
    together([&] {
      if (!is_first()) return;
      stored.offset = output_->reserve(layout, work_.writing(layout));
      stored.path = stored.offset > 0 ? std::filesystem::absolute(output_->temporary()) : "";
    });
    broadcast(stored.offset);
    broadcast(stored.path);
    if (stored.offset == 0) {
      plan.reset();
      plan = about(subject(), [&] { return make(is_first() ? whole(layout) : mpi::Box()); });
    }
    std::optional<Buffer<void>> cells;
    View<void> out(nullptr, Layout(layout.type(), plan->result_box().shape));
    together([&] {
      if (stored.offset > 0) out = cells.emplace(Device(), layout.type(), out.shape());
      if (stored.offset == 0 && is_first())
        out = output_->prepare(layout.type(), layout.shape(), work_.writing(layout));
    });
    stats_.finish("plan");

    const mpi::Report report = [&] {
      Progress progress;
      return run(*plan, out, is_first() ? progress.options() : RunOptions());
    }();
    stats_.finish("run");
    together([&] {
      if (stored.offset > 0) write_box(stored, plan->result_box(), out.data(), common_.output);
    });
    std::int64_t saturated = 0;
    MPI_Reduce(&report.saturated, &saturated, 1, MPI_INT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    together([&] {
      if (!is_first()) return;
      output_->note_saturated(saturated, layout);
      output_->commit();
    });
    stats_.finish("write");
    if (common_.stats) print_stats(plan->describe(), report);
  }

 private:
  static mpi::Box whole(const Layout& layout) {
    mpi::Box box{{}, layout.shape()};
    while (box.begin.size() < layout.rank()) box.begin.push_back(0);
    return box;
  }

  void take_input(std::size_t index) {
    const std::string& path = common_.inputs.at(std::min(index, common_.inputs.size() - 1));
    Stored stored{path, 0, Layout(Type::uint8, {})};
    std::error_code unknown;
    if (is_first()) {
      stored.layout = work_.inputs[index].view.layout();
      if (std::filesystem::is_regular_file(path, unknown)) stored.offset = work_.inputs[index].offset;
    }
    broadcast(stored.layout);
    broadcast(stored.offset);
    together([&] {
      const Layout& layout = stored.layout;
      mpi::Input& input = inputs_.at(index).emplace(mpi::Input{layout.type(), layout.shape(), {}});
      if (stored.offset > 0 && layout.rank() > 0) {
        input.box = box_to_read(layout, rank_in(MPI_COMM_WORLD), size_of_group(MPI_COMM_WORLD));
        parts_.at(index) = read_box(stored, input.box);
      } else if (is_first()) {
        input.box = whole(layout);
        parts_.at(index) = work_.inputs[index];
      } else {
        parts_.at(index) = io::Array{{nullptr, Layout(layout.type(), {0})}, {}};
      }
    });
  }

  /// Each stage ends in an agreement, so rank 0's clock gives the slowest rank's time.
  void print_stats(const std::string& plan, const mpi::Report& report) const {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    const std::array<std::uint64_t, 6> own{report.bytes_sent,
                                           report.messages_sent,
                                           report.workspace_bytes,
                                           static_cast<std::uint64_t>(usage.ru_maxrss),
                                           static_cast<std::uint64_t>(report.method),
                                           static_cast<std::uint64_t>(report.primes)};
    std::array<std::uint64_t, own.size()> most{};
    std::array<std::uint64_t, own.size()> all{};
    MPI_Reduce(own.data(), most.data(), own.size(), MPI_UINT64_T, MPI_MAX, 0, MPI_COMM_WORLD);
    MPI_Reduce(own.data(), all.data(), own.size(), MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    if (!is_first()) return;
    const auto method = static_cast<ConvolutionMethod>(most[4]);
    stats_.print(context_.device, plan, most[2],
                 method == ConvolutionMethod::automatic ? std::nullopt : std::optional(method),
                 most[5] > 0 ? std::optional(static_cast<int>(most[5])) : std::nullopt);
    fmt::print(stderr,
               "ranks: {}; the times are the slowest's, and the workspace the largest\n"
               "largest peak memory: {:.1f} MiB\n"
               "sent: {} bytes in {} messages; by one rank, at most {} bytes and {} messages\n",
               size_of_group(MPI_COMM_WORLD), static_cast<double>(most[3]) / 1024, all[0], all[1], most[0],
               most[1]);
  }

  const Common& common_;
  Stats stats_;
  mpi::Context context_;
  /// These two are rank 0's.
  std::optional<io::Output> output_;
  Work work_;
  std::array<std::optional<mpi::Input>, 2> inputs_;
  std::array<std::optional<io::Array>, 2> parts_;
};

using Out = const std::optional<mpi::Box>&;

void run_on_all(const ConvolveCommand& command) {
  ConvolutionOptions options = command.options;
  Session session(command.common,
                  [&](const std::string& folder) { return read_convolution(command, folder, options); });
  broadcast(options.axes);
  broadcast(options.dtype);
  broadcast(options.exact);
  broadcast(options.rounding);
  broadcast(options.fill);
  broadcast(options.clip);
  session.finish(
      [&](Out out) {
        return mpi::ConvolutionPlan(session.context(), session.input(0), session.input(1), options, out);
      },
      [&](const mpi::ConvolutionPlan& plan, const View<void>& out, const RunOptions& run) {
        try {
          return plan.run(session.view(0), session.view(1), out, run);
        } catch (const Error& error) {
          throw explained(error, session.subject(), out.layout().type());
        }
      });
}

/// Rank 0 settles `axes`, which is a member of the command. `make(session, box)` then gives the plan.
template <class Command, class Axes, class Make, class Run>
void transform(Command& command, Axes& axes, const Make& make, Run run) {
  Session session(command.common, [&](const std::string& folder) { return read_transform(command, folder); });
  broadcast(axes);
  session.finish([&](Out out) { return make(session, out); },
                 [&](const auto& plan, const View<void>& out, const RunOptions& options) {
                   return (plan.*run)(session.view(0), out, options);
                 });
}

/// For the plans that have an inverse.
template <class Plan, class Command, class Axes>
void transform_one_way(Command& command, Axes& axes) {
  const auto make = [&](const Session& session, Out out) {
    return Plan(session.context(), session.input(0), plan_options(command), out);
  };
  transform(command, axes, make, command.inverse ? &Plan::inverse : &Plan::forward);
}

void run_on_all(FftCommand command) { transform_one_way<mpi::FftPlan>(command, command.options.axes); }

void run_on_all(NttCommand command) { transform_one_way<mpi::NttPlan>(command, command.options.axis); }

void run_on_all(LdeCommand command) {
  if (command.options.coefficients == Coefficients::written) {
    throw Error(ErrorCode::invalid_value,
                "--coefficients is not offered under MPI; write them with ntt --inverse, and extend them "
                "with encode");
  }
  const auto make = [&](const Session& session, Out out) {
    return mpi::LdePlan(session.context(), session.input(0), command.blowup, command.options, out);
  };
  transform(command, command.options.axis, make, &mpi::LdePlan::run);
}

void run_on_all(const MatchCommand& /*command*/) {
  together([] { io::fail("match-template", "it does not run over MPI; use the command papilio"); });
}

void run_on_all(const DevicesCommand& command) {
  together([&] {
    if (is_first()) run(command);
  });
}

void run_on_all(const Exit& /*command*/) {}

/// The same Exit on all ranks, or none. Help or a refusal is printed once.
Command parse_on_all(int count, char** arguments) {
  Command command;
  together([&] {
    if (is_first()) command = parse_arguments(count, arguments);
  });
  int status = is_first() && std::holds_alternative<Exit>(command) ? std::get<Exit>(command).status : -1;
  broadcast(status);
  if (status >= 0) return Exit{status};

  // Another rank's own --device or --threads may be wrong. Only the first such rank says so.
  std::cerr.setstate(std::ios::badbit);
  together([&] {
    if (!is_first()) command = parse_arguments(count, arguments);
  });
  std::cerr.clear();
  const int ranks = size_of_group(MPI_COMM_WORLD);
  int wrong = std::holds_alternative<Exit>(command) ? rank_in(MPI_COMM_WORLD) : ranks;
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (wrong == rank_in(MPI_COMM_WORLD)) return parse_arguments(count, arguments);
  return wrong < ranks ? Exit{usage_status} : command;
}

}  // namespace
}  // namespace papilio::cli

int main(int count, char** arguments) {
  namespace cli = papilio::cli;
  cli::hold_closed_streams();
  // This would load the system's OpenCL loader, which hides the devices of SYCL's own.
  ::setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_opencl", 0);
  int threading = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &threading);
  cli::handle_signals();
  int status = cli::failure_status;
  try {
    cli::check_same_arguments({arguments, static_cast<std::size_t>(count)});
    const cli::Command command = cli::parse_on_all(count, arguments);
    std::visit([](const auto& chosen) { cli::run_on_all(chosen); }, command);
    status = cli::status_of(command);
  } catch (const papilio::Error& error) {
    if (cli::is_first()) cli::notify(error.what());
  } catch (const std::exception& error) {
    // No agreement has seen this, so the other ranks cannot know of it.
    cli::notify(error.what());
    MPI_Abort(MPI_COMM_WORLD, cli::failure_status);
  }
  MPI_Finalize();
  return status;
}
