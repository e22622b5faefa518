// The plans of recent calls, within a bound in bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/options.hpp"

namespace papilio::detail {

/// All that a plan depends on, as bytes. Parts of varying size begin with that size, so that different lists
/// of parts give different keys.
class PlanKey {
 public:
  template <class... Parts>
  explicit PlanKey(const Parts&... parts) {
    // The size is found first, since growing the string for each part would take longer than a tiny call.
    std::size_t size = 0;
    (write(parts, [&](const void* /*from*/, std::size_t count) { size += count; }), ...);
    bytes_.resize(size);
    char* to = bytes_.data();
    const auto copy = [&](const void* from, std::size_t count) {
      to = std::copy_n(static_cast<const char*>(from), count, to);
    };
    (write(parts, copy), ...);
  }

  [[nodiscard]] std::string_view bytes() const noexcept { return bytes_; }

 private:
  /// Calls `sink(address, count)` for each run of a part's bytes.
  template <class Part>
  static void write(const Part& part, const auto& sink) {
    if constexpr (std::is_convertible_v<Part, std::string_view>) {
      const std::string_view text = part;
      write(text.size(), sink);
      sink(text.data(), text.size());
    } else if constexpr (OptionsStruct<Part>) {
      for_each_option(part, [&](std::string_view /*name*/, const auto& value) { write(value, sink); });
    } else if constexpr (std::is_same_v<Part, Layout>) {
      write(part.type(), sink);
      write(part.shape(), sink);
      write(part.strides(), sink);
    } else if constexpr (std::is_same_v<Part, Field>) {
      write(part.name(), sink);
    } else if constexpr (std::is_same_v<Part, std::optional<Type>>) {
      write(part.value_or(Type{}), sink);
    } else if constexpr (std::is_same_v<Part, std::optional<bool>>) {
      write(part ? int{*part} : -1, sink);
    } else if constexpr (std::is_same_v<Part, Number>) {
      // By its bits, so that a NaN finds its plan and the two zeros differ.
      write(part.index(), sink);
      std::visit([&](const auto& value) { sink(&value, sizeof value); }, part);
    } else if constexpr (requires { part.begin(); }) {
      write(part.size(), sink);
      for (const auto& item : part) write(item, sink);
    } else {
      static_assert(std::has_unique_object_representations_v<Part> || std::is_arithmetic_v<Part>);
      sink(&part, sizeof part);
    }
  }

  std::string bytes_;
};

/// Drops the plans that were used longest ago. It is safe for many threads at once, and holds its lock only
/// to look up and to link. A key must tell the type of its plan.
///
/// A plan that exceeds the capacity leaves only a mark, an entry with no plan. It is kept if it is made
/// again.
class PAPILIO_API PlanCache {
 public:
  struct Entry {
    std::string key;
    std::shared_ptr<const void> plan;
    std::size_t bytes;
  };
  /// Plans that have left the cache. Freeing them may wait for a GPU, so the caller picks the moment to
  /// `free` them.
  using Evicted = std::list<Entry>;

  /// Bytes of host and device memory together.
  explicit PlanCache(std::size_t capacity) : capacity_(capacity) {}

  /// The one that Python and the functions that plan and run once share. A child of fork finds it whole.
  static PlanCache& shared();

  /// Null if there is none.
  template <class Plan>
  [[nodiscard]] std::shared_ptr<const Plan> find(const PlanKey& key) {
    return std::static_pointer_cast<const Plan>(find_any(key.bytes()));
  }

  /// The plan with this key, or else what `make()` gives. Two threads may make the same one; one of them is
  /// kept.
  template <class Make, class Plan = std::invoke_result_t<Make>>
  std::shared_ptr<const Plan> get(const PlanKey& key, const Make& make) {
    if (auto found = find<Plan>(key)) return found;
    auto made = std::make_shared<const Plan>(make());
    std::size_t table_bytes = 0;
    if constexpr (requires { made->table_bytes(); }) table_bytes = made->table_bytes();
    free(keep(key.bytes(), made, table_bytes));
    return made;
  }

  /// For a plan that makes tables as it runs.
  [[nodiscard]] Evicted recount(std::string_view key, std::size_t table_bytes);
  static void free(Evicted evicted);

  /// The number of plans, and the bytes that they are charged.
  [[nodiscard]] std::pair<std::size_t, std::size_t> usage();

 private:
  std::shared_ptr<const void> find_any(std::string_view key);
  Evicted keep(std::string_view key, std::shared_ptr<const void> plan, std::size_t table_bytes);
  /// The lock is held.
  void evict(Evicted::iterator entry, Evicted& evicted);
  void make_room(Evicted& evicted);

  std::size_t capacity_;
  std::mutex mutex_;
  /// The most recently used comes first.
  std::list<Entry> entries_;
  std::unordered_map<std::string_view, std::list<Entry>::iterator> index_;
  std::size_t bytes_ = 0;
};

}  // namespace papilio::detail
