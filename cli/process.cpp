// Standard streams and signals.
#include "process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "io/file.hpp"

namespace papilio::cli {
namespace {

/// Dying of the signal itself is what tells a shell to stop its loop too.
void end_by_signal(int signal) {
  io::remove_unfinished_output();
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

}  // namespace

void hold_closed_streams() {
  // Each stand-in is opened the wrong way round, so that using it still fails.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void handle_signals() {
  // SIGBUS comes when a mapped input is cut short by another program.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU, SIGBUS, SIGABRT}) {
    // A signal that is ignored, as under nohup, stays so.
    if (std::signal(signal, end_by_signal) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
  }
  // A write past the file size limit then fails with a message.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  // OpenMP calls exit when it cannot start a thread.
  static_cast<void>(std::atexit(io::remove_unfinished_output));
}

}  // namespace papilio::cli
