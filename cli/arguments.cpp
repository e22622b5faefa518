// The command line's grammar and help. Only this file includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <bit>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "commands.hpp"
#include "values.hpp"

namespace papilio::cli {
namespace {

constexpr const char* main_footer = R"(Examples:
  papilio convolve image.npy kernel.npy -o result.npy --mode same
  papilio correlate image.npy kernel.npy -o scores.npy --mode valid
  papilio fft log.csv -o spectrum.csv --real --columns volts
  papilio ntt coefficients.txt -o values.txt
  papilio lde values.txt -o extended.txt --blowup 2
  papilio convolve --help

Exit status: 0 for success, 1 for a failure, 2 for wrong usage.)";

constexpr const char* files_footer = R"(

Files go by extension: .npy, .png, .tif, .tiff, and text (.txt, .csv, .tsv, .dat, .prn, or - for a pipe).)";

constexpr const char* separable_footer = R"(Examples:
  papilio convolve-separable photo.png bell.txt bell.txt -o blurred.png --mode same --boundary reflect --clip
  papilio convolve-separable stack.npy box.txt -o means.npy --axes 0 --mode valid

The kernel is the factors' outer product. They take all the axes, or an image's last spatial ones.)";

constexpr const char* match_footer = R"(Example:
  papilio match-template photo.png face.png -o scores.npy

A score is the zero-mean normalised cross-correlation, from -1 to 1. A flat window gives 0.)";

constexpr const char* convolve_footer = R"(Examples:
  papilio convolve a.npy b.npy -o c.npy --device cuda
  papilio convolve photo.png blur.txt -o blurred.png --mode same --boundary reflect --clip
  papilio convolve image.npy kernel.npy -o filled.npy --mode same --nan interpolate --boundary nan
  papilio convolve log.csv blur.txt -o smooth.csv --columns volts --mode same
  papilio convolve a.npy b.npy -o c.npy --max-memory 256M
  papilio convolve image.npy kernel.npy -o upper.npy --exact --rounding up
  papilio convolve a.npy b.npy -o c.txt --dtype object
  echo "1 3 1 2  1 2 3  1 1" | papilio convolve - -o -)";

constexpr const char* correlate_footer = R"(Examples:
  papilio correlate image.npy kernel.npy -o scores.npy --mode valid
  papilio correlate a.npy b.npy -o lags.npy --axes -1 --window 2:-2
  echo "1 3 1 2  1 2 3  1 10" | papilio correlate - -o -

This is convolve, with B conjugated, and reversed on the convolved axes.)";

constexpr const char* sums_footer = R"(

A job file holds the sizes "ah aw bh bw", then the values of a, then those of b, row by row.
Two integer inputs give exact integers, and --dtype object writes them to text at any size.
One --columns picks from each input that has columns to pick. Give it twice for A and B apart; 1- is all.
A colour image is taken channel by channel.)";

constexpr const char* fft_footer = R"(Examples:
  papilio fft log.csv -o spectrum.csv --columns volts --real
  papilio fft log.csv -o spectra.csv --columns 2- --axes 0 --norm ortho
  papilio fft image.png -o spectrum.npy --real --axes 0,1
  papilio fft spectrum.npy -o image.png --real --inverse --axes 0,1 --shape 640,481 --clip

With --real, the spectrum has n / 2 + 1 terms along the last of the axes. Its inverse has an even length there,
unless --shape gives another.)";

constexpr const char* ntt_footer = R"(Examples:
  papilio ntt coefficients.npy -o values.npy --out-order bitrev
  papilio ntt values.npy -o coefficients.npy --inverse --in-order bitrev
  papilio ntt columns.csv -o - --axis 0 --field bn254 --shift 5
  papilio ntt coefficients.txt -o - --field 8380417 --negacyclic
  papilio ntt residues.txt -o - --field 12289,40961 --negacyclic --out-order bitrev)";

constexpr const char* lde_footer = R"(Examples:
  papilio lde columns.csv -o extended.csv --blowup 2 --axis 0 --field babybear
  papilio lde trace.npy -o extended.npy --blowup 8 --axis 0 --out-order bitrev
  papilio lde values.txt -o - --blowup 2 --field bls12-381 --shift 1
  papilio lde trace.npy -o extended.npy --blowup 2 --coefficients polynomials.npy

IN holds a polynomial's values at the n powers of root^blowup. OUT holds its values at shift root^k.)";

constexpr const char* encode_footer = R"(Examples:
  papilio encode coefficients.txt -o values.txt --blowup 2
  papilio encode coefficients.npy -o values.npy --blowup 8 --axis 0 --out-order bitrev
  papilio encode coefficients.txt -o - --blowup 4 --field babybear --shift 1

IN holds a polynomial's n coefficients, lowest first. OUT holds its n blowup values at shift root^k.)";

constexpr const char* fields_footer = R"(

The length must be a power of two. An integer of any size stands for its residue. Text has one number for each
element. In a .npy file, an element of a 256-bit field such as bn254 is a last axis of four uint64, which --axis
does not count. A list of primes has one for each row.)";

/// An option whose text goes to `take`, which may throw std::invalid_argument.
template <class Take>
CLI::Option* add_value(CLI::App& app, const std::string& flag, const Take& take, const std::string& help) {
  const auto take_or_refuse = [=](const std::string& text) {
    try {
      take(text);
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError(flag, error.what());
    }
  };
  return app.add_option_function<std::string>(flag, take_or_refuse, help);
}

/// An option that takes one of some names, and lists them when it gets another.
template <class T, class Target>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Target& target, const Choices<T>& choices,
                        const std::string& help) {
  const auto take = [=, &target](const std::string& name) { target = parse_choice(name, choices); };
  return add_value(app, flag, take, help + ": " + names_of(choices))->type_name("NAME");
}

/// For one of the library's enumerations, by the names that it has.
template <class Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Enum& target, const std::string& help) {
  return add_choice(app, flag, target, choices_of<Enum>(), help);
}

CLI::Option* add_integer(CLI::App& app, const std::string& flag, int& target, int least,
                         const std::string& help) {
  const auto take = [=, &target](const std::string& text) { target = parse_integer(text, least); };
  return add_value(app, flag, take, help)->type_name("N");
}

void add_list(CLI::App& app, const std::string& flag, Extents& target, int least, const std::string& help) {
  const auto take = [=, &target](const std::string& text) { target = Extents(parse_list(text, least)); };
  add_value(app, flag, take, help)->type_name("N,M,...");
}

void add_output(CLI::App& app, Common& common) {
  app.add_option("-o,--output", common.output, "The file to write")->required()->type_name("FILE");
}

void add_common(CLI::App& app, Common& common) {
  app.add_option("--device", common.device, "cpu (default), cuda, cuda:1, sycl, ...; see papilio devices")
      ->type_name("NAME");
  add_integer(app, "--threads", common.threads, 1, "CPU threads (default: the cores allowed to the process)");
  const auto skip_rows = [&common](const std::string& text) { common.skip_rows = parse_list(text, 0); };
  add_value(app, "--skip-rows", skip_rows,
            "Drop the first N lines of text inputs; N,M gives each its own count")
      ->type_name("N");
  const auto columns = [&common](const std::string& text) { common.columns.push_back(parse_columns(text)); };
  add_value(app, "--columns", columns, "Read only these columns of a table: names, numbers from 1, or 2-4")
      ->type_name("NAME|N,...")
      ->trigger_on_parse();
  app.add_flag("--clip", common.clip, "Round and saturate values that the output cannot hold");
  app.add_flag("--stats", common.stats, "Print the plan, the time and the peak memory on standard error");
}

void check_columns(const Common& common) {
  const std::size_t lists = common.columns.size();
  if (lists > common.inputs.size()) {
    throw CLI::ValidationError("--columns", fmt::format("given {} times for {}; put commas between columns",
                                                        lists, io::counted(common.inputs.size(), "input")));
  }

  if (lists > 0 && std::cmp_less(std::ranges::count_if(common.inputs, io::is_text), lists)) {
    throw CLI::ValidationError("--columns",
                               fmt::format("only text has columns to pick, and {} is not text",
                                           *std::ranges::find_if_not(common.inputs, io::is_text)));
  }
}

/// Checks the flags about the inputs, and notes whether `axes_flag` was given.
void settle_inputs(Common& common, const CLI::App& app, const std::string& axes_flag) {
  common.has_axes = !axes_flag.empty() && app.count(axes_flag) > 0;
  check_columns(common);
  if (common.skip_rows.size() > common.inputs.size()) {
    throw CLI::ValidationError("--skip-rows", fmt::format("{} counts for {}", common.skip_rows.size(),
                                                          io::counted(common.inputs.size(), "input")));
  }
  if (std::ranges::count(common.inputs, "-") > 1) {
    throw CLI::ValidationError("only one input can be -; a job file carries both arrays in one pipe");
  }
}

CLI::Option* add_input(CLI::App& app, const std::string& name, Common& common, const std::string& help) {
  const auto add = [&common](const std::string& path) { common.inputs.push_back(path); };
  return app.add_option_function<std::string>(name, add, help)->type_name("FILE");
}

void add_convolution_options(CLI::App& app, ConvolutionOptions& options, bool is_separable) {
  add_choice(app, "--mode", options.mode, "The part of the result to keep (default full)");
  add_list(app, "--axes", options.axes, -static_cast<int>(max_rank),
           "The axes to sum along (default all, or an image's spatial ones); the others broadcast");
  if (!is_separable) {
    add_list(app, "--sum-axes", options.sum_axes, -static_cast<int>(max_rank),
             "Axes that broadcast, and are then summed and dropped, as a layer's input channels are");
  }
  const auto boundary = [&options](const std::string& text) {
    std::tie(options.boundary, options.fill) = parse_boundary(text);
  };
  add_value(
      app, "--boundary", boundary,
      "What A holds outside its range (default zero): zero, wrap, reflect, mirror, nearest, or a number")
      ->type_name("NAME|N");
  const auto window = [&options](const std::string& text) { options.window = parse_window(text); };
  add_value(app, "--window", window, "Compute only these slices of the full result, one for each of the axes")
      ->type_name("I:J,...");
  add_choice(app, "--nan", options.nan, "What to do with a NaN in A (default propagate)");
  app.add_option("--min-weight", options.min_weight,
                 "With --nan interpolate: the least part of the kernel that must meet values (default 0)")
      ->type_name("X");
  if (!is_separable)
    app.add_flag("--exact", options.exact, "Make each float cell the true sum, rounded once");
  add_choice(app, "--rounding", options.rounding, "How to round an exact or a clipped sum (default nearest)");
  add_choice(app, "--subnormals", options.subnormals,
             "What to do with subnormal inputs and results (default keep)");
  Choices<std::optional<Type>> types;
  for (const Type type :
       {Type::float16, Type::float32, Type::float64, Type::int8, Type::int16, Type::int32, Type::int64,
        Type::uint8, Type::uint16, Type::uint32, Type::uint64, Type::complex64, Type::complex128}) {
    types.emplace_back(name_of(type), type);
  }
  if (!is_separable) types.emplace_back("object", std::nullopt);
  const auto dtype = [&options, types](const std::string& name) {
    constexpr int limbs_of_any_sum = 3;
    options.dtype = parse_choice(name, types);
    options.limbs = options.dtype ? 0 : limbs_of_any_sum;
  };
  add_value(app, "--dtype", dtype, "The result's type: " + names_of(types))->type_name("NAME");
  add_choice(app, "--method", options.method, "How to compute it (default auto)");
  const auto max_memory = [&options](const std::string& text) { options.max_memory = parse_size(text); };
  add_value(app, "--max-memory", max_memory,
            "A limit on the working memory, such as 256M; the files may be larger")
      ->type_name("SIZE");
}

void add_convolve(CLI::App& main, ConvolveCommand& command, Command& chosen) {
  CLI::App& app =
      command.is_separable
          ? *main.add_subcommand("convolve-separable", "Convolve an array with a factor along each axis")
      : command.options.correlate ? *main.add_subcommand("correlate", "Correlate two arrays")
                                  : *main.add_subcommand("convolve", "Convolve two arrays");
  if (command.is_separable) {
    add_input(app, "A", command.common, "The array")->required();
    const auto add = [&command](const std::vector<std::string>& paths) {
      std::ranges::copy(paths, std::back_inserter(command.common.inputs));
    };
    app.add_option_function<std::vector<std::string>>("FACTORS", add,
                                                      "A row or a column of weights for each axis")
        ->type_name("FILE")
        ->required();
  } else {
    add_input(app, "A", command.common, "The first array, or a job file that holds both")->required();
    add_input(app, "B", command.common, "The second array");
  }
  add_output(app, command.common);
  add_convolution_options(app, command.options, command.is_separable);
  add_common(app, command.common);

  app.callback([&] {
    Common& common = command.common;
    settle_inputs(common, app, "--axes");
    if (common.inputs.size() == 1 && !common.columns.empty()) {
      throw CLI::ValidationError("--columns", "a job file has no columns; give A and B as two files");
    }
    if (common.inputs.size() == 1 && !io::is_text(common.inputs.front())) {
      throw CLI::ValidationError("B is required, since only text can be a job file that holds both arrays");
    }
    if (!command.options.window.empty() && command.options.mode != Mode::full) {
      throw CLI::ValidationError("--window", "it takes slices of the full result, so it needs --mode full");
    }
    if (command.options.limbs > 0 && !io::is_text(common.output)) {
      throw CLI::ValidationError(
          "--dtype",
          fmt::format("object gives whole numbers of any size, which {} cannot hold; write them to "
                      "text (.txt, .csv, .tsv or -), or round them with --dtype float64",
                      common.output));
    }
    chosen = command;
  });
}

void add_fft(CLI::App& main, FftCommand& command, Command& chosen) {
  CLI::App& app = *main.add_subcommand("fft", "Take a Fourier transform, or its inverse");
  add_input(app, "IN", command.common, "An array of real or complex numbers")->required();
  add_output(app, command.common);

  app.add_flag("--inverse", command.inverse, "Take the inverse transform");
  app.add_flag("--real", command.real, "From a real signal to half of its spectrum; with --inverse, back");
  add_list(
      app, "--axes", command.options.axes, -static_cast<int>(max_rank),
      "The axes to transform (default all, an image's spatial ones, or the last ones that --shape gives)");
  add_list(app, "--shape", command.options.shape, -1,
           "The transform's lengths; the input is cut or padded with zeros");
  add_choice(app, "--norm", command.options.norm, "The direction that is scaled (default backward)");
  add_common(app, command.common);

  app.callback([&] {
    settle_inputs(command.common, app, "--axes");
    chosen = command;
  });
}

/// The flags that NttOptions and LdeOptions share.
template <class Options>
void add_field_options(CLI::App& app, Options& options, const std::string& root_help,
                       const std::string& shift_help) {
  const auto choose_field = [&options](const std::string& name) {
    try {
      options.field = Field::named(name);
    } catch (const Error& error) {
      throw CLI::ValidationError("--field", error.what());
    }
  };
  app.add_option_function<std::string>("--field", choose_field,
                                       "goldilocks (default), goldilocks-plonky2, babybear, babybear-risc0, "
                                       "koalabear, bn254, bls12-381, a prime, or a list P,Q,...")
      ->type_name("FIELD");

  // CLI11 takes options in the order of their definitions, so the field is known by now.
  const auto add_residues = [&](const std::string& flag, std::vector<Uint256>& target,
                                const std::string& help) {
    const auto parse = [&target, &options](const std::string& text) {
      target = parse_residues(text, options.field);
    };
    add_value(app, flag, parse, help)->type_name("N,...");
  };
  add_residues("--root", options.root, root_help);
  add_residues("--shift", options.shift, shift_help);

  add_integer(app, "--axis", options.axis, -static_cast<int>(max_rank),
              "The axis to transform (default the last, or an image's width); the others are a batch");

  add_choice(app, "--in-order", options.in_order, "The input's order (default natural)");
  add_choice(app, "--out-order", options.out_order, "The output's order (default natural)");
}

void add_ntt(CLI::App& main, NttCommand& command, Command& chosen) {
  CLI::App& app = *main.add_subcommand("ntt", "Take a number-theoretic transform, or its inverse");
  add_input(app, "IN", command.common, "An array of integers")->required();
  add_output(app, command.common);

  app.add_flag("--inverse", command.inverse, "Undo the transform that has the same root and shift");
  app.add_flag("--negacyclic", command.options.negacyclic,
               "Evaluate at the odd powers of a root of order 2 n");
  add_field_options(app, command.options, "A root of order n, the length, or 2 n (default: the field's)",
                    "Evaluate at this multiple of each power of the root (default 1)");
  add_choice(app, "--method", command.options.method, "How to compute it (default auto)");
  add_common(app, command.common);

  app.callback([&] {
    settle_inputs(command.common, app, "--axis");
    chosen = command;
  });
}

void add_lde(CLI::App& main, LdeCommand& command, Command& chosen) {
  const bool encodes = command.options.coefficients == Coefficients::given;
  CLI::App& app =
      encodes ? *main.add_subcommand("encode", "Evaluate a polynomial's coefficients on a larger coset")
              : *main.add_subcommand("lde", "Extend a polynomial's values to a larger coset");
  add_input(app, "IN", command.common, "An array of integers")->required();
  add_output(app, command.common);

  add_integer(app, "--blowup", command.blowup, 1, "The output's length over the input's: a power of two")
      ->required();
  add_field_options(app, command.options, "A root whose order is the output's length (default: the field's)",
                    "Evaluate at this multiple of each power of the root (default: the field's)");
  if (!encodes) {
    const auto take = [&command](const std::string& path) {
      command.coefficients = path;
      command.options.coefficients = Coefficients::written;
    };
    add_value(app, "--coefficients", take, "Also write the coefficients to this file, in natural order")
        ->type_name("FILE");
  }
  add_common(app, command.common);

  app.callback([&] {
    settle_inputs(command.common, app, "--axis");
    if (!std::has_single_bit(static_cast<unsigned>(command.blowup))) {
      throw CLI::ValidationError("--blowup", fmt::format("{} is not a power of two", command.blowup));
    }
    chosen = command;
  });
}

void add_match(CLI::App& main, MatchCommand& command, Command& chosen) {
  CLI::App& app =
      *main.add_subcommand("match-template", "Score each place of an image by its likeness to a template");
  add_input(app, "IMAGE", command.common, "The array to search")->required();
  add_input(app, "TEMPLATE", command.common, "The array to find, of the same rank")->required();
  add_output(app, command.common);
  add_common(app, command.common);
  app.callback([&] {
    settle_inputs(command.common, app, "");
    chosen = command;
  });
}

/// Printed by us, since newer versions of CLI11 refill a footer's lines, which breaks the examples.
std::string footer_of(const CLI::App& main) {
  if (main.got_subcommand("convolve")) return std::string(convolve_footer) + sums_footer + files_footer;
  if (main.got_subcommand("correlate")) return std::string(correlate_footer) + sums_footer + files_footer;
  if (main.got_subcommand("convolve-separable")) return std::string(separable_footer) + files_footer;
  if (main.got_subcommand("match-template")) return std::string(match_footer) + files_footer;
  if (main.got_subcommand("fft")) return std::string(fft_footer) + files_footer;
  if (main.got_subcommand("ntt")) return std::string(ntt_footer) + fields_footer + files_footer;
  if (main.got_subcommand("lde")) return std::string(lde_footer) + fields_footer + files_footer;
  if (main.got_subcommand("encode")) return std::string(encode_footer) + fields_footer + files_footer;
  return main_footer;
}

std::string usage_message(const CLI::App* main, const CLI::Error& error) {
  const std::vector<CLI::App*> chosen = main->get_subcommands();
  if (!chosen.empty()) {
    return fmt::format("papilio: {}\nSee papilio {} --help.\n", error.what(), chosen.front()->get_name());
  }
  std::vector<std::string> names;
  for (const CLI::App* command : main->get_subcommands({})) names.push_back(command->get_name());
  const std::vector<std::string> unknown = main->remaining();
  return fmt::format(
      "papilio: {}; the commands are {}\nSee papilio --help.\n",
      unknown.empty() ? "no command was given" : io::excerpt(unknown.front()) + " is not a command",
      fmt::join(names, ", "));
}

}  // namespace

Command parse_arguments(int count, const char* const* arguments) {
  CLI::App app("Fast transforms and convolution.", "papilio");
  app.set_version_flag("--version", "papilio " PAPILIO_VERSION, "Print the version and exit");
  app.require_subcommand(1);
  app.failure_message(usage_message);

  Command chosen;
  ConvolveCommand convolve;
  ConvolveCommand correlate{.common = {}, .options = {.correlate = true}};
  ConvolveCommand separable{.common = {}, .options = {}, .is_separable = true};
  MatchCommand match;
  FftCommand fft;
  NttCommand ntt;
  LdeCommand lde;
  LdeCommand encode;
  encode.options.coefficients = Coefficients::given;
  add_convolve(app, convolve, chosen);
  add_convolve(app, correlate, chosen);
  add_convolve(app, separable, chosen);
  add_match(app, match, chosen);
  add_fft(app, fft, chosen);
  add_ntt(app, ntt, chosen);
  add_lde(app, lde, chosen);
  add_lde(app, encode, chosen);
  app.add_subcommand("devices", "List the devices, and say why any kind is missing")->callback([&] {
    chosen = DevicesCommand();
  });

  try {
    app.parse(count, arguments);
  } catch (const CLI::CallForHelp&) {
    const std::string help = app.help();
    fmt::print("{}\n\n{}\n", help.substr(0, help.find_last_not_of('\n') + 1), footer_of(app));
    return Exit{0};
  } catch (const CLI::ParseError& error) {
    return Exit{app.exit(error) == 0 ? 0 : usage_status};
  }
  return chosen;
}

}  // namespace papilio::cli
