// The C examples of the manual, each between what it takes for granted and a check of its result.
#include <math.h>

#include "c/expect.h"

static int convolve(void) {
  double a_values[3] = {1, 2, 3}, b_values[2] = {1, 10};
  papilio_view a = {.data = a_values, .layout = {PAPILIO_FLOAT64, 1, (int64_t[]){3}, NULL}};
  papilio_view b = {.data = b_values, .layout = {PAPILIO_FLOAT64, 1, (int64_t[]){2}, NULL}};

  papilio_buffer* c;
  if (papilio_convolve(&a, &b, NULL, &c) != PAPILIO_OK) {
    fprintf(stderr, "%s\n", papilio_error_message());
    return 1;
  }
  const double* cells = papilio_buffer_view(c)->data; /* 1, 12, 23, 30 */
  printf("%g\n", cells[1]);
  papilio_buffer_destroy(c);
  return 0;
}

static void correlate_rows(const papilio_device* device) {
  static double cells[2][120];
  double weights[2] = {0.5, 0.5};
  double sums[2][100];
  for (int index = 0; index < 120; ++index) cells[1][index] = index == 1 ? NAN : 6;
  const papilio_view rows = {cells, {PAPILIO_FLOAT64, 2, (int64_t[]){2, 120}, NULL}, NULL};
  const papilio_view taps = {weights, {PAPILIO_FLOAT64, 2, (int64_t[]){1, 2}, NULL}, NULL};
  const papilio_view out = {
      memset(sums, 0, sizeof sums), {PAPILIO_FLOAT64, 2, (int64_t[]){2, 100}, NULL}, NULL};

  papilio_convolution_options options = {.size = sizeof options,
                                         .axes = (int64_t[]){-1},
                                         .window = (papilio_slice[]){{0, 100}},
                                         .count = 1,
                                         .boundary = PAPILIO_BOUNDARY_CONSTANT,
                                         .fill = &(double){NAN},
                                         .fill_type = PAPILIO_FLOAT64,
                                         .nan = PAPILIO_NAN_INTERPOLATE,
                                         .correlate = 1};
  papilio_convolver* convolver;
  papilio_convolver_create(device, &rows.layout, &taps, &options, NULL, &convolver);
  papilio_convolver_run(convolver, &rows, &out, NULL, NULL); /* and again, for other rows */
  papilio_convolver_destroy(convolver);

  for (int index = 0; index < 3; ++index) EXPECT(fabs(sums[1][index] - 6) < 1e-12);
}

static void convolve_exactly(const papilio_device* device) {
  double tenth = 0.1;
  double square = 0;
  int64_t large = INT64_MIN;
  const papilio_view a = VECTOR(&tenth, PAPILIO_FLOAT64, 1);
  const papilio_view b = a;
  const papilio_view out = VECTOR(&square, PAPILIO_FLOAT64, 1);

  papilio_convolution_options upper = {.size = sizeof upper, .exact = 1, .rounding = PAPILIO_ROUNDING_UP};
  papilio_convolution_options whole = {.size = sizeof whole, .limbs = 3};

  papilio_convolution_plan* plan;
  papilio_convolution_plan_create(device, &a.layout, &b.layout, &upper, &plan);
  papilio_report report = {.size = sizeof report};
  papilio_convolution_plan_run(plan, &a, &b, &out, NULL, &report);
  printf("%zu primes, %zu bytes\n", report.primes, report.workspace_bytes);

  EXPECT(square == 0.010000000000000002);
  papilio_convolution_plan_destroy(plan);
  const papilio_view integer = VECTOR(&large, PAPILIO_INT64, 1);
  papilio_buffer* limbs = NULL;
  EXPECT_OK(papilio_convolve(&integer, &integer, &whole, &limbs));
  EXPECT(holds(limbs, PAPILIO_UINT64, (uint64_t[]){0, 1ULL << 62, 0}, 24));
}

static void evaluate_in_a_wide_field(void) {
  papilio_field* field;
  papilio_field_create("bn254", &field);

  papilio_uint256 values[8] = {{{1}}, {{2}}, {{3}}}, shift = {{5}};
  papilio_view x = {.data = values, .layout = {PAPILIO_UINT64, 2, (int64_t[]){8, 4}, NULL}};
  papilio_ntt_options options = {.size = sizeof options, .field = field, .shift = &shift};
  papilio_buffer* evaluations;
  papilio_ntt(&x, &options, &evaluations);
  papilio_field_mul(field, NULL, &x, &x, &x, NULL); /* squares each value in place */

  EXPECT(holds(evaluations, PAPILIO_UINT64, (uint64_t[]){1 + 2 * 5 + 3 * 25, 0, 0, 0}, 32));
  EXPECT(values[2].words[0] == 9);
  papilio_field_destroy(field);
}

static void reverse_the_order(void) {
  papilio_ntt_options options = {.size = sizeof options, .out_order = PAPILIO_ORDER_BITREV};

  uint64_t values[4] = {4, 3, 2, 1};
  papilio_buffer* spectrum = NULL;
  EXPECT_OK(papilio_ntt(&VECTOR(values, PAPILIO_UINT64, 4), &options, &spectrum));
  EXPECT(holds(spectrum, PAPILIO_UINT64, (uint64_t[]){10, 2}, 16));
}

int main(void) {
  EXPECT(convolve() == 0);
  correlate_rows(NULL);
  convolve_exactly(NULL);
  evaluate_in_a_wide_field();
  reverse_the_order();
  return summary();
}
