// The papilio command: runs what the arguments ask, and turns failures and signals into a clean end.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <type_traits>

#include "commands.hpp"
#include "io/file.hpp"
#include "terminal.hpp"

namespace papilio::cli {
namespace {

void run(const DevicesCommand& /*command*/) {
  for (const DeviceStatus& device : devices()) {
    fmt::print("{:<8}{}{}\n", device.name, device.usable ? "" : "missing: ", device.description);
  }
  if (std::fflush(stdout) != 0) io::fail("standard output", "cannot write");
}

/// Dying of the signal itself is what tells a shell to stop its loop too.
void end_by_signal(int signal) {
  io::remove_unfinished_output();
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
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

template <class Chosen>
int status_of(const Chosen& command) {
  if constexpr (std::is_same_v<Chosen, Exit>) {
    return command.status;
  } else {
    run(command);
    return 0;
  }
}

}  // namespace
}  // namespace papilio::cli

int main(int count, char** arguments) {
  namespace cli = papilio::cli;
  cli::handle_signals();
  try {
    return std::visit([](const auto& command) { return cli::status_of(command); },
                      cli::parse_arguments(count, arguments));
  } catch (const std::bad_alloc&) {
    cli::notify("out of memory");
  } catch (const std::exception& error) {
    cli::notify(error.what());
  }
  return cli::failure_status;
}
