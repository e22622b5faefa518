// The launches of some passes of a network, in the order in which they run. Two may share one launch.
#pragma once

#include <deque>
#include <optional>

#include "network/gpu/pass_launch.hpp"

namespace papilio::launch {

class Launches {
 public:
  /// How a pass follows the one before it.
  enum class Link { apart, chained, fused };

  /// A chain's passes hand over `runs` runs of each transform. The tables must outlive this.
  void add(const recipe::Network& network, const recipe::Pass& pass, const Tables& tables, const Role& role,
           Link link = Link::apart, i64 runs = 0) {
    const PassLaunch& added = passes_.emplace_back(network, pass, tables, role);
    if (link == Link::apart) {
      entries_.push_back({passes_.size() - 1});
    } else if (link == Link::chained) {
      entries_.back().chain.emplace(passes_[passes_.size() - 2], added, runs);
    } else {
      entries_.back().fusion.emplace(passes_[passes_.size() - 2], added);
    }
  }

  [[nodiscard]] std::size_t size() const { return passes_.size(); }
  const PassLaunch& operator[](std::size_t pass) const { return passes_[pass]; }
  [[nodiscard]] i64 bytes() const { return std::ssize(passes_) * i64{sizeof(PassLaunch)}; }

  /// Appends the kernels, which the caller loads before the first run.
  void list_kernels(std::vector<Kernel*>& kernels) {
    for (Entry& entry : entries_)
      kernels.push_back(entry.chain    ? &entry.chain->kernel
                        : entry.fusion ? &entry.fusion->kernel
                                       : &passes_[entry.first].kernel);
  }
  [[nodiscard]] i64 counter_bytes(i64 transforms) const {
    i64 bytes = 0;
    for (const Entry& entry : entries_)
      bytes = std::max(bytes, entry.chain ? entry.chain->counter_bytes(transforms) : 0);
    return bytes;
  }

  /// `arguments(pass)` gives those of each pass. Launches take their tiles in alternating order, so that each
  /// starts on those that are still in L2.
  template <class Arguments>
  void run(const Driver& driver, const Arguments& arguments, i64 groups, std::byte* counters,
           Stream stream) const {
    bool backwards = false;
    const auto directed = [&](std::size_t pass) {
      gpu::PassArguments made = arguments(pass);
      if (backwards) made.last_tile = static_cast<gpu::u32>(groups * made.group_tiles - 1);
      return made;
    };
    for (const Entry& entry : entries_) {
      if (entry.chain) {
        entry.chain->run(driver, {directed(entry.first), directed(entry.first + 1)}, groups, counters,
                         stream);
      } else if (entry.fusion) {
        entry.fusion->run(driver, {directed(entry.first), directed(entry.first + 1)}, groups, stream);
      } else {
        passes_[entry.first].run(driver, directed(entry.first), stream, groups);
      }
      backwards = !backwards;
    }
  }

 private:
  struct Entry {
    std::size_t first;
    std::optional<ChainLaunch> chain{};
    std::optional<FusedLaunch> fusion{};
  };
  std::deque<PassLaunch> passes_;
  std::deque<Entry> entries_;
};

}  // namespace papilio::launch
