// Fields, their transforms and polynomial products, as a C program uses them.
#include "expect.h"

#define MATRIX(values, type, rows, columns) \
  ((papilio_view){values, {type, 2, (const int64_t[]){rows, columns}, NULL}, NULL})
#define NUMBER(value) (&(papilio_uint256){{value}})

static const papilio_uint256 bn254 = {
    {0x43E1F593F0000001, 0x2833E84879B97091, 0xB85045B68181585D, 0x30644E72E131A029}};

static int equal(const papilio_uint256* a, const papilio_uint256* b) { return memcmp(a, b, sizeof *a) == 0; }

static papilio_uint256 bn254_minus(uint64_t small) {
  papilio_uint256 difference = bn254;
  difference.words[0] -= small;
  return difference;
}

static papilio_field* field_named(const char* name) {
  papilio_field* field = NULL;
  EXPECT_OK(papilio_field_create(name, &field));
  return field;
}

/// The values of 1 + 2 x + 3 x^2 + 4 x^3 at shift root^k.
static void evaluate(uint32_t* values, int count, uint32_t prime, uint32_t root, uint32_t shift) {
  for (uint32_t x = shift; count-- > 0; x = x * root % prime)
    *values++ = (1 + x * (2 + x * (3 + x * 4))) % prime;
}

static void test_constants(void) {
  papilio_uint256 number = {{0}};
  EXPECT_OK(papilio_uint256_parse(
      "21888242871839275222246405745257275088548364400416034343698204186575808495617", &number));
  EXPECT(equal(&number, &bn254));
  EXPECT_INVALID(papilio_uint256_parse("12x", &number), "12x");

  papilio_field* field = field_named("bn254");
  EXPECT(strcmp(papilio_field_name(field), "bn254") == 0);
  EXPECT(papilio_field_is_wide(field) && papilio_field_list_size(field) == 0);
  EXPECT(papilio_field_shift(field, 0, &number) == PAPILIO_OK && equal(&number, NUMBER(5)));
  EXPECT(papilio_field_modulus(field, 0, &number) == PAPILIO_OK && equal(&number, &bn254));
  EXPECT_INVALID(papilio_field_modulus(field, 0, NULL), "modulus is NULL");
  papilio_field_destroy(field);

  // The least generator modulo 97 is 5, and 5^24 is 22.
  field = field_named("17,97");
  EXPECT(!papilio_field_is_wide(field) && papilio_field_list_size(field) == 2);
  EXPECT(papilio_field_modulus(field, 1, &number) == PAPILIO_OK && equal(&number, NUMBER(97)));
  EXPECT(papilio_field_shift(field, 1, &number) == PAPILIO_OK && equal(&number, NUMBER(5)));
  EXPECT(papilio_field_root_of_unity(field, 4, 1, &number) == PAPILIO_OK && equal(&number, NUMBER(22)));
  EXPECT(papilio_field_negacyclic_root(field, 4, 1, &number) == PAPILIO_OK && equal(&number, NUMBER(33)));
  EXPECT_INVALID(papilio_field_modulus(field, 2, &number), "2");
  EXPECT_INVALID(papilio_field_root_of_unity(field, 32, 0, &number), "32");
  papilio_field_destroy(field);

  EXPECT_INVALID(papilio_field_create("silver", &field), "silver");
  EXPECT(field == NULL);
  EXPECT_INVALID(papilio_field_create(NULL, &field), "name is NULL");
  EXPECT_INVALID(papilio_field_shift(NULL, 0, &number), "field is NULL");
}

static void test_arithmetic(void) {
  papilio_field* field = field_named("17");
  const papilio_view a = VECTOR(((int8_t[]){-1, 3}), PAPILIO_INT8, 2);
  const papilio_view b = VECTOR((uint64_t[]){22}, PAPILIO_UINT64, 1);
  uint32_t cells[2] = {0};
  const papilio_view out = VECTOR(cells, PAPILIO_UINT32, 2);

  EXPECT_OK(papilio_field_add(field, NULL, &a, &b, &out, NULL));
  EXPECT(cells[0] == 4 && cells[1] == 8);
  EXPECT_OK(papilio_field_sub(field, NULL, &a, &b, &out, NULL));
  EXPECT(cells[0] == 11 && cells[1] == 15);
  EXPECT_OK(papilio_field_mul(field, NULL, &a, &b, &out, NULL));
  EXPECT(cells[0] == 12 && cells[1] == 15);
  EXPECT_OK(papilio_field_inv(field, NULL, &out, &out, NULL));
  EXPECT(cells[0] == 10 && cells[1] == 8);
  EXPECT_OK(papilio_field_pow(field, NULL, &b, &a, &out, NULL));
  EXPECT(cells[0] == 7 && cells[1] == 6);
  // 2^192 + 3 is 3 modulo 16.
  EXPECT_OK(papilio_field_pow_uint256(field, NULL, &a, &(papilio_uint256){{3, 0, 0, 1}}, &out, NULL));
  EXPECT(cells[0] == 16 && cells[1] == 10);
  EXPECT_OK(papilio_field_mul_add(field, NULL, &a, &b, &out, &out, NULL));
  EXPECT(cells[0] == 11 && cells[1] == 8);

  uint32_t sum = 0;
  const papilio_view scalar = {&sum, {PAPILIO_UINT32, 0, NULL, NULL}, NULL};
  EXPECT_OK(papilio_field_dot(field, NULL, &a, &b, -1, &scalar, NULL));
  EXPECT(sum == 10);
  uint32_t powers[2][4] = {{0}};
  EXPECT_OK(papilio_field_powers(field, NULL, &a, 4, &MATRIX(powers, PAPILIO_UINT32, 2, 4), NULL));
  EXPECT(memcmp(powers, (uint32_t[]){1, 16, 1, 16, 1, 3, 9, 10}, sizeof powers) == 0);
  EXPECT_INVALID(papilio_field_mul_add(field, NULL, &a, &b, NULL, &out, NULL), "c is NULL");

  cells[0] = 0;
  EXPECT_INVALID(papilio_field_inv(field, NULL, &out, &out, NULL), "zero");
  EXPECT_INVALID(papilio_field_pow_uint256(field, NULL, &a, NULL, &out, NULL), "exponent is NULL");
  papilio_field_destroy(field);
}

static void test_transform_options(papilio_ntt_method method) {
  papilio_field* field = field_named("17,97");
  uint32_t coefficients[2][4] = {{1, 2, 3, 4}, {1, 2, 3, 4}};
  const papilio_view x = MATRIX(coefficients, PAPILIO_UINT32, 2, 4);
  uint32_t expected[2][4];
  papilio_buffer* result = NULL;

  const papilio_uint256 roots[2] = {{{4}}, {{75}}};
  papilio_ntt_options options = {.size = sizeof options,
                                 .field = field,
                                 .root = roots,
                                 .shift = NUMBER(3),
                                 .root_count = 2,
                                 .method = method};
  evaluate(expected[0], 4, 17, 4, 3);
  evaluate(expected[1], 4, 97, 75, 3);
  EXPECT_OK(papilio_ntt(&x, &options, &result));
  EXPECT(holds(result, PAPILIO_UINT32, expected, sizeof expected));

  options.dtype = PAPILIO_INT64;
  EXPECT_OK(papilio_intt(&MATRIX(expected, PAPILIO_UINT32, 2, 4), &options, &result));
  EXPECT(holds(result, PAPILIO_INT64, (int64_t[]){1, 2, 3, 4, 1, 2, 3, 4}, 8 * sizeof(int64_t)));

  // The least roots of order 8 are 2 and 33.
  options = (papilio_ntt_options){.size = sizeof options, .field = field, .negacyclic = 1, .method = method};
  evaluate(expected[0], 4, 17, 2 * 2, 2);
  evaluate(expected[1], 4, 97, 33 * 33, 33);
  EXPECT_OK(papilio_ntt(&x, &options, &result));
  EXPECT(holds(result, PAPILIO_UINT32, expected, sizeof expected));
  papilio_field_destroy(field);
}

static void test_bad_options(void) {
  const papilio_view x = VECTOR(((uint8_t[]){1, 2}), PAPILIO_UINT8, 2);
  papilio_buffer* result = NULL;
  papilio_ntt_options options = {.size = sizeof options, .shift_count = 1};
  EXPECT_INVALID(papilio_ntt(&x, &options, &result), "options.shift_count is 1, but options.shift is NULL");
  options = (papilio_ntt_options){.size = sizeof options, .root = NUMBER(2), .root_count = -1};
  EXPECT_INVALID(papilio_ntt(&x, &options, &result), "options.root_count is -1");
  options.root_count = 2;
  EXPECT_INVALID(papilio_ntt(&x, &options, &result), "options.root_count is 2");
  options.root_count = 1;
  EXPECT_INVALID(papilio_ntt(&x, &options, &result), "order");
  options = (papilio_ntt_options){.size = sizeof options, .method = 4};
  EXPECT_INVALID(papilio_ntt(&x, &options, &result), "options.method is 4");
  EXPECT_INVALID(papilio_lde(&x, 3, NULL, &result), "blowup");
  EXPECT(result == NULL);
}

static void test_the_words_of_a_wide_field_are_no_axis(void) {
  papilio_field* field = field_named("bn254");
  papilio_uint256 values[2][2] = {{{{1}}, {{2}}}, {{{4}}, {{8}}}};
  const papilio_view x = {values, {PAPILIO_UINT64, 3, (int64_t[]){2, 2, 4}, NULL}, NULL};
  const papilio_uint256 along_rows[4] = {{{3}}, bn254_minus(1), {{12}}, bn254_minus(4)};
  const papilio_uint256 along_columns[4] = {{{5}}, {{10}}, bn254_minus(3), bn254_minus(6)};
  papilio_buffer* result = NULL;

  papilio_ntt_options options = {.size = sizeof options, .field = field};
  EXPECT_OK(papilio_ntt(&x, &options, &result));
  EXPECT(holds(result, PAPILIO_UINT64, along_rows, sizeof along_rows));
  options.axis_from_end = 1;
  EXPECT_OK(papilio_ntt(&x, &options, &result));
  EXPECT(holds(result, PAPILIO_UINT64, along_columns, sizeof along_columns));
  options.axis_from_end = 2;
  EXPECT_INVALID(papilio_ntt(&x, &options, &result), "from 0 to 1, since the words");
  papilio_field_destroy(field);
}

static void test_extension(void) {
  // The least generator modulo 17 is 3, so the root of order 8 is 9.
  papilio_field* field = field_named("17");
  uint32_t values[4];
  uint32_t expected[8];
  evaluate(values, 4, 17, 9 * 9, 1);
  evaluate(expected, 8, 17, 9, 3);
  const papilio_view x = VECTOR(values, PAPILIO_UINT32, 4);
  papilio_lde_options options = {.size = sizeof options, .field = field};
  papilio_buffer* result = NULL;
  EXPECT_OK(papilio_lde(&x, 2, &options, &result));
  EXPECT(holds(result, PAPILIO_UINT32, expected, sizeof expected));

  options.root = NUMBER(2);
  options.shift = NUMBER(5);
  options.out_order = PAPILIO_ORDER_BITREV;
  papilio_lde_plan* plan = NULL;
  EXPECT_OK(papilio_lde_plan_create(NULL, &x.layout, 2, &options, &plan));
  papilio_field_destroy(field);
  if (plan == NULL) return;
  EXPECT(strlen(papilio_lde_plan_describe(plan)) > 0 && papilio_lde_plan_table_bytes(plan) > 0);

  uint32_t cells[8] = {0};
  const papilio_view out = {cells, *papilio_lde_plan_result_layout(plan), NULL};
  const size_t bytes = papilio_lde_plan_workspace_bytes(plan);
  const papilio_run_options run = {.size = sizeof run, .workspace = malloc(bytes), .workspace_bytes = bytes};
  evaluate(values, 4, 17, 2 * 2, 1);
  evaluate(expected, 8, 17, 2, 5);
  EXPECT_OK(papilio_lde_plan_run(plan, &x, &out, &run));
  for (int i = 0; i < 8; ++i) EXPECT(cells[i] == expected[(i & 1) << 2 | (i & 2) | i >> 2]);
  EXPECT_OK(papilio_bit_reverse(NULL, &out, &out, -1, NULL));
  EXPECT(memcmp(cells, expected, sizeof cells) == 0);
  free(run.workspace);
  papilio_lde_plan_destroy(plan);
}

static void test_coefficients(void) {
  papilio_field* field = field_named("17");
  uint32_t coefficients[4] = {1, 2, 3, 4};
  uint32_t values[4];
  uint32_t expected[8];
  evaluate(values, 4, 17, 9 * 9, 1);
  evaluate(expected, 8, 17, 9, 3);
  const papilio_view polynomial = VECTOR(coefficients, PAPILIO_UINT32, 4);
  const papilio_view x = VECTOR(values, PAPILIO_UINT32, 4);
  papilio_lde_options options = {.size = sizeof options, .field = field};
  papilio_buffer* result = NULL;
  EXPECT_OK(papilio_encode(&polynomial, 2, &options, &result));
  EXPECT(holds(result, PAPILIO_UINT32, expected, sizeof expected));
  options.coefficients = PAPILIO_COEFFICIENTS_GIVEN;
  EXPECT_OK(papilio_lde(&polynomial, 2, &options, &result));
  EXPECT(holds(result, PAPILIO_UINT32, expected, sizeof expected));
  options.coefficients = 3;
  EXPECT_INVALID(papilio_lde(&x, 2, &options, &result), "options.coefficients is 3");

  // The struct of an older header ends before the option.
  options.size = offsetof(papilio_lde_options, coefficients);
  EXPECT(options.size + sizeof options.coefficients == sizeof options);
  EXPECT_OK(papilio_lde(&x, 2, &options, &result));
  EXPECT(holds(result, PAPILIO_UINT32, expected, sizeof expected));

  options.size = sizeof options;
  options.coefficients = PAPILIO_COEFFICIENTS_WRITTEN;
  papilio_lde_plan* plan = NULL;
  EXPECT_OK(papilio_lde_plan_create(NULL, &x.layout, 2, &options, &plan));
  papilio_field_destroy(field);
  uint32_t cells[8] = {0};
  const papilio_view out = VECTOR(cells, PAPILIO_UINT32, 8);
  memset(coefficients, 0, sizeof coefficients);
  EXPECT_OK(papilio_lde_plan_run_with_coefficients(plan, &x, &out, &polynomial, NULL));
  EXPECT(memcmp(cells, expected, sizeof cells) == 0);
  EXPECT(memcmp(coefficients, (uint32_t[]){1, 2, 3, 4}, sizeof coefficients) == 0);
  EXPECT_INVALID(papilio_lde_plan_run_with_coefficients(plan, &x, &out, NULL, NULL), "coefficients is NULL");
  papilio_lde_plan_destroy(plan);
}

static void test_products(void) {
  // Over the integers, the product is 4, 13, 16, 3, -18.
  const papilio_view a = VECTOR(((int8_t[]){1, 2, 3}), PAPILIO_INT8, 3);
  const papilio_view b = VECTOR(((int8_t[]){4, 5, -6}), PAPILIO_INT8, 3);
  papilio_buffer* result = NULL;
  papilio_polymul_options options = {.size = sizeof options, .modulus = {{0, 1}}};
  EXPECT_OK(papilio_polymul(&a, &b, &options, &result));
  EXPECT(holds(result, PAPILIO_UINT64, (int64_t[]){4, 13, 16, 3, -18}, 5 * sizeof(int64_t)));
  options = (papilio_polymul_options){
      .size = sizeof options, .modulus = {{10}}, .wrap = PAPILIO_WRAP_CYCLIC, .dtype = PAPILIO_INT64};
  EXPECT_OK(papilio_polymul(&a, &b, &options, &result));
  EXPECT(holds(result, PAPILIO_INT64, (int64_t[]){7, 5, 6}, 3 * sizeof(int64_t)));

  papilio_field* field = field_named("17");
  options.field = field;
  EXPECT_INVALID(papilio_polymul(&a, &b, &options, &result), "both set");
  EXPECT_INVALID(papilio_polymul(&a, &b, NULL, &result), "set one of them");

  options =
      (papilio_polymul_options){.size = sizeof options, .field = field, .wrap = PAPILIO_WRAP_NEGACYCLIC};
  papilio_polymul_plan* plan = NULL;
  EXPECT_OK(papilio_polymul_plan_create(NULL, &a.layout, &b.layout, &options, &plan));
  papilio_field_destroy(field);
  if (plan == NULL) return;
  EXPECT(strlen(papilio_polymul_plan_describe(plan)) > 0 && papilio_polymul_plan_table_bytes(plan) > 0);

  uint32_t cells[3] = {0};
  const papilio_view out = {cells, *papilio_polymul_plan_result_layout(plan), NULL};
  const size_t bytes = papilio_polymul_plan_workspace_bytes(plan);
  const papilio_run_options run = {.size = sizeof run, .workspace = malloc(bytes), .workspace_bytes = bytes};
  EXPECT_OK(papilio_polymul_plan_run(plan, &a, &b, &out, &run));
  EXPECT(cells[0] == 1 && cells[1] == 14 && cells[2] == 16);
  free(run.workspace);
  papilio_polymul_plan_destroy(plan);
}

static void test_a_multiplier_keeps_b(void) {
  uint32_t cells[3] = {1, 2, 3};
  int8_t factor[3] = {4, 5, -6};
  const papilio_view a = VECTOR(cells, PAPILIO_UINT32, 3);
  const papilio_view b = VECTOR(factor, PAPILIO_INT8, 3);
  const papilio_polymul_options options = {
      .size = sizeof options, .modulus = {{10}}, .wrap = PAPILIO_WRAP_CYCLIC};
  papilio_multiplier* multiplier = NULL;
  EXPECT_INVALID(papilio_multiplier_create(NULL, &a.layout, NULL, &options, NULL, &multiplier), "b is NULL");
  EXPECT_INVALID(papilio_multiplier_run(multiplier, &a, &a, NULL), "multiplier is NULL");
  EXPECT_OK(papilio_multiplier_create(NULL, &a.layout, &b, &options, NULL, &multiplier));
  if (multiplier == NULL) return;
  memset(factor, 0, sizeof factor);
  EXPECT(strlen(papilio_multiplier_describe(multiplier)) > 0 &&
         papilio_multiplier_table_bytes(multiplier) > 0);

  const papilio_view out = {cells, *papilio_multiplier_result_layout(multiplier), NULL};
  const size_t bytes = papilio_multiplier_workspace_bytes(multiplier);
  const papilio_run_options run = {.size = sizeof run, .workspace = malloc(bytes), .workspace_bytes = bytes};
  EXPECT_OK(papilio_multiplier_run(multiplier, &a, &out, &run));
  EXPECT(cells[0] == 7 && cells[1] == 5 && cells[2] == 6);
  free(run.workspace);
  papilio_multiplier_destroy(multiplier);
}

int main(void) {
  test_constants();
  test_arithmetic();
  for (int method = PAPILIO_NTT_AUTOMATIC; method <= PAPILIO_NTT_SIX_STEP; ++method) {
    test_transform_options(method);
  }
  test_bad_options();
  test_the_words_of_a_wide_field_are_no_axis();
  test_extension();
  test_coefficients();
  test_products();
  test_a_multiplier_keeps_b();
  return summary();
}
