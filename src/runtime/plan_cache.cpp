// Keeps and evicts cached plans.
#include "runtime/plan_cache.hpp"

#include <malloc.h>
#include <pthread.h>

#include <algorithm>

namespace papilio::detail {

namespace {

/// More would keep more plans of the longest transforms.
constexpr std::size_t shared_capacity = std::size_t{256} << 20;
/// Charged for each plan beside its tables: more than its recipe and key take, and it caps their number.
constexpr std::size_t entry_bytes = std::size_t{128} << 10;
/// A plan that exceeds the capacity is charged this part of it, so that a transform and its inverse both
/// stay.
constexpr std::size_t oversize_share = 3;
constexpr std::size_t min_trimmed_bytes = shared_capacity / 8;

}  // namespace

PlanCache& PlanCache::shared() {
  // Never destroyed: at exit a GPU's driver may be gone, and a daemon thread may still be running a plan.
  static PlanCache* const cache = [] {
    static PlanCache* made = nullptr;
    made = new PlanCache(shared_capacity);
    const auto unlock = [] { made->mutex_.unlock(); };
    pthread_atfork([] { made->mutex_.lock(); }, unlock, unlock);
    return made;
  }();
  return *cache;
}

std::shared_ptr<const void> PlanCache::find_any(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const auto found = index_.find(key);
  if (found == index_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->plan;
}

PlanCache::Evicted PlanCache::keep(std::string_view key, std::shared_ptr<const void> plan,
                                   std::size_t table_bytes) {
  Evicted loose{{std::string(key), std::move(plan), entry_bytes + table_bytes}};
  const std::scoped_lock lock(mutex_);
  Entry& entry = loose.front();
  if (const auto found = index_.find(key); found != index_.end()) {
    if (found->second->plan) return loose;
    Evicted mark;
    evict(found->second, mark);
    entry.bytes = std::min(entry.bytes, capacity_ / oversize_share);
  } else if (entry.bytes > capacity_) {
    // The caller still holds the plan.
    entry = {std::move(entry.key), nullptr, entry_bytes};
  }
  index_.emplace(entry.key, loose.begin());
  bytes_ += entry.bytes;
  entries_.splice(entries_.begin(), loose);
  make_room(loose);
  return loose;
}

PlanCache::Evicted PlanCache::recount(std::string_view key, std::size_t table_bytes) {
  Evicted evicted;
  const std::scoped_lock lock(mutex_);
  const auto found = index_.find(key);
  if (found == index_.end()) return evicted;
  Entry& entry = *found->second;
  bytes_ += entry_bytes + table_bytes - entry.bytes;
  entry.bytes = entry_bytes + table_bytes;
  if (entry.bytes > capacity_) evict(found->second, evicted);
  make_room(evicted);
  return evicted;
}

void PlanCache::evict(Evicted::iterator entry, Evicted& evicted) {
  bytes_ -= entry->bytes;
  index_.erase(entry->key);
  evicted.splice(evicted.end(), entries_, entry);
}

// Freeing a plan's tables waits for the GPU, so a full cache makes room for many plans at once.
void PlanCache::make_room(Evicted& evicted) {
  if (bytes_ <= capacity_) return;
  while (bytes_ > capacity_ - capacity_ / 4 && entries_.size() > 1) evict(std::prev(entries_.end()), evicted);
}

void PlanCache::free(Evicted evicted) {
  std::size_t table_bytes = 0;
  for (const Entry& entry : evicted) table_bytes += entry.bytes - entry_bytes;
  evicted.clear();
  // Their tables lay between those that stay, where the C library would keep the pages. The next plans soon
  // take those of small tables.
  if (table_bytes >= min_trimmed_bytes) malloc_trim(0);
}

std::pair<std::size_t, std::size_t> PlanCache::usage() {
  const std::scoped_lock lock(mutex_);
  return {entries_.size(), bytes_};
}

}  // namespace papilio::detail
