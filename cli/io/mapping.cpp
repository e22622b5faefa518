// The list of mapped inputs.
#include "io/mapping.hpp"

#include <bit>
#include <cstdint>
#include <list>
#include <mutex>

namespace papilio::io {
namespace {

struct MappedInput {
  std::string name;
  Descriptor file;
  std::shared_ptr<const void> mapping;
  /// As the file was when it was opened.
  struct stat status{};
  /// What has happened to it since, or null.
  const char* change = nullptr;
};

std::mutex inputs_mutex;
/// An input that has changed stays here after it is unmapped, until that has been reported.
std::list<MappedInput> inputs;

/// A file that only grows, as a log does, still holds the bytes that were mapped.
void look_for_change(MappedInput& input) noexcept {
  const struct stat& before = input.status;
  struct stat now{};
  if (!input.mapping || ::fstat(input.file.get(), &now) != 0) return;
  if (now.st_size < before.st_size) {
    input.change = "cut short";
  } else if (now.st_size == before.st_size &&
             (now.st_mtim.tv_sec != before.st_mtim.tv_sec || now.st_mtim.tv_nsec != before.st_mtim.tv_nsec)) {
    input.change = "overwritten";
  }
}

}  // namespace

std::shared_ptr<const void> watch_input(const std::string& name, Descriptor& file,
                                        std::shared_ptr<const void> mapping, const struct stat& status) {
  std::list<MappedInput> added(1);
  const auto input = added.begin();
  input->name = name;
  input->file.reset(file.release());
  input->mapping = std::move(mapping);
  input->status = status;
  {
    const std::scoped_lock lock(inputs_mutex);
    inputs.splice(inputs.end(), added);
  }
  return {input->mapping.get(), [input](const void* /*start*/) {
            const std::scoped_lock lock(inputs_mutex);
            look_for_change(*input);
            input->mapping.reset();
            input->file.reset();
            if (input->change == nullptr) inputs.erase(input);
          }};
}

void check_mapped_inputs() {
  const std::scoped_lock lock(inputs_mutex);
  for (auto input = inputs.begin(); input != inputs.end(); ++input) {
    look_for_change(*input);
    const char* const change = input->change;
    if (change == nullptr) continue;
    const std::string name = input->name;
    if (!input->mapping) inputs.erase(input);
    fail(name, "the file was {} while it was being read", change);
  }
}

const char* input_mapped_at(const void* address) noexcept {
  const std::scoped_lock lock(inputs_mutex);
  for (const MappedInput& input : inputs) {
    const auto offset =
        std::bit_cast<std::uintptr_t>(address) - std::bit_cast<std::uintptr_t>(input.mapping.get());
    if (input.mapping && std::cmp_less(offset, input.status.st_size)) return input.name.c_str();
  }
  return nullptr;
}

}  // namespace papilio::io
