// Include before Highway. The targets that are left out gain little over others, and each costs a
// compilation.
#pragma once

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL)
