// The C interface, as a C program uses it.
#include <papilio/papilio.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "expect.h"

// The transform of 1, 2, 3, 4, from the definition: the root of order 4 is 2^48.
static const uint64_t spectrum[4] = {10, 18446181119461163007U, 18446744069414584319U, 562949953421310};

static void test_ntt_calls(void) {
  int8_t values[4] = {1, 2, 3, 4};
  const papilio_view x = VECTOR(values, PAPILIO_INT8, 4);
  papilio_buffer* result = NULL;
  EXPECT_OK(papilio_ntt(&x, NULL, &result));
  EXPECT(holds(result, PAPILIO_UINT64, spectrum, sizeof spectrum));

  uint64_t reversed[4] = {spectrum[0], spectrum[2], spectrum[1], spectrum[3]};
  papilio_ntt_options options = {.size = sizeof options, .out_order = PAPILIO_ORDER_BITREV};
  EXPECT_OK(papilio_ntt(&x, &options, &result));
  EXPECT(holds(result, PAPILIO_UINT64, reversed, sizeof reversed));

  options = (papilio_ntt_options){.size = sizeof options, .in_order = PAPILIO_ORDER_BITREV};
  EXPECT_OK(papilio_intt(&VECTOR(reversed, PAPILIO_UINT64, 4), &options, &result));
  EXPECT(holds(result, PAPILIO_UINT64, (uint64_t[]){1, 2, 3, 4}, 4 * sizeof(uint64_t)));
}

static void test_ntt_plan_in_place_on_columns(void) {
  uint64_t values[4][2] = {{1, 1}, {2, 0}, {3, 0}, {4, 0}};
  const papilio_view x = {values, {PAPILIO_UINT64, 2, (int64_t[]){4, 2}, NULL}, NULL};
  papilio_ntt_options options = {.size = sizeof options, .axis_from_end = 1};
  papilio_ntt_plan* plan = NULL;
  EXPECT_OK(papilio_ntt_plan_create(NULL, &x.layout, &options, &plan));
  if (plan == NULL) return;
  EXPECT(papilio_ntt_plan_result_layout(plan)->shape[0] == 4);
  EXPECT(strlen(papilio_ntt_plan_describe(plan)) > 0);

  const size_t bytes = papilio_ntt_plan_workspace_bytes(plan);
  const papilio_run_options run = {.size = sizeof run, .workspace = malloc(bytes), .workspace_bytes = bytes};
  EXPECT_OK(papilio_ntt_plan_forward(plan, &x, &x, &run));
  for (int i = 0; i < 4; ++i) EXPECT(values[i][0] == spectrum[i] && values[i][1] == 1);
  EXPECT_OK(papilio_ntt_plan_inverse(plan, &x, &x, NULL));
  for (unsigned i = 0; i < 4; ++i) EXPECT(values[i][0] == i + 1 && values[i][1] == (i == 0));
  free(run.workspace);
  papilio_ntt_plan_destroy(plan);

  options.directions = PAPILIO_DIRECTIONS_FORWARD;
  EXPECT_OK(papilio_ntt_plan_create(NULL, &x.layout, &options, &plan));
  EXPECT_INVALID(papilio_ntt_plan_inverse(plan, &x, &x, NULL), "direction");
  papilio_ntt_plan_destroy(plan);
}

static void test_devices_and_buffers(void) {
  papilio_device_list* list = NULL;
  EXPECT_OK(papilio_device_list_create(&list));
  size_t count = 0;
  for (; papilio_device_list_at(list, count) != NULL; ++count) {
    const papilio_device_status* entry = papilio_device_list_at(list, count);
    papilio_device* device = NULL;
    EXPECT(papilio_device_open(entry->name, &device) == (entry->usable ? PAPILIO_OK : PAPILIO_ERROR_DEVICE));
    EXPECT(strlen(entry->description) > 0);
    if (device == NULL) continue;
    EXPECT(strcmp(papilio_device_name(device), entry->name) == 0);

    int16_t values[3] = {1, 2, 3};
    int16_t back[3] = {0};
    const papilio_view backwards = {back + 2, {PAPILIO_INT16, 1, (int64_t[]){3}, (int64_t[]){-1}}, NULL};
    papilio_buffer* buffer = NULL;
    EXPECT_OK(papilio_buffer_create(device, &backwards.layout, &buffer));
    EXPECT_OK(papilio_device_synchronize(device, NULL));
    papilio_device_destroy(device);
    EXPECT_OK(papilio_copy(&VECTOR(values, PAPILIO_INT16, 3), papilio_buffer_view(buffer), NULL));
    EXPECT_OK(papilio_copy(papilio_buffer_view(buffer), &backwards, NULL));
    EXPECT(back[0] == 3 && back[1] == 2 && back[2] == 1);
    papilio_buffer_destroy(buffer);
  }
  EXPECT(count >= 3);
  papilio_device_list_destroy(list);

  papilio_buffer* buffer = NULL;
  const papilio_layout too_large = {PAPILIO_UINT8, 1, (int64_t[]){INT64_C(1) << 59}, NULL};
  EXPECT_ERROR(papilio_buffer_create(NULL, &too_large, &buffer), PAPILIO_ERROR_OUT_OF_MEMORY, "");
}

static void run_backwards(void* calls, int count, papilio_task task, void* task_context) {
  ++*(int*)calls;
  while (count > 0) task(task_context, --count);
}

static int cancel(void* calls, double fraction_done) {
  EXPECT(fraction_done >= 0 && fraction_done <= 1);
  ++*(int*)calls;
  return 0;
}

static void test_callbacks(void) {
  enum { rows = 64, length = 1 << 16 };
  uint64_t* values = calloc((size_t)rows * length, sizeof *values);
  for (size_t row = 0; row < rows; ++row) values[row * length] = row;
  const papilio_view x = {values, {PAPILIO_UINT64, 2, (int64_t[]){rows, length}, NULL}, NULL};

  int executor_calls = 0;
  const papilio_cpu_options cpu = {
      .size = sizeof cpu, .executor = run_backwards, .executor_context = &executor_calls, .threads = 4};
  papilio_device* device = NULL;
  papilio_ntt_plan* plan = NULL;
  EXPECT_OK(papilio_device_open_cpu(&cpu, &device));
  EXPECT_OK(papilio_ntt_plan_create(device, &x.layout, NULL, &plan));
  papilio_device_destroy(device);
  EXPECT_OK(papilio_ntt_plan_forward(plan, &x, &x, NULL));
  EXPECT(executor_calls > 0);
  EXPECT(papilio_ntt_plan_table_bytes(plan) > 0);
  size_t wrong = 0;
  for (size_t i = 0; i < (size_t)rows * length; ++i) wrong += values[i] != i / length;
  EXPECT(wrong == 0);

  int progress_calls = 0;
  const papilio_run_options run = {
      .size = sizeof run, .progress = cancel, .progress_context = &progress_calls};
  EXPECT_ERROR(papilio_ntt_plan_forward(plan, &x, &x, &run), PAPILIO_ERROR_CANCELLED, "cancel");
  EXPECT(progress_calls == 1);
  papilio_ntt_plan_destroy(plan);
  free(values);
}

static void test_sizes_of_options(void) {
  int64_t values[2] = {1, 1};
  const papilio_view a = VECTOR(values, PAPILIO_INT64, 2);
  papilio_buffer* result = NULL;

  const papilio_convolution_options older = {.size = offsetof(papilio_convolution_options, method),
                                             .method = 77};
  EXPECT_OK(papilio_convolve(&a, &a, &older, &result));
  EXPECT(holds(result, PAPILIO_INT64, (int64_t[]){1, 2, 1}, 3 * sizeof(int64_t)));

  struct {
    papilio_convolution_options known;
    int64_t added;
  } newer = {{.size = sizeof newer, .mode = PAPILIO_MODE_VALID}, 0};
  EXPECT_OK(papilio_convolve(&a, &a, &newer.known, &result));
  EXPECT(holds(result, PAPILIO_INT64, (int64_t[]){2}, sizeof(int64_t)));
  newer.added = 1;
  EXPECT_INVALID(papilio_convolve(&a, &a, &newer.known, &result), "newer library");

  const papilio_convolution_options unsized = {.mode = PAPILIO_MODE_VALID};
  EXPECT_INVALID(papilio_convolve(&a, &a, &unsized, &result), "options.size is 0");
}

static void test_bad_arguments(void) {
  uint64_t values[4] = {0};
  const papilio_view good = VECTOR(values, PAPILIO_UINT64, 4);
  papilio_buffer* result = NULL;
  papilio_device* device = NULL;

  EXPECT_INVALID(papilio_convolve(&good, NULL, NULL, &result), "b is NULL");
  EXPECT_INVALID(papilio_ntt(&good, NULL, NULL), "result is NULL");
  EXPECT_INVALID(papilio_ntt_plan_forward(NULL, &good, &good, NULL), "plan is NULL");
  EXPECT_INVALID(papilio_device_open(NULL, &device), "name is NULL");
  EXPECT_INVALID(papilio_device_open("abacus", &device), "abacus");
  EXPECT_INVALID(papilio_ntt(&VECTOR(NULL, PAPILIO_UINT64, 4), NULL, &result), "data of x is NULL");
  EXPECT_INVALID(papilio_ntt(&VECTOR(values, PAPILIO_UINT64, 3), NULL, &result), "3");
  EXPECT_INVALID(papilio_ntt(&VECTOR(values, PAPILIO_UINT64, -4), NULL, &result), "-4");
  EXPECT_ERROR(papilio_ntt(&VECTOR(values, 0, 4), NULL, &result), PAPILIO_ERROR_INVALID_TYPE,
               "type of x is 0");
  EXPECT_ERROR(papilio_ntt(&VECTOR(values, PAPILIO_FLOAT64, 4), NULL, &result), PAPILIO_ERROR_INVALID_TYPE,
               "float64");

  papilio_view bad = good;
  bad.layout.rank = 33;
  EXPECT_INVALID(papilio_ntt(&bad, NULL, &result), "rank of x is 33");
  bad.layout.rank = -1;
  EXPECT_INVALID(papilio_ntt(&bad, NULL, &result), "rank of x is -1");
  bad.layout = (papilio_layout){.type = PAPILIO_UINT64, .rank = 1};
  EXPECT_INVALID(papilio_ntt(&bad, NULL, &result), "shape of x is NULL");

  const papilio_convolution_options mode = {.size = sizeof mode, .mode = 3};
  EXPECT_INVALID(papilio_convolve(&good, &good, &mode, &result), "options.mode is 3; use PAPILIO_MODE_FULL");
  const papilio_ntt_options axis = {.size = sizeof axis, .axis_from_end = -1};
  EXPECT_INVALID(papilio_ntt(&good, &axis, &result), "options.axis_from_end is -1");
  const papilio_ntt_options order = {.size = sizeof order, .out_order = 2};
  EXPECT_INVALID(papilio_ntt(&good, &order, &result), "options.out_order is 2");
  EXPECT(result == NULL && device == NULL);

  papilio_buffer_destroy(result);
  papilio_device_destroy(device);
}

static void test_fourier_transforms(void) {
  double signal[4] = {1, 2, 3, 4};
  double half[6] = {10, 0, -2, 2, -2, 0};
  papilio_buffer* result = NULL;
  EXPECT_OK(papilio_rfft(&VECTOR(signal, PAPILIO_FLOAT64, 4), NULL, &result));
  EXPECT(holds(result, PAPILIO_COMPLEX128, half, sizeof half));
  EXPECT_OK(papilio_irfft(&VECTOR(half, PAPILIO_COMPLEX128, 3), NULL, &result));
  EXPECT(holds(result, PAPILIO_FLOAT64, signal, sizeof signal));

  // The columns of (1 + 2i, 3 + 4i) over (5 + 6i, 7 + 8i), in place and back.
  float cells[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  const papilio_view matrix = {cells, {PAPILIO_COMPLEX64, 2, (const int64_t[]){2, 2}, NULL}, NULL};
  papilio_fft_options options = {
      .size = sizeof options, .axes = (const int64_t[]){0}, .count = 1, .norm = PAPILIO_NORM_FORWARD};
  papilio_fft_plan* plan = NULL;
  EXPECT_OK(papilio_fft_plan_create(NULL, &matrix.layout, &options, &plan));
  EXPECT_OK(papilio_fft_plan_forward(plan, &matrix, &matrix, NULL));
  EXPECT(cells[0] == 3 && cells[3] == 6 && cells[4] == -2);
  EXPECT_OK(papilio_fft_plan_inverse(plan, &matrix, &matrix, NULL));
  EXPECT(cells[0] == 1 && cells[7] == 8);
  EXPECT(strstr(papilio_fft_plan_describe(plan), "axis 0") != NULL);
  papilio_fft_plan_destroy(plan);

  // A DCT-I down the columns and a DST-I along the rows of one point, into a result with gaps.
  const double column[3] = {1, 2, 3};
  double spaced[6] = {0};
  const papilio_view in = {(void*)column, {PAPILIO_FLOAT64, 2, (const int64_t[]){3, 1}, NULL}, NULL};
  const papilio_view out = {spaced, {PAPILIO_FLOAT64, 2, in.layout.shape, (const int64_t[]){2, 1}}, NULL};
  const papilio_fft_options cosines = {
      .size = sizeof cosines,
      .count = 2,
      .kinds = (const papilio_fft_kind[]){PAPILIO_FFT_DCT1, PAPILIO_FFT_DST1},
      .out_layout = &out.layout};
  EXPECT_OK(papilio_fft_plan_create(NULL, &in.layout, &cosines, &plan));
  EXPECT_OK(papilio_fft_plan_forward(plan, &in, &out, NULL));
  EXPECT(spaced[0] == 16 && spaced[1] == 0 && spaced[2] == -4 && spaced[4] == 0);
  papilio_fft_plan_destroy(plan);

  options.count = 0;
  EXPECT_INVALID(papilio_fft(&matrix, &options, &result), "options.count is 0");
  int64_t length = 0;
  EXPECT_OK(papilio_next_fast_len(13, 1, &length));
  EXPECT(length == 15);
}

static void* fail_on_this_thread(void* unused) {
  papilio_device* device = NULL;
  EXPECT(strlen(papilio_error_message()) == 0);
  EXPECT_INVALID(papilio_device_open("second", &device), "second");
  return unused;
}

static void test_each_thread_has_its_own_message(void) {
  papilio_device* device = NULL;
  EXPECT_INVALID(papilio_device_open("first", &device), "first");
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, fail_on_this_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
  EXPECT_OK(papilio_device_synchronize(NULL, NULL));
  EXPECT(strstr(papilio_error_message(), "first") != NULL);
}

int main(void) {
  test_fourier_transforms();
  test_ntt_calls();
  test_ntt_plan_in_place_on_columns();
  test_devices_and_buffers();
  test_callbacks();
  test_sizes_of_options();
  test_bad_arguments();
  test_each_thread_has_its_own_message();
  return summary();
}
