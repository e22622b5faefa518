// Smooths a signal with a convolution plan, and takes a Goldilocks NTT in one call.
// Usage: convolve_and_ntt [DEVICE]
#include <inttypes.h>
#include <papilio/papilio.h>
#include <stdio.h>
#include <stdlib.h>

static void check(papilio_status status) {
  if (status == PAPILIO_OK) return;
  fprintf(stderr, "%s\n", papilio_error_message());
  exit(EXIT_FAILURE);
}

static void smooth(const papilio_device* device) {
  float signal[5] = {0, 4, 8, 4, 0};
  float weights[3] = {0.25F, 0.5F, 0.25F};
  float smoothed[5];
  const papilio_view a = {.data = signal, .layout = {PAPILIO_FLOAT32, 1, (int64_t[]){5}, NULL}};
  const papilio_view b = {.data = weights, .layout = {PAPILIO_FLOAT32, 1, (int64_t[]){3}, NULL}};
  const papilio_view out = {.data = smoothed, .layout = a.layout};

  const papilio_convolution_options options = {.size = sizeof options, .mode = PAPILIO_MODE_SAME};
  papilio_convolution_plan* plan = NULL;
  check(papilio_convolution_plan_create(device, &a.layout, &b.layout, &options, &plan));
  check(papilio_convolution_plan_run(plan, &a, &b, &out, NULL, NULL));
  papilio_convolution_plan_destroy(plan);

  printf("convolve:");
  for (int i = 0; i < 5; ++i) printf(" %.2f", smoothed[i]);
  printf("\n");
}

static void transform(const papilio_device* device) {
  uint64_t values[4] = {1, 2, 3, 4};
  const papilio_view host = {.data = values, .layout = {PAPILIO_UINT64, 1, (int64_t[]){4}, NULL}};

  papilio_buffer* x = NULL;
  papilio_buffer* spectrum = NULL;
  check(papilio_buffer_create(device, &host.layout, &x));
  check(papilio_copy(&host, papilio_buffer_view(x), NULL));
  check(papilio_ntt(papilio_buffer_view(x), NULL, &spectrum));
  check(papilio_copy(papilio_buffer_view(spectrum), &host, NULL));
  papilio_buffer_destroy(spectrum);
  papilio_buffer_destroy(x);

  printf("ntt:");
  for (int i = 0; i < 4; ++i) printf(" %" PRIu64, values[i]);
  printf("\n");
}

int main(int argc, char** argv) {
  papilio_device* device = NULL;
  check(papilio_device_open(argc > 1 ? argv[1] : "cpu", &device));
  smooth(device);
  transform(device);
  papilio_device_destroy(device);
  return EXIT_SUCCESS;
}
