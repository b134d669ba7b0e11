// Hints to the compiler.
#pragma once

#define PHYTOSPEC_INLINE inline __attribute__((always_inline))
#define PHYTOSPEC_UNROLL _Pragma("GCC unroll 16")

namespace phytospec {

// Emits nothing. Without it, GCC works out each address of an unrolled loop beforehand, and runs
// out of registers.
template <class Value>
PHYTOSPEC_INLINE void keep_stepping(Value& value) {
  asm("" : "+r"(value));  // NOLINT(portability-no-assembler)
}

}  // namespace phytospec
