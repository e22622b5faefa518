// The steps that the commands share, from their arguments to a device and to files.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "io/io.hpp"

namespace papilio::cli {

/// A command's inputs, read and made ready for its plan.
struct Work {
  /// Such as "cannot transform a.npy (float32, shape (2, 3))".
  std::string subject;
  std::vector<io::Array> inputs;
  std::function<io::WriteOptions(const Layout& result)> writing;
};

/// It also settles the axes and the dtype of `options`, which start as the command's.
Work read_convolution(const ConvolveCommand& command, const std::string& scratch_folder,
                      ConvolutionOptions& options);
/// With a field, text holds that field's elements.
Work read_transform(const Common& common, const std::optional<Field>& field,
                    const std::string& scratch_folder);
/// For a plan that has just the command's direction.
FftOptions plan_options(const FftCommand& command);
NttOptions plan_options(const NttCommand& command);
/// The failure of a convolution's run, with its subject and the flags that would help.
Error explained(const Error& error, const std::string& subject, Type result);

Device open_device(const Common& common);

/// How to read the input with this index.
io::ReadOptions read_options(const Common& common, std::size_t input);

/// Stores the result in `type` if there is one. A PNG takes only uint8 or uint16 from it, and otherwise has
/// 16 bits if `has_deep_input` says that an input does, and 8 if not.
io::WriteOptions write_options(const Common& common, std::optional<Type> type, bool has_deep_input);

/// Such as "a.npy (float32, shape (2, 3))". Text that was read in a field is described as the file shows it,
/// not as its residues are stored.
std::string describe(const std::string& path, const io::Array& array, const std::optional<Field>& field = {});

/// Calls `make`, and puts `subject` before any error, since the library knows its arrays by no file's name.
template <class Make>
auto about(const std::string& subject, const Make& make) {
  try {
    return make();
  } catch (const Error& error) {
    throw Error(error.code(), subject + ": " + error.what());
  }
}

}  // namespace papilio::cli
