// Reading a file at an offset, from any number of threads at once.
#pragma once

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <unistd.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <system_error>

namespace phytospec {

// Returns how many bytes it read, which is 0 only at the end of the file.
inline size_t read_at(int descriptor, std::byte* target, size_t size, size_t offset) {
  size = std::min(size, size_t{1} << 30U);  // Windows and macOS refuse 2 GiB at once.
#ifdef _WIN32
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32U);
  DWORD got = 0;
  const auto file = reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));
  if (ReadFile(file, target, static_cast<DWORD>(size), &got, &place)) return got;
  if (GetLastError() == ERROR_HANDLE_EOF) return 0;
  throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
#else
  while (true) {
    const ssize_t got = pread(descriptor, target, size, static_cast<off_t>(offset));
    if (got >= 0) return got;
    if (errno != EINTR) throw std::system_error(errno, std::generic_category());
  }
#endif
}

}  // namespace phytospec
