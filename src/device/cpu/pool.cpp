// Starts threads, and hands work to them through semaphores.
#include "device/cpu/pool.hpp"

#include <pthread.h>
#include <semaphore.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>

#include "base/fail.hpp"
#include "device/cpu/cores.hpp"

namespace papilio::cpu {
namespace {

using Clock = std::chrono::steady_clock;

/// Waking a sleeping thread takes some tens of microseconds, so a thread polls this long for the next loop.
/// It yields its core meanwhile to any thread that has work.
constexpr std::chrono::microseconds helper_polls{1000};
/// A caller polls this long for a helper's last task. It does not yield, which would cost it a time slice.
constexpr std::chrono::microseconds caller_polls{200};
/// If another thread has kept the core this long after such a yield, the machine is busy, and splitting work
/// only adds to its load. The helper then takes no offer for a while.
constexpr std::chrono::microseconds busy_yield{500};
constexpr std::chrono::milliseconds helper_rests{50};
constexpr std::chrono::milliseconds idle_interval{20};
/// Stacks count against a limit on data. No routine has more than some tens of kilobytes on one.
constexpr std::size_t stack_bytes = 1 << 20;

/// A POSIX semaphore, whose post makes no system call unless a thread sleeps on it.
class Semaphore {
 public:
  Semaphore() { sem_init(&semaphore_, 0, 0); }
  ~Semaphore() { sem_destroy(&semaphore_); }
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;

  void post() { sem_post(&semaphore_); }
  bool try_take() { return sem_trywait(&semaphore_) == 0; }
  /// `take` and `take_within` sleep, and a signal may end them early.
  void take() { sem_wait(&semaphore_); }
  /// The deadline is on the wall clock, since ThreadSanitizer does not know sem_clockwait. If that clock is
  /// set meanwhile, a post still ends the wait.
  bool take_within(Clock::duration time) {
    const auto end = (std::chrono::system_clock::now() + time).time_since_epoch();
    const auto seconds = std::chrono::floor<std::chrono::seconds>(end);
    const timespec deadline{seconds.count(), std::chrono::nanoseconds(end - seconds).count()};
    return sem_timedwait(&semaphore_, &deadline) == 0;
  }

 private:
  sem_t semaphore_{};
};

}  // namespace

/// A helper thread. It lasts as long as the process.
class Pool::Thread {
 public:
  static Thread* start() {
    auto thread = std::make_unique<Thread>();
    const cpu_set_t cores = allowed_cores();
    pthread_attr_t attributes{};
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_t handle{};
    const auto run = [](void* self) -> void* { static_cast<Thread*>(self)->help(); };
    const int status = pthread_create(&handle, &attributes, run, thread.get());
    pthread_attr_destroy(&attributes);
    if (status != 0) {
      fail(ErrorCode::out_of_memory, "cannot start a thread (", std::generic_category().message(status),
           "); ask for fewer threads, or raise the limit on processes or memory");
    }
    // A new thread inherits the cores of its creator, which may be pinned to one.
    pthread_setaffinity_np(handle, sizeof cores, &cores);
    pthread_setname_np(handle, "papilio");
    pthread_detach(handle);
    return thread.release();
  }

  /// A caller holds the thread from before its offer until after `release`.
  [[nodiscard]] bool is_held() const { return is_held_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool try_hold(Clock::time_point now) {
    return !is_held() && now >= rests_until_.load(std::memory_order_relaxed) && !is_held_.exchange(true);
  }

  void offer(const std::function<void(int)>& serve, int seat) {
    serve_ = &serve;
    seat_ = seat;
    is_offered_ = true;
    if (sleeps_ && sleeps_.exchange(false)) alarm_.post();
  }

  /// Withdraws the offer, or else waits until it has been served. A child of fork does not wait.
  void release(const Helpers& holder, const std::function<void()>& idle) {
    if (!take_offer()) {
      const Clock::time_point end = Clock::now() + caller_polls;
      while (!(Clock::now() < end ? finished_.try_take() : finished_.take_within(idle_interval))) {
        if (holder.are_lost()) return;
        if (Clock::now() > end + idle_interval) idle();
      }
    }
    is_held_.store(false, std::memory_order_release);
  }

  /// Prefetches the cache line that `release` reads, so that the misses for many threads overlap.
  void prefetch() const { __builtin_prefetch(&is_offered_, 1); }

  std::atomic<Thread*> next = nullptr;
  /// Links the threads that one caller holds.
  Thread* seated_before = nullptr;

 private:
  /// Either the thread gets an offer, to serve it, or the caller does, to withdraw it.
  bool take_offer() { return is_offered_.load(std::memory_order_relaxed) && is_offered_.exchange(false); }

  bool polls_for_offer() {
    const Clock::time_point start = Clock::now();
    for (Clock::time_point now = start; now - start < helper_polls;) {
      if (take_offer()) return true;
      std::this_thread::yield();
      const Clock::time_point before = std::exchange(now, Clock::now());
      if (now - before < busy_yield) continue;
      rests_until_.store(now + helper_rests, std::memory_order_relaxed);
      break;
    }
    return false;
  }

  [[noreturn]] void help() {
    for (;;) {
      if (polls_for_offer()) {
        (*serve_)(seat_);
        finished_.post();
        continue;
      }
      // The thread sees a new offer here, or else the caller sees that it sleeps.
      sleeps_ = true;
      if (!is_offered_) alarm_.take();
      sleeps_ = false;
    }
  }

  std::atomic<bool> is_held_ = false;
  std::atomic<Clock::time_point> rests_until_ = Clock::time_point();
  /// The thread polls this line of the cache, so what only callers touch lies before it.
  alignas(128) std::atomic<bool> is_offered_ = false;
  std::atomic<bool> sleeps_ = false;
  int seat_ = 0;
  const std::function<void(int)>* serve_ = nullptr;
  Semaphore finished_;
  Semaphore alarm_;
};

Pool& Pool::instance() {
  static constinit Pool pool;
  // A child of fork has none of the threads.
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] {
    pool.first_ = nullptr;
    pool.size_ = 0;
    ++pool.generation_;
  });
  return pool;
}

void Pool::provide(int wanted) {
  static const cpu_set_t cores = allowed_cores();
  static const int spare_cores = CPU_COUNT(&cores) - 1;
  const int max_size = std::max(wanted, spare_cores);
  if (size_ >= max_size) return;
  std::atomic<Thread*>* end = &first_;
  for (Thread* thread = first_; thread != nullptr && wanted > 0; thread = *end) {
    wanted -= thread->is_held() ? 0 : 1;
    end = &thread->next;
  }
  for (; wanted > 0 && size_ < max_size; --wanted, ++size_) {
    Thread* const thread = Thread::start();
    for (Thread* other = nullptr; !end->compare_exchange_strong(other, thread); other = nullptr)
      end = &other->next;
  }
}

Helpers::Helpers(Pool& pool, int wanted, const std::function<void(int)>& serve)
    : pool_(pool), generation_(pool.generation_), wanted_(wanted), serve_(serve) {
  pool.provide(wanted);
  recruit();
}

void Helpers::recruit() noexcept {
  if (seated_ == wanted_) return;
  const Clock::time_point now = Clock::now();
  for (Pool::Thread* thread = pool_.first_; seated_ < wanted_ && thread != nullptr; thread = thread->next) {
    if (!thread->try_hold(now)) continue;
    thread->seated_before = std::exchange(last_seated_, thread);
    thread->offer(serve_, ++seated_);
  }
}

void Helpers::finish(const std::function<void()>& idle) noexcept {
  for (const Pool::Thread* thread = last_seated_; thread != nullptr; thread = thread->seated_before)
    thread->prefetch();
  while (last_seated_ != nullptr)
    std::exchange(last_seated_, last_seated_->seated_before)->release(*this, idle);
}

}  // namespace papilio::cpu
