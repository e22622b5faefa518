// Standard streams and signals.
#include "process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <tuple>

#include "commands.hpp"
#include "io/file.hpp"
#include "io/mapping.hpp"

namespace papilio::cli {
namespace {

/// Dying of the signal itself is what tells a shell to stop its loop too.
void end_by_signal(int signal) {
  io::remove_unfinished_output();
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

/// SIGBUS comes on touching a page of a mapped input that the file no longer has.
void end_by_bus_error(int signal, siginfo_t* info, void* /*context*/) {
  const char* const name = info->si_code == BUS_ADRERR ? io::input_mapped_at(info->si_addr) : nullptr;
  if (name == nullptr) return end_by_signal(signal);

  // Every thread may meet the fault, and the first one reports it.
  static std::atomic_flag is_ending;
  while (is_ending.test_and_set()) ::pause();
  io::remove_unfinished_output();
  for (const char* const part :
       {"papilio: ", name, ": the file was cut short while it was being read, or its disk failed\n"}) {
    std::ignore = ::write(STDERR_FILENO, part, std::strlen(part));
  }
  ::_exit(failure_status);
}

}  // namespace

void hold_closed_streams() {
  // Each stand-in is opened the wrong way round, so that using it still fails.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void handle_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU, SIGABRT}) {
    // A signal that is ignored, as under nohup, stays so.
    if (std::signal(signal, end_by_signal) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
  }
  // A write past the file size limit then fails with a message.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));

  struct sigaction action{};
  action.sa_sigaction = end_by_bus_error;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &action, nullptr);
}

}  // namespace papilio::cli
