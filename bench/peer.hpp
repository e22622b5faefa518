// Another library's way to do a problem, and the choice of its best tuning.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "table.hpp"

namespace papilio::bench {

struct Peer {
  std::string name;
  Work run;
};

/// Plans when called, so that few tunings hold memory at a time.
using Tuning = std::function<Peer()>;

/// Each tuning meets the best so far by turns.
inline Peer fastest(const std::vector<Tuning>& tunings, const Clock& clock) {
  if (tunings.empty()) throw std::logic_error("the peer has no tuning for this problem");
  Peer best = tunings.front()();
  for (std::size_t index = 1; index < tunings.size(); ++index) {
    Peer other = tunings[index]();
    const std::vector<Timing> times = by_turns({best.run, other.run}, clock, 0, 0);
    if (times[1].best < times[0].best) best = std::move(other);
  }
  return best;
}

}  // namespace papilio::bench
