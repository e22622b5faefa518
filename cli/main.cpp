// The papilio command: runs what the arguments ask, and turns failures and signals into a clean end.
#include <exception>
#include <new>
#include <type_traits>

#include "commands.hpp"
#include "process.hpp"
#include "terminal.hpp"

namespace papilio::cli {
namespace {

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
