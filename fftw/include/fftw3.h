/* Papilio's header for programs that are written for FFTW 3. The prefix fftw_ is double precision, in
 * libpapilio_fftw3, and fftwf_ is single precision, in libpapilio_fftw3f.
 *
 * Constants and types have the values and layouts that FFTW gives them, so a compiled program runs on either
 * library. This file has what the two precisions share, and fftw3_precision.h has the functions. */
#ifndef PAPILIO_FFTW3_H
#define PAPILIO_FFTW3_H

#include <stddef.h>
#include <stdio.h>

/* The sign of the exponent. Neither direction is scaled. */
#define FFTW_FORWARD (-1)
#define FFTW_BACKWARD 1

/* Every flag is accepted, and none changes the plan: planning runs no transform and needs no wisdom, any
 * alignment serves, and an input is kept unless it is also the output. */
#define FFTW_MEASURE 0x0U
#define FFTW_DESTROY_INPUT 0x1U
#define FFTW_UNALIGNED 0x2U
#define FFTW_CONSERVE_MEMORY 0x4U
#define FFTW_EXHAUSTIVE 0x8U
#define FFTW_PRESERVE_INPUT 0x10U
#define FFTW_PATIENT 0x20U
#define FFTW_ESTIMATE 0x40U
#define FFTW_WISDOM_ONLY 0x200000U

#define FFTW_NO_TIMELIMIT (-1.0)

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming): programs spell these names as FFTW does. */

/* The transforms from reals to reals. A halfcomplex array holds the real parts of terms 0 to n/2 of a
 * spectrum, and then the imaginary parts of terms (n-1)/2 down to 1. */
enum papilio_fftw_r2r_kind
#if defined(__cplusplus) && __cplusplus >= 201103L
    : int
#endif
{
  FFTW_R2HC,    /* The forward transform, to a halfcomplex array */
  FFTW_HC2R,    /* The backward transform, from a halfcomplex array */
  FFTW_DHT,     /* The Hartley transform */
  FFTW_REDFT00, /* DCT-I, of at least 2 points */
  FFTW_REDFT01, /* DCT-III */
  FFTW_REDFT10, /* DCT-II */
  FFTW_REDFT11, /* DCT-IV */
  FFTW_RODFT00, /* DST-I */
  FFTW_RODFT01, /* DST-III */
  FFTW_RODFT10, /* DST-II */
  FFTW_RODFT11  /* DST-IV */
};

/* An axis for the guru planners: its length, and its strides in the input and in the output. A stride counts
 * the elements that its array's pointer points to. */
struct papilio_fftw_iodim {
  int n, is, os;
};
struct papilio_fftw_iodim64 {
  ptrdiff_t n, is, os;
};

/* NOLINTEND(readability-identifier-naming) */

/* A C program that includes <complex.h> first gets the language's own complex types. */
#if !defined(__cplusplus) && !defined(FFTW_NO_Complex) && defined(_Complex_I) && defined(complex) && \
    defined(I)
typedef double _Complex fftw_complex;
typedef float _Complex fftwf_complex;
#else
typedef double fftw_complex[2];
typedef float fftwf_complex[2];
#endif

#pragma GCC visibility push(default)

#define PAPILIO_FFTW(name) fftw_##name
#define PAPILIO_FFTW_REAL double
#define PAPILIO_FFTW_COMPLEX fftw_complex
#include "fftw3_precision.h"

#define PAPILIO_FFTW(name) fftwf_##name
#define PAPILIO_FFTW_REAL float
#define PAPILIO_FFTW_COMPLEX fftwf_complex
#include "fftw3_precision.h"

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
