// Gives a graph a user object that owns a plan.
#include "device/cuda/graphs.hpp"

#include <atomic>
#include <tuple>

namespace papilio::cuda {
namespace {

struct Kept {
  std::shared_ptr<const void> owner;
  Kept* next = nullptr;
};

/// A lock-free stack. It is only ever emptied at once, so it has no ABA problem.
std::atomic<Kept*> retired = nullptr;

void retire(void* data) noexcept {
  auto* const kept = static_cast<Kept*>(data);
  while (!retired.compare_exchange_weak(kept->next, kept)) {
  }
}

}  // namespace

bool free_retired() noexcept {
  Kept* const first = retired.exchange(nullptr);
  for (Kept* kept = first; kept != nullptr;) kept = std::unique_ptr<Kept>(kept)->next;
  return first != nullptr;
}

void keep_with_graph(const DriverApi& api, Handle graph, const std::shared_ptr<const void>& owner) {
  auto kept = std::make_unique<Kept>(Kept{owner});
  Handle object = nullptr;
  api.check(api.create_user_object(&object, kept.get(), retire, 1, user_object_no_destructor_sync),
            "keep a plan for a graph");
  std::ignore = kept.release();
  const Status status = api.retain_user_object(graph, object, 1, graph_user_object_move);
  if (status != 0) api.release_user_object(object, 1);
  api.check(status, "keep a plan for a graph");
}

}  // namespace papilio::cuda
