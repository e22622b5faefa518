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
  /// If there are any, they take the place of the second input, which then has no values.
  std::vector<io::Array> factors{};
};

/// It also settles `options`, which start as the command's: their axes, dtype, exact, rounding, fill and
/// clip. Factors become their outer product, unless the caller `takes_factors`.
Work read_convolution(const ConvolveCommand& command, const std::string& scratch_folder,
                      ConvolutionOptions& options, bool takes_factors = false);
/// Each also settles the command's axes, so that an image's times and channels are a batch by default.
Work read_transform(FftCommand& command, const std::string& scratch_folder);
Work read_transform(NttCommand& command, const std::string& scratch_folder);
Work read_transform(LdeCommand& command, const std::string& scratch_folder);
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

/// An image's samples may have become a wider type in its array.
Type type_in_file(const io::Array& array);
/// Whether an image's integers have become floats, since some are missing.
bool has_gaps(const io::Array& array);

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
