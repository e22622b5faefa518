// Keeps each thread's callback for the plans that it makes.
#include "runtime/planning.hpp"

#include <utility>

namespace papilio {
namespace {

thread_local const std::function<bool(double)>* callback = nullptr;

}  // namespace

detail::CancellablePlanning::CancellablePlanning(const std::function<bool(double)>& goes_on) noexcept
    : outer_(std::exchange(callback, &goes_on)) {}

detail::CancellablePlanning::~CancellablePlanning() { callback = outer_; }

Progress planning_progress() { return {callback}; }

}  // namespace papilio
