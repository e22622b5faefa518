// Gives a graph a user object that owns a plan.
#include "backend/cuda/graphs.hpp"

#include <list>
#include <mutex>
#include <thread>

namespace papilio::cuda {
namespace {

/// A list of one, which can move to another list without allocating.
using Owners = std::list<std::shared_ptr<const void>>;

/// The driver ends a user object on a thread that must not call the driver, and freeing a plan's tables does.
/// So plans are let go on a thread that lasts while there are any.
class Retired {
 public:
  static void add(void* owners) noexcept {
    static auto* const retired = new (std::nothrow) Retired;
    if (retired != nullptr) retired->take(std::unique_ptr<Owners>(static_cast<Owners*>(owners)));
  }

 private:
  void take(std::unique_ptr<Owners> owners) noexcept {
    const std::scoped_lock lock(mutex_);
    owners_.splice(owners_.end(), *owners);
    if (has_thread_) return;
    try {
      std::thread(&Retired::let_go, this).detach();
      has_thread_ = true;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): they stay until a thread does start.
    }
  }

  void let_go() {
    for (;;) {
      Owners taken;  // It outlives the lock.
      const std::scoped_lock lock(mutex_);
      taken.swap(owners_);
      has_thread_ = !taken.empty();
      if (!has_thread_) return;
    }
  }

  std::mutex mutex_;
  Owners owners_;
  bool has_thread_ = false;
};

}  // namespace

void keep_with_graph(const DriverApi& api, Handle graph, const std::shared_ptr<const void>& owner) {
  auto owners = std::make_unique<Owners>(1, owner);
  Handle object = nullptr;
  api.check(api.create_user_object(&object, owners.get(), Retired::add, 1, user_object_no_destructor_sync),
            "keep a plan for a graph");
  std::ignore = owners.release();
  const Status status = api.retain_user_object(graph, object, 1, graph_user_object_move);
  if (status != 0) api.release_user_object(object, 1);
  api.check(status, "keep a plan for a graph");
}

}  // namespace papilio::cuda
