// Lets Ctrl-C stop long work. Loops that may run for a while call check_interrupt.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>

namespace phytospec {

constexpr std::chrono::milliseconds kInterruptPeriod{50};

// Throws if the work should stop. The bindings set it, once.
inline void (*poll_interrupt)() = nullptr;
// In a helper thread, what its caller sets on giving up.
inline thread_local const std::atomic<bool>* is_abandoned = nullptr;

struct Abandoned : std::exception {};

inline void check_interrupt() {
  if (is_abandoned != nullptr) {
    if (is_abandoned->load(std::memory_order_relaxed)) throw Abandoned();
    return;
  }
  thread_local std::chrono::steady_clock::time_point next_poll;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_poll || poll_interrupt == nullptr) return;
  next_poll = now + kInterruptPeriod;
  poll_interrupt();
}

}  // namespace phytospec
