// A program for FFTW 3, which knows nothing of Papilio. It prints the spectrum of 1, 2, 3, 4.
#include <fftw3.h>
#include <stdio.h>

int main(void) {
  double signal[4] = {1, 2, 3, 4};
  fftw_complex spectrum[3];
  fftw_plan plan = fftw_plan_dft_r2c_1d(4, signal, spectrum, FFTW_ESTIMATE);
  fftw_execute(plan);  // 10, -2 + 2i, -2
  fftw_destroy_plan(plan);

  printf("%s: %g, %g%+gi, %g\n", fftw_version, spectrum[0][0], spectrum[1][0], spectrum[1][1],
         spectrum[2][0]);
  return 0;
}
