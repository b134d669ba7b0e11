#pragma once

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <cstddef>
#include <memory>
#include <new>

namespace phytospec {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20U;

constexpr size_t divide_up(size_t value, size_t step) { return (value + step - 1) / step; }

// Uninitialised memory that is aligned for the widest vector.
template <class T>
class Buffer {
 public:
  explicit Buffer(size_t size = 0) {
    if (size == 0) return;
    // Fresh memory costs more to touch 4 KiB at a time than most work on it, so large buffers ask
    // for whole huge pages. Aligning by hand is several times as fast as the aligned operator new.
    const size_t alignment = 2 * size * sizeof(T) >= kHugePage ? kHugePage : kCacheLine;
    const size_t bytes = divide_up(size * sizeof(T), alignment) * alignment;
    size_t space = bytes + alignment;
    void* start = ::operator new(space);
    memory_.reset(start);
    data_ = static_cast<T*>(std::align(alignment, bytes, start, space));
#ifdef MADV_HUGEPAGE
    if (alignment == kHugePage) madvise(data_, bytes, MADV_HUGEPAGE);
#endif
  }

  [[nodiscard]] T* data() const { return data_; }

 private:
  struct Release {
    void operator()(void* memory) const { ::operator delete(memory); }
  };
  std::unique_ptr<void, Release> memory_;
  T* data_{};
};

}  // namespace phytospec
