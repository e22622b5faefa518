// Keeps, for each thread, the callback that may cancel the making of a plan.
#include "base/progress.hpp"

#include <utility>

#include "papilio/device.hpp"

namespace papilio {
namespace {

thread_local const std::function<bool(double)>* callback = nullptr;

}  // namespace

detail::CancellablePlanning::CancellablePlanning(const std::function<bool(double)>& goes_on) noexcept
    : outer_(std::exchange(callback, &goes_on)) {}

detail::CancellablePlanning::~CancellablePlanning() { callback = outer_; }

Progress planning_progress() { return {callback}; }

}  // namespace papilio
