// The papilio command: runs what the arguments ask, and turns failures and signals into a clean end.
#include <fcntl.h>
#include <unistd.h>

#include <exception>
#include <new>
#include <type_traits>

#include "commands.hpp"
#include "steps.hpp"
#include "terminal.hpp"

namespace papilio::cli {
namespace {

/// A file would take the number of a closed standard stream, and with it that stream's notices. Each stand-in
/// is opened the wrong way round, so that using it still fails.
void hold_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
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
  cli::hold_closed_streams();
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
