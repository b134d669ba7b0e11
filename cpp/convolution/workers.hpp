#pragma once

#include <cstddef>
#include <functional>

namespace phytospec {

// Calls `work` with each index below `count`, perhaps side by side. Each takes `operations`.
using Workers =
    std::function<void(size_t count, size_t operations, const std::function<void(size_t)>& work)>;

}  // namespace phytospec
