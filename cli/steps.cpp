// The steps that the commands share: the device, and the options for files.
#include "steps.hpp"

#include <cstdio>

#include "io/image.hpp"
#include "tables.hpp"
#include "terminal.hpp"

namespace papilio::cli {

void run(const DevicesCommand& /*command*/) {
  for (const DeviceStatus& device : devices()) {
    fmt::print("{:<8}{}{}\n", device.name, device.usable ? "" : "missing: ", device.description);
  }
  if (std::fflush(stdout) != 0) io::fail("standard output", "cannot write");
}

Device open_device(const Common& common) {
  const Device device = Device::open(common.device);
  return device.is_cpu() ? Device::cpu({.threads = common.threads}) : device;
}

io::ReadOptions read_options(const Common& common, std::size_t input) {
  return {.table = table_options(common, input), .notify = notify};
}

io::WriteOptions write_options(const Common& common, std::optional<Type> type, bool has_deep_input) {
  if (io::format_of(common.output) == io::Format::png && type != Type::uint8) {
    type = type == Type::uint16 || has_deep_input ? Type::uint16 : Type::uint8;
  }
  return {.type = type, .clip = common.clip, .notify = notify};
}

Type type_in_file(const io::Array& array) {
  return array.image ? array.image->sample_type : array.view.layout().type();
}

bool has_gaps(const io::Array& array) {
  return type_in_file(array) < Type::float16 && array.view.layout().type() >= Type::float16;
}

std::string describe(const std::string& path, const io::Array& array, const std::optional<Field>& field) {
  const bool is_residues = field && io::is_text(path);
  const Extents& shape = array.view.shape();
  const std::size_t axes = shape.size() - (is_residues && field->is_wide() ? 1 : 0);
  return fmt::format("{} ({}, shape {})", path == "-" ? "standard input" : path,
                     is_residues ? "integers" : name_of(type_in_file(array)),
                     io::shape_text(Extents(std::span(shape.begin(), axes))));
}

}  // namespace papilio::cli
