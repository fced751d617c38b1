// Limits the instruction sets that Highway compiles for. Include it before Highway's headers.
//
// The two that are left out gain little over the others, and each costs a compilation.
#pragma once

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL)
