// The whole C++ interface.
#pragma once

#include "papilio/array.hpp"
#include "papilio/convolve.hpp"
#include "papilio/device.hpp"
#include "papilio/error.hpp"
#include "papilio/fft.hpp"
#include "papilio/field.hpp"
#include "papilio/layout.hpp"
#include "papilio/ntt.hpp"
#include "papilio/polymul.hpp"
