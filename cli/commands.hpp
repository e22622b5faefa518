// The commands, each as the arguments that it was given and a function that carries it out.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "io/io.hpp"
#include "papilio/papilio.hpp"

namespace papilio::cli {

/// What every command that computes an array takes.
struct Common {
  std::vector<std::string> inputs;
  std::string output;
  std::string device = "cpu";
  int threads = 0;
  /// None, one count for every text input, or one for each input.
  std::vector<std::int64_t> skip_rows;
  /// None, one list for the inputs that have columns to pick, or one for each input.
  std::vector<std::vector<io::ColumnRange>> columns;
  /// Whether --axes or --axis was given, which says what a table's rows and columns stand for.
  bool has_axes = false;
  bool clip = false;
  bool stats = false;
};

/// Also the commands correlate and convolve-separable.
struct ConvolveCommand {
  Common common;
  ConvolutionOptions options;
  /// The inputs after the first are factors.
  bool is_separable = false;
};

struct MatchCommand {
  Common common;
};

struct FftCommand {
  Common common;
  FftOptions options;
  bool inverse = false;
  bool real = false;
};

struct NttCommand {
  Common common;
  /// The orders are those of the command's own input and output.
  NttOptions options;
  bool inverse = false;
};

/// Also the command encode.
struct LdeCommand {
  Common common;
  LdeOptions options;
  int blowup = 1;
  /// The file for Coefficients::written.
  std::string coefficients;
};

struct DevicesCommand {};

/// The arguments left nothing to run: they asked for help or the version, or were wrong.
struct Exit {
  int status = 0;
};

using Command =
    std::variant<Exit, ConvolveCommand, MatchCommand, FftCommand, NttCommand, LdeCommand, DevicesCommand>;

inline constexpr int failure_status = 1;
inline constexpr int usage_status = 2;

Command parse_arguments(int count, const char* const* arguments);

void run(const ConvolveCommand& command);
void run(const MatchCommand& command);
void run(const FftCommand& command);
void run(const NttCommand& command);
void run(const LdeCommand& command);
void run(const DevicesCommand& command);
inline void run(const Exit& /*command*/) {}

/// The exit status after a command has run without a failure.
inline int status_of(const Command& command) {
  return std::holds_alternative<Exit>(command) ? std::get<Exit>(command).status : 0;
}

}  // namespace papilio::cli
