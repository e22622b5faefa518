// The names of the precision that is being compiled. Each file of this folder is compiled once for each.
#pragma once

#include "fftw3.h"

#ifdef PAPILIO_FFTW_SINGLE
#define API(name) fftwf_##name
#define API_PREFIX "fftwf_"
#define FORTRAN_API(name) sfftw_##name
using Real = float;
#else
#define API(name) fftw_##name
#define API_PREFIX "fftw_"
#define FORTRAN_API(name) dfftw_##name
using Real = double;
#endif

using Complex = API(complex);
using Handle = API(plan);
using Kind = API(r2r_kind);
using Iodim = API(iodim);
using Iodim64 = API(iodim64);
