#pragma once

#include <algorithm>
#include <cstddef>

#include "simd/kernel_set.hpp"
#include "support/buffer.hpp"
#include "support/parallel.hpp"

namespace phytospec {

// Writes a (size, size) Gramian angular field for each of `count` spectra.
template <class T>
void angular_fields(const T* spectra, size_t count, size_t size, bool difference, T* fields,
                    size_t threads) {
  const auto field = kernels().tiles<T>().angular_field;
  // Long shares keep two threads from faulting on the same fresh huge page.
  const size_t shares = std::min(count, threads_worth(threads, count * size * size));
  parallel_each(shares, shares, [&](size_t share) {
    const Buffer<T> scratch(3 * size);
    for (size_t row = share * count / shares; row < (share + 1) * count / shares; ++row) {
      if (row % 256 == 255) check_interrupt();
      field(spectra + row * size, size, difference, scratch.data(), fields + row * size * size);
    }
  });
}

}  // namespace phytospec
