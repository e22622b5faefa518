// All that a kernel can call but field.hpp. Under NVRTC it leaves out root.hpp, which needs the toolkit's
// headers.
#pragma once

#include "papilio/kernel/address.hpp"
#include "papilio/kernel/arithmetic.hpp"
#include "papilio/kernel/atomic.hpp"
#include "papilio/kernel/integers.hpp"
#include "papilio/kernel/matrix.hpp"
#include "papilio/kernel/packet.hpp"
#include "papilio/kernel/reduce.hpp"

#if !defined(__CUDACC_RTC__)
#include "papilio/kernel/root.hpp"
#endif
