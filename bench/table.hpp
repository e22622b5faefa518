// What the benchmark programs share: the command line, timing by turns, and the printed table.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace papilio::bench {

struct Options {
  bool sweep = false;
  bool methods = false;
  bool exact = false;
  bool describe = false;
  /// Above 1, our time on this many threads is shown beside that on one.
  int threads = 1;
  std::vector<std::string> filters;

  /// Whether `name` holds every filter.
  [[nodiscard]] bool wants(const std::string& name) const;
};

using Work = std::function<void()>;
/// The seconds that so many back-to-back calls take.
using Clock = std::function<double(const Work& work, int calls)>;

double wall_clock(const Work& work, int calls);

/// "12.5 us", or nothing for zero.
std::string duration(double seconds);

/// Seconds for each call, of the best sample and of the median one.
struct Timing {
  double best;
  double median;
};

/// Samples each contender in turn, at least three times and then until `seconds` or `most_rounds` is reached.
std::vector<Timing> by_turns(const std::vector<Work>& contenders, const Clock& clock, double seconds,
                             int most_rounds);

/// Says how much faster `work` is than `seconds_alone`. It takes no turns with the peers: it would leave
/// their data in the caches of other cores, and slow them.
std::string speed_up(const Work& work, int threads, double seconds_alone);

struct Row {
  std::string name;
  double seconds = 0;
  /// Empty if there is none.
  std::string peer{};
  double peer_seconds = 0;
  /// See Floors. Zero if there is none.
  double floor_seconds = 0;
  std::string note{};
};

/// Prints rows as they come.
class Table {
 public:
  void add(const Row& row);
  /// A row of a sweep with no peer. Its note gives the seconds per unit of `work`, and compares them with
  /// those of the row before, if that is of the same `series`.
  void add_step(const std::string& series, const std::string& name, double seconds, double work);
  /// A row for the geometric mean of these ratios, if there are any.
  void add_mean(const std::string& name, const std::vector<double>& ratios);

 private:
  void print(const Row& row, const std::string& ratio);

  bool has_header_ = false;
  std::string series_;
  double cost_ = 0;
};

/// The whole of `main`. The status is 1 for a wrong result, and 2 for wrong usage.
int run_program(int argc, char** argv, const std::function<void(const Options&, Table&)>& body);

}  // namespace papilio::bench
