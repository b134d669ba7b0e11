// The one threading layer. Threads live for one call, so the process stays safe to fork.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <vector>

#include "support/interrupt.hpp"

namespace phytospec {

// As many of `threads` as `operations` multiply-adds repay: starting one takes about 40 us.
inline size_t threads_worth(size_t threads, size_t operations) {
  constexpr size_t kOperationsPerThread = 400'000;
  return std::max<size_t>(1, std::min(threads, operations / kOperationsPerThread));
}

// Gives each index below `count` to one worker. Each thread calls `make_worker` once, so a worker
// may own scratch memory. An exception stops the other workers and reaches the caller.
template <class MakeWorker>
void parallel_for(size_t count, size_t threads, const MakeWorker& make_worker) {
  std::atomic<size_t> next{0};
  const auto drain = [&] {
    try {
      auto worker = make_worker();
      for (size_t index = next++; index < count; index = next++) {
        check_interrupt();
        worker(index);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::atomic<bool> abandoned{false};
  const auto help = [&] {
    is_abandoned = &abandoned;
    drain();
  };
  std::vector<std::future<void>> others;  // Their destructors wait for the threads.
  try {
    for (size_t thread = 1; thread < std::min(threads, count); ++thread) {
      others.push_back(std::async(std::launch::async, help));
    }
    drain();
    for (auto& other : others) {
      while (other.wait_for(kInterruptPeriod) != std::future_status::ready) check_interrupt();
      other.get();
    }
  } catch (...) {
    abandoned = true;
    throw;
  }
}

// The same, for work that needs no scratch memory.
template <class Work>
void parallel_each(size_t count, size_t threads, const Work& work) {
  parallel_for(count, threads, [&] { return work; });
}

}  // namespace phytospec
