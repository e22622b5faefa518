// Notices, progress and statistics.
#include "terminal.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>

namespace papilio::cli {
namespace {

/// Work that ends sooner shows no progress, and longer work shows it this often.
constexpr std::chrono::milliseconds progress_interval(250);
constexpr int bar_columns = 25;

/// A message that cannot be shown is no reason to fail.
void say(const std::string& text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

double seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

constexpr const char* erase_line = "\r\x1B[K";

}  // namespace

void notify(const std::string& message) { say("papilio: " + message + "\n"); }

Progress::~Progress() {
  if (last_shown_ != start_) static_cast<void>(std::fputs(erase_line, stderr));
}

RunOptions Progress::options() {
  if (::isatty(STDERR_FILENO) == 0) return {};
  return {.progress = [this](double fraction) {
    show(fraction);
    return true;
  }};
}

void Progress::show(double fraction) {
  const Clock::time_point now = Clock::now();
  if (now - last_shown_ < progress_interval) return;
  last_shown_ = now;
  const std::string remaining =
      fraction > 0 ? fmt::format(" about {:.0f} s left", seconds(now - start_) * (1 - fraction) / fraction)
                   : "";
  const std::string done(static_cast<std::size_t>(bar_columns * fraction), '#');
  say(fmt::format("{}papilio: {}% [{:.<{}}]{}", erase_line, static_cast<int>(100 * fraction), done,
                  bar_columns, remaining));
}

void Stats::finish(std::string_view stage) {
  const Clock::time_point now = Clock::now();
  stages_ += fmt::format("{}{} {:.3f}", stages_.empty() ? "" : ", ", stage, 1000 * seconds(now - last_));
  last_ = now;
}

void Stats::print(const Device& device, std::string_view plan, std::size_t workspace_bytes,
                  std::optional<ConvolutionMethod> method, std::optional<int> primes) const {
  constexpr double kibi = 1024;
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  while (plan.ends_with('\n')) plan.remove_suffix(1);
  say(fmt::format("device: {}\nplan: {}\n", device.name(), plan));
  if (method) say(fmt::format("method: {}\n", method == ConvolutionMethod::direct ? "direct" : "transform"));
  if (primes) say(fmt::format("primes: {}\n", *primes));
  say(fmt::format("time: {:.3f} ms ({})\nworkspace: {:.1f} MiB\npeak memory: {:.1f} MiB, with mapped files\n",
                  1000 * seconds(last_ - start_), stages_, static_cast<double>(workspace_bytes) / kibi / kibi,
                  static_cast<double>(usage.ru_maxrss) / kibi));
}

}  // namespace papilio::cli
