// What the fuzzers of the readers share: files in memory, and the test of an error.
#pragma once

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <string_view>

#include "io/io.hpp"
#include "require.hpp"

namespace papilio::fuzz {

/// Makes "-" hold these bytes. Standard input is read into the heap, where AddressSanitizer sees a read past
/// the end, which it would not in a mapping.
inline void set_input(std::string_view bytes) {
  const io::Descriptor file(memfd_create("input", 0));
  require(pwrite(file.get(), bytes.data(), bytes.size(), 0) == std::ssize(bytes), "cannot write the input");
  require(dup2(file.get(), STDIN_FILENO) >= 0, "cannot replace standard input");
}

/// The bytes that `write` gives to an output file.
template <class Write>
std::string written(const Write& write) {
  const io::Descriptor file(memfd_create("output", 0));
  const std::string path = fmt::format("/dev/fd/{}", file.get());
  io::OutputFile output(path);
  write(output);
  output.commit();
  return std::string(io::open_input(path).bytes);
}

/// Whether `read` succeeds. An error must name the file, in one line that is safe to print.
template <class Read>
bool is_accepted(const Read& read) {
  try {
    read();
    return true;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    require(message.starts_with("standard input"), message);
    require(std::ranges::none_of(message, [](unsigned char byte) { return byte < ' '; }), message);
    return false;
  }
}

}  // namespace papilio::fuzz
