// The plans of recent calls, within a bound in bytes.
#pragma once

#include <malloc.h>

#include <cstddef>
#include <iterator>
#include <list>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "gil.hpp"
#include "papilio/convolve.hpp"
#include "papilio/fft.hpp"
#include "papilio/ntt.hpp"
#include "papilio/polymul.hpp"

namespace papilio::python {

/// All that a plan depends on, as bytes. Parts of varying size begin with that size, so that different
/// lists of parts give different keys.
class PlanKey {
 public:
  template <class... Parts>
  explicit PlanKey(const Parts&... parts) {
    bytes_.reserve(256);
    append_all(parts...);
  }

  [[nodiscard]] std::string_view bytes() const noexcept { return bytes_; }

 private:
  template <class... Parts>
  void append_all(const Parts&... parts) {
    (append(parts), ...);
  }

  template <class Scalar>
    requires(std::is_integral_v<Scalar> || std::is_enum_v<Scalar>)
  void append(Scalar value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void append(std::string_view text) {
    append(text.size());
    bytes_.append(text);
  }

  void append(const Layout& layout) {
    append(layout.type());
    append(layout.shape());
    append(layout.strides());
  }

  void append(const Uint256& number) {
    bytes_.append(reinterpret_cast<const char*>(number.words.data()), sizeof number.words);
  }

  void append(const Slice& slice) {
    append(slice.begin);
    append(slice.end);
  }

  /// By its bits, so that a NaN finds its plan and the two zeros differ.
  void append(const Number& number) {
    append(number.index());
    std::visit([&](const auto& value) { bytes_.append(reinterpret_cast<const char*>(&value), sizeof value); },
               number);
  }

  void append(const ConvolutionOptions& options) {
    // A new option stops this line from compiling until it is named here.
    const auto& [mode, axes, boundary, fill, window, nan, exact, rounding, subnormals, dtype, limbs, method,
                 max_memory, correlate, clip] = options;
    append_all(mode, axes, boundary, fill, window, nan, exact, rounding, subnormals, dtype.value_or(Type{}),
               limbs, method, max_memory, correlate, clip);
  }

  template <class List>
    requires(std::is_same_v<List, Extents> || std::is_same_v<List, std::vector<Uint256>> ||
             std::is_same_v<List, std::vector<Slice>>)
  void append(const List& list) {
    append(list.size());
    for (const auto& value : list) append(value);
  }

  std::string bytes_;
};

/// Drops the plans that were used longest ago. The GIL is its lock: the cache changes only while the GIL is
/// held, as it is during os.fork, so a child finds the cache whole and no lock taken.
class PlanCache {
 public:
  /// Host and device memory together. More keeps more plans for the longest transforms.
  static constexpr std::size_t capacity = std::size_t{256} << 20;
  /// Charged for each plan besides its tables: more than its recipe and key take, and it caps their number.
  static constexpr std::size_t entry_bytes = std::size_t{128} << 10;

  /// `make` runs without the GIL, so two threads may make the same plan; one of them is kept.
  template <class Plan, class Make>
  Plan get(const PlanKey& key, const Make& make) {
    if (const auto found = index_.find(key.bytes()); found != index_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
      return std::get<Plan>(found->second->plan);
    }
    Entries made;
    interruptibly({}, [&](const RunOptions& /*options*/) {
      const Plan plan = make();
      made.push_back({std::string(key.bytes()), plan, entry_bytes + plan.table_bytes()});
    });
    Plan plan = std::get<Plan>(made.front().plan);
    keep(std::move(made));
    return plan;
  }

  /// For a plan that makes tables as it runs.
  void recount(const PlanKey& key, std::size_t table_bytes) {
    const auto found = index_.find(key.bytes());
    if (found == index_.end() || found->second->bytes == entry_bytes + table_bytes) return;
    Entries entry;
    take_out(found->second, entry);
    entry.front().bytes = entry_bytes + table_bytes;
    keep(std::move(entry));
  }

  [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

 private:
  struct Entry {
    std::string key;
    std::variant<ConvolutionPlan, FftPlan, NttPlan, LdePlan, PolymulPlan> plan;
    std::size_t bytes;
  };
  using Entries = std::list<Entry>;

  void take_out(Entries::iterator entry, Entries& to) {
    bytes_ -= entry->bytes;
    index_.erase(entry->key);
    to.splice(to.end(), entries_, entry);
  }

  /// Takes a list of one entry, and frees those for which there is no place.
  void keep(Entries loose) {
    if (loose.front().bytes <= capacity && index_.emplace(loose.front().key, loose.begin()).second) {
      bytes_ += loose.front().bytes;
      entries_.splice(entries_.begin(), loose);
    }
    // Freeing a plan's tables waits for the GPU, so a full cache makes room for many plans at once.
    const bool is_full = bytes_ > capacity;
    while (is_full && bytes_ > capacity - capacity / 4 && entries_.size() > 1)
      take_out(std::prev(entries_.end()), loose);
    if (loose.empty()) return;
    without_gil([&] {
      loose.clear();
      // Their tables lay between those that stay, where the C library would keep the pages.
      if (is_full) malloc_trim(0);
    });
  }

  /// The most recently used comes first.
  Entries entries_;
  std::unordered_map<std::string_view, Entries::iterator> index_;
  std::size_t bytes_ = 0;
};

}  // namespace papilio::python
