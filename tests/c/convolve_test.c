// Convolution through the C interface.
#include <float.h>
#include <math.h>
#include <papilio/papilio.h>
#include <stdlib.h>
#include <string.h>

#include "expect.h"

static void test_modes_and_types(void) {
  int32_t a_values[4] = {1, 2, 3, 4};
  uint8_t b_values[3] = {1, 10, 100};
  const papilio_view a = VECTOR(a_values, PAPILIO_INT32, 4);
  const papilio_view b = VECTOR(b_values, PAPILIO_UINT8, 3);
  const int64_t full[6] = {1, 12, 123, 234, 340, 400};
  papilio_buffer* result = NULL;

  EXPECT_OK(papilio_convolve(&a, &b, NULL, &result));
  EXPECT(holds(result, PAPILIO_INT64, full, sizeof full));

  papilio_convolution_options options = {.size = sizeof options, .mode = PAPILIO_MODE_SAME};
  EXPECT_OK(papilio_convolve(&a, &b, &options, &result));
  EXPECT(holds(result, PAPILIO_INT64, full + 1, 4 * sizeof *full));

  options.mode = PAPILIO_MODE_VALID;
  options.dtype = PAPILIO_UINT8;
  EXPECT_OK(papilio_convolve(&a, &b, &options, &result));
  EXPECT(holds(result, PAPILIO_UINT8, (uint8_t[]){123, 234}, 2));

  options.dtype = PAPILIO_INT8;
  EXPECT_ERROR(papilio_convolve(&a, &b, &options, &result), PAPILIO_ERROR_OVERFLOW, "int8");
  EXPECT(result == NULL);
}

static void test_plan(papilio_convolution_method method) {
  // Seen through its strides, this is {{1, 2, 3}, {4, 5, 6}}.
  double a_values[6] = {4, 1, 5, 2, 6, 3};
  float b_values[2] = {1, 10};
  const double expected[8] = {1, 12, 23, 30, 4, 45, 56, 60};
  double out_values[8] = {0};
  const papilio_view a = {a_values + 1, {PAPILIO_FLOAT64, 2, (int64_t[]){2, 3}, (int64_t[]){-1, 2}}, NULL};
  const papilio_view b = {b_values, {PAPILIO_FLOAT32, 2, (int64_t[]){1, 2}, NULL}, NULL};

  const papilio_convolution_options options = {.size = sizeof options, .method = method};
  papilio_convolution_plan* plan = NULL;
  EXPECT_OK(papilio_convolution_plan_create(NULL, &a.layout, &b.layout, &options, &plan));
  if (plan == NULL) return;
  const papilio_view out = {out_values, *papilio_convolution_plan_result_layout(plan), NULL};
  EXPECT(out.layout.type == PAPILIO_FLOAT64 && out.layout.rank == 2);
  EXPECT(out.layout.shape[0] == 2 && out.layout.shape[1] == 4 && out.layout.strides[0] == 4);
  EXPECT(strlen(papilio_convolution_plan_describe(plan)) > 0);
  EXPECT(papilio_convolution_plan_table_bytes(plan) < 1 << 20);

  const size_t bytes = papilio_convolution_plan_workspace_bytes(plan);
  const papilio_run_options run = {.size = sizeof run, .workspace = malloc(bytes), .workspace_bytes = bytes};
  papilio_report report = {.size = sizeof report};
  EXPECT_OK(papilio_convolution_plan_run(plan, &a, &b, &out, &run, &report));
  EXPECT(report.size == sizeof report && report.method == method && report.workspace_bytes == bytes);
  for (int i = 0; i < 8; ++i) EXPECT(fabs(out_values[i] - expected[i]) < 1e-12);

  report = (papilio_report){.size = offsetof(papilio_report, method), .method = 77};
  EXPECT_OK(papilio_convolution_plan_run(plan, &a, &b, &out, NULL, &report));
  EXPECT(report.method == 77);
  report.size = 0;
  EXPECT_INVALID(papilio_convolution_plan_run(plan, &a, &b, &out, NULL, &report), "report.size is 0");

  free(run.workspace);
  papilio_convolution_plan_destroy(plan);
}

static void test_boundaries(void) {
  const papilio_view a = VECTOR(((int8_t[]){1, 2, 3, 4}), PAPILIO_INT8, 4);
  const papilio_view b = VECTOR(((int8_t[]){1, 10, 100}), PAPILIO_INT8, 3);
  const int64_t expected[6][6] = {[PAPILIO_BOUNDARY_ZERO] = {1, 12, 123, 234, 340, 400},
                                  [PAPILIO_BOUNDARY_WRAP] = {341, 412, 123, 234, 341, 412},
                                  [PAPILIO_BOUNDARY_REFLECT] = {211, 112, 123, 234, 344, 443},
                                  [PAPILIO_BOUNDARY_MIRROR] = {321, 212, 123, 234, 343, 432},
                                  [PAPILIO_BOUNDARY_NEAREST] = {111, 112, 123, 234, 344, 444},
                                  [PAPILIO_BOUNDARY_CONSTANT] = {1, 12, 123, 234, 340, 400}};
  for (papilio_boundary boundary = 0; boundary < 6; ++boundary) {
    const papilio_convolution_options options = {.size = sizeof options, .boundary = boundary};
    papilio_buffer* result = NULL;
    EXPECT_OK(papilio_convolve(&a, &b, &options, &result));
    EXPECT(holds(result, PAPILIO_INT64, expected[boundary], sizeof expected[boundary]));
  }
}

/// 0 convolved with 1 1 starts with the fill.
static void test_fill(papilio_type type, const void* fill, size_t bytes, papilio_type input_type) {
  const papilio_view a = VECTOR((double[]){0}, input_type, 1);
  const papilio_view b = VECTOR(((uint8_t[]){1, 1}), PAPILIO_UINT8, 2);
  const papilio_convolution_options options = {.size = sizeof options,
                                               .dtype = type,
                                               .method = PAPILIO_CONVOLUTION_DIRECT,
                                               .boundary = PAPILIO_BOUNDARY_CONSTANT,
                                               .fill = fill,
                                               .fill_type = type};
  papilio_buffer* result = NULL;
  EXPECT_OK(papilio_convolve(&a, &b, &options, &result));
  EXPECT(holds(result, type, fill, bytes));
}

static void test_axes_and_windows(void) {
  const papilio_view a = {(int32_t[]){1, 2, 3, 4, 5, 6}, {PAPILIO_INT32, 2, (int64_t[]){2, 3}, NULL}, NULL};
  const papilio_view b = {(int32_t[]){1, 10, 0, 1}, {PAPILIO_INT32, 2, (int64_t[]){2, 2}, NULL}, NULL};
  papilio_buffer* result = NULL;

  papilio_convolution_options options = {.size = sizeof options, .axes = (int64_t[]){-1}, .count = 1};
  EXPECT_OK(papilio_convolve(&a, &b, &options, &result));
  EXPECT(holds(result, PAPILIO_INT64, (int64_t[]){1, 12, 23, 30, 0, 4, 5, 6}, 8 * sizeof(int64_t)));

  // The full result is {{1, 12, 23, 30}, {4, 46, 58, 63}, {0, 4, 5, 6}}.
  options.axes = NULL;
  options.window = (papilio_slice[]){{1, 2}, {-2, INT64_MAX}};
  options.count = 2;
  EXPECT_OK(papilio_convolve(&a, &b, &options, &result));
  EXPECT(holds(result, PAPILIO_INT64, (int64_t[]){58, 63}, 2 * sizeof(int64_t)));
  options.axes = (int64_t[]){1, 0};
  EXPECT_OK(papilio_convolve(&a, &b, &options, &result));
  EXPECT(holds(result, PAPILIO_INT64, (int64_t[]){46, 4}, 2 * sizeof(int64_t)));

  options.mode = PAPILIO_MODE_SAME;
  EXPECT_INVALID(papilio_convolve(&a, &b, &options, &result), "window");
  options.count = 0;
  EXPECT_INVALID(papilio_convolve(&a, &b, &options, &result), "options.count is 0");
  options = (papilio_convolution_options){.size = sizeof options, .count = 1};
  EXPECT_INVALID(papilio_convolve(&a, &b, &options, &result), "options.count is 1");
}

static void test_nans_and_subnormals(void) {
  papilio_convolution_options options = {.size = sizeof options,
                                         .mode = PAPILIO_MODE_VALID,
                                         .method = PAPILIO_CONVOLUTION_DIRECT,
                                         .nan = PAPILIO_NAN_INTERPOLATE};
  const papilio_view ones = VECTOR(((double[]){1, 1}), PAPILIO_FLOAT64, 2);
  papilio_buffer* result = NULL;
  EXPECT_OK(
      papilio_convolve(&VECTOR(((double[]){1, 2, NAN, 4}), PAPILIO_FLOAT64, 4), &ones, &options, &result));
  EXPECT(holds(result, PAPILIO_FLOAT64, (double[]){3, 4, 8}, 3 * sizeof(double)));

  const papilio_view tiny = VECTOR(((double[]){DBL_MIN / 2, DBL_MIN / 2}), PAPILIO_FLOAT64, 2);
  options.nan = PAPILIO_NAN_PROPAGATE;
  EXPECT_OK(papilio_convolve(&tiny, &ones, &options, &result));
  EXPECT(holds(result, PAPILIO_FLOAT64, (double[]){DBL_MIN}, sizeof(double)));
  options.subnormals = PAPILIO_SUBNORMALS_FLUSH;
  EXPECT_OK(papilio_convolve(&tiny, &ones, &options, &result));
  EXPECT(holds(result, PAPILIO_FLOAT64, (double[]){0}, sizeof(double)));
}

static void test_correlation(void) {
  // 1 + 2i and 3 + 4i, with 1 and i.
  const papilio_view a = VECTOR(((float[]){1, 2, 3, 4}), PAPILIO_COMPLEX64, 2);
  const papilio_view b = VECTOR(((float[]){1, 0, 0, 1}), PAPILIO_COMPLEX64, 2);
  const float expected[6] = {2, -1, 5, -1, 3, 4};
  papilio_convolution_options options = {.size = sizeof options, .method = PAPILIO_CONVOLUTION_DIRECT};
  papilio_buffer* result = NULL;
  EXPECT_OK(papilio_correlate(&a, &b, &options, &result));
  EXPECT(holds(result, PAPILIO_COMPLEX64, expected, sizeof expected));
  options.correlate = 1;
  EXPECT_OK(papilio_convolve(&a, &b, &options, &result));
  EXPECT(holds(result, PAPILIO_COMPLEX64, expected, sizeof expected));
}

static void test_memory_limit(void) {
  const papilio_layout a = {PAPILIO_FLOAT32, 2, (int64_t[]){4000, 4000}, NULL};
  const papilio_layout b = {PAPILIO_FLOAT32, 2, (int64_t[]){63, 63}, NULL};
  papilio_convolution_options options = {
      .size = sizeof options, .method = PAPILIO_CONVOLUTION_TRANSFORM, .max_memory = 1 << 20};
  papilio_convolution_plan* plan = NULL;
  EXPECT_OK(papilio_convolution_plan_create(NULL, &a, &b, &options, &plan));
  EXPECT(papilio_convolution_plan_workspace_bytes(plan) <= options.max_memory);
  papilio_convolution_plan_destroy(plan);
  options.max_memory = 100;
  EXPECT_INVALID(papilio_convolution_plan_create(NULL, &a, &b, &options, &plan), "max_memory is 100 bytes");
}

static void test_convolver(papilio_convolution_method method) {
  double b_values[2] = {1, 10};
  double a_values[5];
  double out_values[5];
  const papilio_view a = VECTOR(a_values, PAPILIO_FLOAT64, 5);
  const papilio_view b = VECTOR(b_values, PAPILIO_FLOAT64, 2);
  const papilio_convolution_options options = {
      .size = sizeof options, .mode = PAPILIO_MODE_SAME, .method = method, .correlate = 1};
  papilio_convolver* convolver = NULL;
  EXPECT_OK(papilio_convolver_create(NULL, &a.layout, &b, &options, NULL, &convolver));
  if (convolver == NULL) return;
  b_values[0] = b_values[1] = NAN;
  const papilio_view out = {out_values, *papilio_convolver_result_layout(convolver), NULL};
  EXPECT(out.layout.type == PAPILIO_FLOAT64 && out.layout.rank == 1 && out.layout.shape[0] == 5);
  EXPECT(strlen(papilio_convolver_describe(convolver)) > 0);
  EXPECT(papilio_convolver_table_bytes(convolver) >= sizeof b_values);

  const size_t bytes = papilio_convolver_workspace_bytes(convolver);
  const papilio_run_options run = {.size = sizeof run, .workspace = malloc(bytes), .workspace_bytes = bytes};
  for (int scale = 1; scale <= 2; ++scale) {
    for (int i = 0; i < 5; ++i) a_values[i] = scale * (i + 1);
    papilio_report report = {.size = sizeof report};
    EXPECT_OK(papilio_convolver_run(convolver, &a, &out, &run, &report));
    EXPECT(report.method == method && report.workspace_bytes == bytes);
    for (int i = 0; i < 5; ++i) EXPECT(fabs(out_values[i] - scale * (10 + 11 * i)) < 1e-12);
  }
  EXPECT_INVALID(papilio_convolver_run(convolver, &b, &out, NULL, NULL), "shape");
  free(run.workspace);
  papilio_convolver_destroy(convolver);

  EXPECT_INVALID(papilio_convolver_create(NULL, &a.layout, NULL, NULL, NULL, &convolver), "b is NULL");
  EXPECT(convolver == NULL && papilio_convolver_result_layout(convolver) == NULL);
  EXPECT_INVALID(papilio_convolver_run(convolver, &a, &a, NULL, NULL), "convolver is NULL");
}

static void test_exact(papilio_convolution_method method) {
  // The sums are 1 + 2^-24 + 2^-60, and its negative. Through a double, the first would round to 1.
  const float cells[6] = {1, 0x1p-24F, 0x1p-60F, -1, -0x1p-24F, -0x1p-60F};
  const papilio_view a = {(void*)cells, {PAPILIO_FLOAT32, 2, (int64_t[]){2, 3}, NULL}, NULL};
  const papilio_view b = {(float[]){1, 1, 1}, {PAPILIO_FLOAT32, 2, (int64_t[]){1, 3}, NULL}, NULL};
  const float next = 1 + FLT_EPSILON;
  const float expected[4][2] = {[PAPILIO_ROUNDING_NEAREST] = {next, -next},
                                [PAPILIO_ROUNDING_UP] = {next, -1},
                                [PAPILIO_ROUNDING_DOWN] = {1, -next},
                                [PAPILIO_ROUNDING_ZERO] = {1, -1}};
  for (papilio_rounding rounding = 0; rounding < 4; ++rounding) {
    const papilio_convolution_options options = {.size = sizeof options,
                                                 .mode = PAPILIO_MODE_VALID,
                                                 .method = method,
                                                 .exact = 1,
                                                 .rounding = rounding};
    papilio_buffer* result = NULL;
    EXPECT_OK(papilio_convolve(&a, &b, &options, &result));
    EXPECT(holds(result, PAPILIO_FLOAT32, expected[rounding], sizeof expected[rounding]));
  }
}

static void test_limbs_and_primes(papilio_convolution_method method) {
  const papilio_view a = VECTOR(((int64_t[]){INT64_MIN, 3}), PAPILIO_INT64, 2);
  const papilio_view b = VECTOR(((uint64_t[]){UINT64_MAX, 5}), PAPILIO_UINT64, 2);
  // -2^127 + 2^63, 2^63 - 3 and 15.
  const uint64_t top = UINT64_C(1) << 63;
  const uint64_t expected[3][3] = {{top, top, UINT64_MAX}, {top - 3, 0, 0}, {15, 0, 0}};
  uint64_t limbs[3][3];

  papilio_convolution_options options = {.size = sizeof options, .method = method, .limbs = 3};
  papilio_convolution_plan* plan = NULL;
  EXPECT_OK(papilio_convolution_plan_create(NULL, &a.layout, &b.layout, &options, &plan));
  if (plan == NULL) return;
  const papilio_view out = {limbs, *papilio_convolution_plan_result_layout(plan), NULL};
  EXPECT(out.layout.type == PAPILIO_UINT64 && out.layout.rank == 2 && out.layout.shape[1] == 3);
  EXPECT(papilio_convolution_plan_workspace_bytes(plan) == 0);
  papilio_report report = {.size = sizeof report, .primes = 77};
  EXPECT_OK(papilio_convolution_plan_run(plan, &a, &b, &out, NULL, &report));
  EXPECT(memcmp(limbs, expected, sizeof limbs) == 0);
  // 129 bits take 3 primes of 50 bits, or 5 of 31.
  EXPECT(report.method == method);
  EXPECT(method == PAPILIO_CONVOLUTION_DIRECT ? report.primes == 0
                                              : report.primes >= 3 && report.primes <= 5);

  report = (papilio_report){.size = offsetof(papilio_report, primes), .primes = 77};
  EXPECT_OK(papilio_convolution_plan_run(plan, &a, &b, &out, NULL, &report));
  EXPECT(report.method == method && report.primes == 77);
  papilio_convolution_plan_destroy(plan);

  papilio_buffer* result = NULL;
  options.limbs = 2;
  EXPECT_OK(papilio_convolve(&a, &b, &options, &result));
  EXPECT(holds(result, PAPILIO_UINT64, (uint64_t[]){top, top, top - 3, 0, 15, 0}, 6 * sizeof(uint64_t)));
  options.limbs = 1;
  EXPECT_ERROR(papilio_convolve(&a, &b, &options, &result), PAPILIO_ERROR_OVERFLOW, "limb");
  options.limbs = 4;
  EXPECT_INVALID(papilio_convolve(&a, &b, &options, &result), "limbs");
}

static void test_bad_options(void) {
  const papilio_view a = VECTOR((double[]){1}, PAPILIO_FLOAT64, 1);
  const double fill[2] = {1, 2};
  const struct {
    papilio_convolution_options options;
    papilio_status status;
    const char* words;
  } cases[] = {
      {{.boundary = 6}, PAPILIO_ERROR_INVALID_VALUE, "options.boundary is 6; use PAPILIO_BOUNDARY_ZERO"},
      {{.nan = 2}, PAPILIO_ERROR_INVALID_VALUE, "options.nan is 2"},
      {{.rounding = 4}, PAPILIO_ERROR_INVALID_VALUE, "options.rounding is 4; use PAPILIO_ROUNDING_NEAREST"},
      {{.rounding = PAPILIO_ROUNDING_UP}, PAPILIO_ERROR_INVALID_VALUE, "exact"},
      {{.exact = 1, .nan = PAPILIO_NAN_INTERPOLATE}, PAPILIO_ERROR_INVALID_VALUE, "interpolate"},
      {{.limbs = 3}, PAPILIO_ERROR_INVALID_TYPE, "limbs"},
      {{.subnormals = -1}, PAPILIO_ERROR_INVALID_VALUE, "options.subnormals is -1"},
      {{.fill = fill, .fill_type = PAPILIO_FLOAT64},
       PAPILIO_ERROR_INVALID_VALUE,
       "use PAPILIO_BOUNDARY_CONSTANT"},
      {{.boundary = PAPILIO_BOUNDARY_CONSTANT, .fill = fill},
       PAPILIO_ERROR_INVALID_TYPE,
       "options.fill_type is 0"},
      {{.boundary = PAPILIO_BOUNDARY_CONSTANT, .fill = fill, .fill_type = PAPILIO_COMPLEX128},
       PAPILIO_ERROR_INVALID_TYPE,
       "complex"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    papilio_convolution_options options = cases[i].options;
    options.size = sizeof options;
    papilio_buffer* result = NULL;
    EXPECT_ERROR(papilio_correlate(&a, &a, &options, &result), cases[i].status, cases[i].words);
  }
}

static void test_sum_axes_in_bfloat16(void) {
  // 1, 2, 3 and 4, and the two kernels 0.5 and -2.
  uint16_t cells[4] = {0x3f80, 0x4000, 0x4040, 0x4080};
  uint16_t weights[2] = {0x3f00, 0xc000};
  const papilio_view a = {cells, {PAPILIO_BFLOAT16, 2, (int64_t[]){2, 2}, NULL}, NULL};
  const papilio_view b = {weights, {PAPILIO_BFLOAT16, 2, (int64_t[]){2, 1}, NULL}, NULL};
  papilio_convolution_options options = {.size = sizeof options, .sum_axes = (int64_t[]){0}, .sum_count = 1};
  papilio_buffer* result = NULL;
  EXPECT_OK(papilio_convolve(&a, &b, &options, &result));
  // -5.5 and -7.
  EXPECT(holds(result, PAPILIO_BFLOAT16, (uint16_t[]){0xc0b0, 0xc0e0}, 2 * sizeof(uint16_t)));
  options.sum_count = 0;
  EXPECT_INVALID(papilio_convolve(&a, &b, &options, &result), "options.sum_count is 0");
}

static void test_separable(void) {
  uint8_t cells[6] = {0, 0, 9, 0, 0, 9};
  const papilio_view a = {cells, {PAPILIO_UINT8, 2, (int64_t[]){2, 3}, NULL}, NULL};
  int8_t smooth[3] = {1, 2, 1};
  int8_t slope[3] = {1, 0, -1};
  const papilio_view factors[2] = {VECTOR(smooth, PAPILIO_INT8, 3), VECTOR(slope, PAPILIO_INT8, 3)};
  const papilio_convolution_options options = {.size = sizeof options,
                                               .mode = PAPILIO_MODE_SAME,
                                               .dtype = PAPILIO_INT16,
                                               .boundary = PAPILIO_BOUNDARY_NEAREST};
  const int16_t expected[6] = {0, 36, 36, 0, 36, 36};
  papilio_buffer* result = NULL;
  EXPECT_OK(papilio_convolve_separable(&a, factors, 2, &options, &result));
  EXPECT(holds(result, PAPILIO_INT16, expected, sizeof expected));
  EXPECT_INVALID(papilio_convolve_separable(&a, factors, 1, &options, &result), "factor");
  EXPECT_INVALID(papilio_convolve_separable(&a, NULL, 2, &options, &result), "factors");

  papilio_separable_convolver* sobel = NULL;
  EXPECT_OK(papilio_separable_convolver_create(NULL, &a.layout, factors, 2, &options, NULL, &sobel));
  if (sobel == NULL) return;
  smooth[0] = 100;
  int16_t sums[6] = {0};
  const papilio_view out = {sums, *papilio_separable_convolver_result_layout(sobel), NULL};
  EXPECT_OK(papilio_separable_convolver_run(sobel, &a, &out, NULL, NULL));
  EXPECT(memcmp(sums, expected, sizeof sums) == 0);
  EXPECT(strstr(papilio_separable_convolver_describe(sobel), "separable") != NULL);
  papilio_separable_convolver_destroy(sobel);
}

static void test_match_template(void) {
  uint8_t cells[5] = {5, 5, 7, 7, 2};
  float rise[2] = {1, 2};
  float scores[4] = {9, 9, 9, 9};
  const papilio_view image = VECTOR(cells, PAPILIO_UINT8, 5);
  const papilio_view pattern = VECTOR(rise, PAPILIO_FLOAT32, 2);
  const papilio_view out = VECTOR(scores, PAPILIO_FLOAT32, 4);
  EXPECT_OK(papilio_match_template(NULL, &image, &pattern, &out, NULL));
  EXPECT(scores[0] == 0 && scores[1] == 1 && scores[2] == 0 && scores[3] == -1);
  EXPECT_INVALID(papilio_match_template(NULL, &pattern, &image, &out, NULL), "fit");
}

int main(void) {
  test_modes_and_types();
  test_boundaries();
  test_fill(PAPILIO_INT64, (int64_t[]){INT64_MIN + 1}, sizeof(int64_t), PAPILIO_INT8);
  test_fill(PAPILIO_UINT64, (uint64_t[]){UINT64_MAX}, sizeof(uint64_t), PAPILIO_INT8);
  test_fill(PAPILIO_FLOAT64, (double[]){0.1}, sizeof(double), PAPILIO_FLOAT64);
  test_fill(PAPILIO_COMPLEX128, (double[]){0.1, -2}, 2 * sizeof(double), PAPILIO_FLOAT64);
  test_axes_and_windows();
  test_nans_and_subnormals();
  test_correlation();
  test_memory_limit();
  test_plan(PAPILIO_CONVOLUTION_DIRECT);
  test_plan(PAPILIO_CONVOLUTION_TRANSFORM);
  test_convolver(PAPILIO_CONVOLUTION_DIRECT);
  test_convolver(PAPILIO_CONVOLUTION_TRANSFORM);
  test_exact(PAPILIO_CONVOLUTION_DIRECT);
  test_exact(PAPILIO_CONVOLUTION_TRANSFORM);
  test_limbs_and_primes(PAPILIO_CONVOLUTION_DIRECT);
  test_limbs_and_primes(PAPILIO_CONVOLUTION_TRANSFORM);
  test_sum_axes_in_bfloat16();
  test_separable();
  test_match_template();
  test_bad_options();
  return summary();
}
