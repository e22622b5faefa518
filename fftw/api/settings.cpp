// The functions on the library's own state: its threads, its wisdom and its version.
#include <cstdio>
#include <cstring>
#include <memory>

#include "failure.hpp"
#include "precision.hpp"
#include "threads.hpp"
#include "wisdom.hpp"

namespace {

using papilio::fftw::or_stop;
using papilio::fftw::or_zero;

/// It is never destroyed, since programs export their wisdom as they exit.
papilio::fftw::Wisdom& wisdom() {
  static auto* const kept = new papilio::fftw::Wisdom(API_PREFIX "wisdom");
  return *kept;
}

template <class Next>
int import_letters(const Next& next) {
  return or_zero([&] { return wisdom().read(next) ? 1 : 0; });
}

}  // namespace

// A program that was linked to FFTW has room for only as many letters as FFTW's strings have, which for the
// version of a build with SSE2 and AVX is 20.
const char API(version)[] = "fftw-3.3.10-papilio";
const char API(cc)[] = "c++";
const char API(codelet_optim)[] = "";

int API(init_threads)() { return 1; }

void API(plan_with_nthreads)(int threads) { papilio::fftw::set_planner_threads(threads); }

int API(planner_nthreads)() { return papilio::fftw::planner_threads(); }

void API(make_planner_thread_safe)() {}

void API(threads_set_callback)(papilio::fftw::ParallelLoop parallel_loop, void* data) {
  papilio::fftw::set_parallel_loop(parallel_loop, data);
}

void API(set_timelimit)(double /*seconds*/) {}

void API(cleanup)() {
  API(forget_wisdom)();
  API(plan_with_nthreads)(1);
}

void API(cleanup_threads)() { API(cleanup)(); }

int API(import_wisdom)(API(read_char_func) read_char, void* data) {
  return import_letters([&] { return read_char(data); });
}

int API(import_wisdom_from_file)(FILE* file) {
  return file == nullptr ? 0 : import_letters([&] { return std::fgetc(file); });
}

int API(import_wisdom_from_filename)(const char* path) {
  FILE* const file = std::fopen(path, "re");
  if (file == nullptr) return 0;
  const int is_read = API(import_wisdom_from_file)(file);
  std::fclose(file);
  return is_read;
}

int API(import_wisdom_from_string)(const char* text) {
  if (text == nullptr) return 0;
  return import_letters([&] { return *text == '\0' ? EOF : static_cast<unsigned char>(*text++); });
}

int API(import_system_wisdom)() {
  return API(import_wisdom_from_filename)(sizeof(Real) == sizeof(float) ? "/etc/fftw/wisdomf"
                                                                        : "/etc/fftw/wisdom");
}

void API(export_wisdom)(API(write_char_func) write_char, void* data) {
  for (const char letter : or_stop([] { return wisdom().text(); })) write_char(letter, data);
}

void API(export_wisdom_to_file)(FILE* file) {
  or_stop([&] { std::fputs(wisdom().text().c_str(), file); });
}

int API(export_wisdom_to_filename)(const char* path) {
  FILE* const file = std::fopen(path, "we");
  if (file == nullptr) return 0;
  API(export_wisdom_to_file)(file);
  const bool is_written = std::ferror(file) == 0;
  return std::fclose(file) == 0 && is_written ? 1 : 0;
}

char* API(export_wisdom_to_string)() {
  return or_zero([] { return strdup(wisdom().text().c_str()); });
}

void API(forget_wisdom)() {
  or_stop([] { wisdom().forget(); });
}
