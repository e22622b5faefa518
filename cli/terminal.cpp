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

/// A message that cannot be shown is no reason to fail.
void say(const std::string& text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

double seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

constexpr const char* erase_line = "\r\x1B[K";

}  // namespace

void notify(const std::string& message) { say("papilio: " + message + "\n"); }

Progress::~Progress() {
  if (last_shown_ != start_) static_cast<void>(std::fputs(erase_line, stderr));
}

RunOptions Progress::options(std::int64_t part, std::int64_t parts) {
  if (::isatty(STDERR_FILENO) == 0) return {};
  return {.progress = [this, part, parts](double fraction) {
    show((static_cast<double>(part) + fraction) / static_cast<double>(parts));
    return true;
  }};
}

void Progress::show(double fraction) {
  const Clock::time_point now = Clock::now();
  if (now - last_shown_ < progress_interval) return;
  last_shown_ = now;
  const std::string remaining =
      fraction > 0 ? fmt::format(", about {:.0f} s left", seconds(now - start_) * (1 - fraction) / fraction)
                   : "";
  say(fmt::format("{}papilio: {}%{}", erase_line, static_cast<int>(100 * fraction), remaining));
}

void Stats::finish(std::string_view stage) {
  const Clock::time_point now = Clock::now();
  stages_ += fmt::format("{}{} {:.3f}", stages_.empty() ? "" : ", ", stage, 1000 * seconds(now - last_));
  last_ = now;
}

void Stats::print(const Device& device, std::string_view plan, std::size_t workspace_bytes) const {
  constexpr double kibi = 1024;
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  while (plan.ends_with('\n')) plan.remove_suffix(1);
  say(fmt::format(
      "device: {}\nplan: {}\ntime: {:.3f} ms ({})\nworkspace: {:.1f} MiB\npeak memory: {:.1f} MiB\n",
      device.name(), plan, 1000 * seconds(last_ - start_), stages_,
      static_cast<double>(workspace_bytes) / kibi / kibi, static_cast<double>(usage.ru_maxrss) / kibi));
}

}  // namespace papilio::cli
