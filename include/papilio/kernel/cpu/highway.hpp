// Includes Highway, with the settings that give it a usable static target under any -march or -mcpu.
#pragma once

// Highway asks for AES beside AVX2, and -march=x86-64-v3 has none. No packet uses it.
#if defined(__AVX2__) && !(defined(__AES__) && defined(__PCLMUL__)) && !defined(HWY_DISABLE_PCLMUL_AES)
#define HWY_DISABLE_PCLMUL_AES
#endif

// Highway 1.0.3 picks this target for Sapphire Rapids and Zen 5, and then refuses it unless it was asked for.
#if defined(__AVX512VBMI2__) && !defined(HWY_WANT_AVX3_DL)
#define HWY_WANT_AVX3_DL
#endif

// An SVE vector has no size, so a packet cannot hold one.
#if defined(__ARM_FEATURE_SVE) && !defined(HWY_DISABLED_TARGETS)
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE_256 | HWY_SVE2 | HWY_SVE2_128)
#endif

// This turns off Highway's dispatch on Arm, which would give its functions a target that ours cannot inline.
#if defined(__aarch64__) && !defined(TOOLCHAIN_MISS_SYS_AUXV_H)
#define TOOLCHAIN_MISS_SYS_AUXV_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>
