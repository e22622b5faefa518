// Input files that are mapped into memory, and what shows that another program has changed one.
#pragma once

#include <sys/stat.h>

#include <memory>
#include <string>

#include "io/file.hpp"

namespace papilio::io {

/// Takes over an open regular file and its mapping, and watches them for as long as the result lives.
std::shared_ptr<const void> watch_input(const std::string& name, Descriptor& file,
                                        std::shared_ptr<const void> mapping, const struct stat& status);

/// Fails if a file was cut short or overwritten while it was mapped. Only whole pages past the new end raise
/// SIGBUS: the rest of the last page reads as zeros, so a result is not to be trusted before this check.
void check_mapped_inputs();

/// The name of the input that is mapped at `address`, or null. Safe in the handler of a fault, since no code
/// touches a mapping while it holds the lock that this takes.
const char* input_mapped_at(const void* address) noexcept;

}  // namespace papilio::io
