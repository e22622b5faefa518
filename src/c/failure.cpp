// Turns C++ exceptions into statuses, and keeps each thread's latest.
#include <exception>
#include <new>

#include "c/bridge.hpp"

namespace papilio::c {
namespace {

// Holding the exception keeps its text alive, so recording a failure allocates nothing.
thread_local std::exception_ptr latest_failure;
thread_local const char* latest_message = "";

}  // namespace

papilio_status record_failure() noexcept {
  latest_failure = std::current_exception();
  try {
    throw;
  } catch (const Error& error) {
    latest_message = error.what();
    return static_cast<papilio_status>(error.code());
  } catch (const std::bad_alloc&) {
    latest_message = "out of memory";
    return PAPILIO_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    latest_message = error.what();
  } catch (...) {
    latest_message = "a callback threw an exception of unknown type";
  }
  return PAPILIO_ERROR_UNEXPECTED;
}

}  // namespace papilio::c

const char* papilio_error_message() { return papilio::c::latest_message; }
