// Eight characters at a time, in a 64-bit word whose lowest byte is the first.
#pragma once

#include <cstdint>
#include <cstring>

namespace phytospec {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

constexpr uint64_t in_each_byte(uint8_t value) { return 0x0101'0101'0101'0101U * value; }

inline uint64_t eight_bytes(const char* text) {
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word;
}

// A bit for each byte that is `wanted`, from the lowest.
inline uint64_t bytes_equal(uint64_t word, char wanted) {
  const uint64_t difference = word ^ in_each_byte(wanted);
  // Adding 0x7f to its low bits carries into a byte's top bit unless they are all zero.
  const uint64_t any_bit = ((difference & in_each_byte(0x7f)) + in_each_byte(0x7f)) | difference;
  // The product has the eight top bits side by side in its highest byte.
  return ((~any_bit & in_each_byte(0x80)) * 0x0002'0408'1020'4081U) >> 56U;
}

// The digits are 0x30 to 0x39: the bytes whose upper half is 3, also after adding 6.
inline bool are_digits(uint64_t word) {
  const uint64_t upper = in_each_byte(0xf0);
  return (word & upper) == in_each_byte('0') &&
         ((word + in_each_byte(6)) & upper) == in_each_byte('0');
}

// Neighbours are joined into numbers of two, four and then eight digits.
inline uint64_t digits_value(uint64_t word) {
  word -= in_each_byte('0');
  word = ((10 * word) + (word >> 8U)) & 0x00ff'00ff'00ff'00ffU;
  word = ((100 * word) + (word >> 16U)) & 0x0000'ffff'0000'ffffU;
  return ((10'000 * word) + (word >> 32U)) & 0xffff'ffffU;
}

}  // namespace phytospec
