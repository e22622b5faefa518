// The papilio command: runs what the arguments ask, and turns failures and signals into a clean end.
#include <exception>
#include <new>

#include "commands.hpp"
#include "process.hpp"
#include "terminal.hpp"

int main(int count, char** arguments) {
  namespace cli = papilio::cli;
  cli::hold_closed_streams();
  cli::handle_signals();
  try {
    const cli::Command command = cli::parse_arguments(count, arguments);
    std::visit([](const auto& chosen) { cli::run(chosen); }, command);
    return cli::status_of(command);
  } catch (const std::bad_alloc&) {
    cli::notify("out of memory");
  } catch (const std::exception& error) {
    cli::notify(error.what());
  }
  return cli::failure_status;
}
