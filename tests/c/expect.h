// The checks of a test program in C.
#ifndef PAPILIO_TESTS_C_EXPECT_H
#define PAPILIO_TESTS_C_EXPECT_H

#include <papilio/papilio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int passed = 0;
static int failed = 0;

static inline void record(int holds, const char* claim, int line) {
  if (holds) {
    ++passed;
  } else {
    ++failed;
    printf("line %d: %s\n  the latest message: %s\n", line, claim, papilio_error_message());
  }
}

static inline int fails_with(papilio_status status, papilio_status expected, const char* words) {
  return status == expected && strstr(papilio_error_message(), words) != NULL;
}

#define EXPECT(claim) record(claim, #claim, __LINE__)
#define EXPECT_OK(call) EXPECT((call) == PAPILIO_OK)
#define EXPECT_ERROR(call, status, words) EXPECT(fails_with(call, status, words))
#define EXPECT_INVALID(call, words) EXPECT_ERROR(call, PAPILIO_ERROR_INVALID_VALUE, words)
#define VECTOR(values, type, length) \
  ((papilio_view){values, {type, 1, (const int64_t[]){length}, NULL}, NULL})

/// Destroys the buffer.
static inline int holds(papilio_buffer* buffer, papilio_type type, const void* expected, size_t bytes) {
  const papilio_view* view = papilio_buffer_view(buffer);
  const int same = view != NULL && view->layout.type == type && memcmp(view->data, expected, bytes) == 0;
  papilio_buffer_destroy(buffer);
  return same;
}

/// Prints the counts, and gives the exit status.
static inline int summary(void) {
  printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif  // PAPILIO_TESTS_C_EXPECT_H
