// The command line, timing by turns, and the printed table.
#include "table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <optional>
#include <string_view>

namespace papilio::bench {
namespace {

constexpr const char* usage =
    "usage: {} [--sweep | --methods | --exact] [--describe] [--threads N] [WORD...]\n"
    "  WORD         run only the rows whose names hold every word\n"
    "  --sweep      run neighbouring sizes in place of the main table\n"
    "  --methods    in bench_cpu and bench_cuda, time each method of convolution in place of the main table\n"
    "  --exact      in the same two, time exact convolution on each kind of data in place of the main table\n"
    "  --describe   print each of our plans\n"
    "  --threads N  on the CPU, also time us on N threads\n";

/// Long enough to dwarf the clock's own cost.
constexpr double sample_seconds = 1e-3;

std::optional<Options> parse(const std::vector<std::string_view>& words) {
  Options options;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (words[index] == "--sweep") {
      options.sweep = true;
    } else if (words[index] == "--methods") {
      options.methods = true;
    } else if (words[index] == "--exact") {
      options.exact = true;
    } else if (words[index] == "--describe") {
      options.describe = true;
    } else if (words[index] == "--threads" && index + 1 < words.size()) {
      const std::string_view count = words[++index];
      const auto [end, error] = std::from_chars(count.begin(), count.end(), options.threads);
      if (error != std::errc() || end != count.end() || options.threads < 1) return std::nullopt;
    } else if (words[index].starts_with("-")) {
      return std::nullopt;
    } else {
      options.filters.emplace_back(words[index]);
    }
  }
  if (std::ranges::count(std::array{options.sweep, options.methods, options.exact}, true) > 1)
    return std::nullopt;
  return options;
}

}  // namespace

std::string duration(double seconds) {
  if (seconds <= 0) return "";
  if (seconds < 1e-5) return fmt::format("{:.0f} ns", seconds * 1e9);
  return seconds < 1e-2 ? fmt::format("{:.1f} us", seconds * 1e6) : fmt::format("{:.1f} ms", seconds * 1e3);
}

bool Options::wants(const std::string& name) const {
  return std::ranges::all_of(filters,
                             [&](const std::string& word) { return name.find(word) != std::string::npos; });
}

double wall_clock(const Work& work, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::vector<Timing> by_turns(const std::vector<Work>& contenders, const Clock& clock, double seconds,
                             int most_rounds) {
  std::vector<int> calls;
  for (const Work& work : contenders) {
    double once = clock(work, 1);
    if (once < sample_seconds) once = clock(work, 2) / 2;
    calls.push_back(1 + static_cast<int>(sample_seconds / std::max(once, 1e-8)));
  }
  std::vector<std::vector<double>> samples(contenders.size());
  double spent = 0;
  for (int round = 0; round < 3 || (round < most_rounds && spent < seconds); ++round) {
    for (std::size_t index = 0; index < contenders.size(); ++index) {
      const double sample = clock(contenders[index], calls[index]);
      samples[index].push_back(sample / calls[index]);
      spent += sample;
    }
  }
  std::vector<Timing> timings;
  for (std::vector<double>& times : samples) {
    std::ranges::sort(times);
    timings.push_back({.best = times.front(), .median = times[times.size() / 2]});
  }
  return timings;
}

std::string speed_up(const Work& work, int threads, double seconds_alone) {
  const double seconds = by_turns({work}, wall_clock, 0.2, 20)[0].best;
  return fmt::format("{:.2f}x on {} threads", seconds_alone / seconds, threads);
}

void Table::add(const Row& row) {
  print(row, row.peer.empty() ? "" : fmt::format("{:.2f}x", row.peer_seconds / row.seconds));
}

void Table::add_mean(const std::string& name, const std::vector<double>& ratios) {
  if (ratios.empty()) return;
  double sum = 0;
  for (const double ratio : ratios) sum += std::log(ratio);
  const double mean = std::exp(sum / static_cast<double>(ratios.size()));
  print({.name = name, .note = fmt::format("geometric mean of {}", ratios.size())},
        fmt::format("{:.2f}x", mean));
}

void Table::add_step(const std::string& series, const std::string& name, double seconds, double work) {
  const double cost = seconds / work;
  std::string note = fmt::format("{:.2f} ps per n log2 n", cost * 1e12);
  if (series == series_) note += fmt::format(", {:.2f} times the row before", cost / cost_);
  add({.name = name, .seconds = seconds, .note = note});
  series_ = series;
  cost_ = cost;
}

void Table::print(const Row& row, const std::string& ratio) {
  constexpr const char* columns = "{:<46} {:>10} {:>10}  {:<26} {:>10} {:>7}  {}\n";
  if (!has_header_) fmt::print(columns, "work", "Papilio", "floor", "peer", "", "ratio", "");
  has_header_ = true;
  fmt::print(columns, row.name, duration(row.seconds), duration(row.floor_seconds), row.peer,
             row.peer.empty() ? "" : duration(row.peer_seconds), ratio, row.note);
  std::fflush(stdout);
}

int run_program(int argc, char** argv, const std::function<void(const Options&, Table&)>& body) {
  const std::optional<Options> options = parse({argv + 1, argv + argc});
  if (!options) {
    fmt::print(stderr, usage, argv[0]);
    return 2;
  }
  try {
    Table table;
    body(*options, table);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", argv[0], error.what());
    return 1;
  }
}

}  // namespace papilio::bench
