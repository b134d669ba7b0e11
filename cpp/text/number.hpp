// Decimal text to the nearest double, in any locale. Apple's library lacks std::from_chars for it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "text/bytes.hpp"

namespace phytospec {
namespace decimal {

constexpr size_t kMostDigits = 19;   // That 64 bits always hold.
constexpr int64_t kExactTens = 22;   // 10^22 is the last power that a double holds exactly,
constexpr int64_t kExactFives = 27;  // and 5^27 the last that 64 bits hold.
constexpr uint64_t kExactWholes = uint64_t{1} << 53U;
constexpr int64_t kHugeExponent = 1'000'000'000'000;  // No count of digits makes up for it.

template <class T, size_t kCount>
constexpr std::array<T, kCount> powers_of(T base) {
  std::array<T, kCount> powers{1};
  for (size_t at = 1; at < kCount; ++at) powers[at] = powers[at - 1] * base;
  return powers;
}
constexpr auto kTens = powers_of<double, kExactTens + 1>(10);
constexpr auto kFives = powers_of<uint64_t, kExactFives + 1>(5);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Each `take_` function removes what it reads from the start of `text`.
inline bool take_minus(std::string_view& text) {
  const bool is_minus = !text.empty() && text[0] == '-';
  if (is_minus || (!text.empty() && text[0] == '+')) text.remove_prefix(1);
  return is_minus;
}

// The digits are appended to `value`, which wraps round if they are too many.
inline std::string_view take_digits(std::string_view& text, uint64_t& value) {
  size_t count = 0;
  for (; count + 8 <= text.size() && are_digits(eight_bytes(&text[count])); count += 8) {
    value = (100'000'000 * value) + digits_value(eight_bytes(&text[count]));
  }
  for (; count < text.size() && is_digit(text[count]); ++count) {
    value = (10 * value) + (text[count] - '0');
  }
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

inline std::optional<int64_t> parse_exponent(std::string_view text) {
  if (text.empty()) return 0;
  if (text[0] != 'e' && text[0] != 'E') return std::nullopt;
  text.remove_prefix(1);
  const bool is_negative = take_minus(text);
  if (text.empty() || !std::all_of(text.begin(), text.end(), is_digit)) return std::nullopt;
  int64_t size = 0;
  for (const char digit : text) size = std::min((10 * size) + (digit - '0'), kHugeExponent);
  return is_negative ? -size : size;
}

inline bool is_infinity(std::string_view text) {
  constexpr std::string_view kLower = "infinity";
  constexpr std::string_view kUpper = "INFINITY";
  if (text.size() != 3 && text.size() != kLower.size()) return false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != kLower[at] && text[at] != kUpper[at]) return false;
  }
  return true;
}

inline size_t leading_zeros(std::string_view digits) {
  return std::min(digits.find_first_not_of('0'), digits.size());
}

inline bool fits_64_bits(std::string_view whole, std::string_view fraction) {
  const size_t count = whole.size() + fraction.size();
  if (count <= kMostDigits) return true;
  const size_t zeros = leading_zeros(whole);
  return count - zeros - (zeros == whole.size() ? leading_zeros(fraction) : 0) <= kMostDigits;
}

inline double power_of_two(int64_t exponent) {
  const uint64_t bits = static_cast<uint64_t>(1023 + exponent) << 52U;
  double power = 0;
  std::memcpy(&power, &bits, sizeof power);
  return power;
}

// digits / 10^places, as digits / 5^places / 2^places. The quotient has at least 63 bits, and its
// last one is set by any remainder, so the conversion to 53 bits is the only rounding.
inline double divide_exactly(uint64_t digits, int64_t places) {
  const unsigned shift = __builtin_clzll(digits);
  const unsigned divisor_shift = __builtin_clzll(kFives[places]);
  const __uint128_t dividend = __uint128_t{digits << shift} << 63U;
  const uint64_t divisor = kFives[places] << divisor_shift;
  const auto quotient = static_cast<uint64_t>(dividend / divisor);
  const uint64_t is_inexact = __uint128_t{quotient} * divisor == dividend ? 0 : 1;
  const int64_t exponent = int64_t{divisor_shift} - int64_t{shift} - 63 - places;
  return static_cast<double>(quotient | is_inexact) * power_of_two(exponent);
}

// Slow, and right for any number. Without a decimal mark, the locale plays no part.
[[gnu::noinline]] inline double by_library(std::string_view whole, std::string_view fraction,
                                           int64_t exponent) {
  std::string text(whole);
  text.append(fraction).append("e").append(std::to_string(exponent));
  return std::strtod(text.c_str(), nullptr);
}

inline std::optional<double> parse_unsigned(std::string_view text, char mark) {
  std::string_view rest = text;
  uint64_t digits = 0;
  const std::string_view whole = take_digits(rest, digits);
  std::string_view fraction;
  if (!rest.empty() && rest[0] == mark) {
    rest.remove_prefix(1);
    fraction = take_digits(rest, digits);
  }
  if (whole.empty() && fraction.empty()) {
    if (is_infinity(text)) return std::numeric_limits<double>::infinity();
    return std::nullopt;
  }
  const std::optional<int64_t> written = parse_exponent(rest);
  if (!written) return std::nullopt;
  const int64_t exponent = *written - static_cast<int64_t>(fraction.size());
  if (fits_64_bits(whole, fraction)) {
    if (digits == 0) return 0.0;
    // Both operands are exact, so one operation rounds correctly (Clinger, 1990).
    if (digits <= kExactWholes && std::abs(exponent) <= kExactTens) {
      const auto value = static_cast<double>(digits);
      return exponent < 0 ? value / kTens[-exponent] : value * kTens[exponent];
    }
    if (exponent <= 0 && -exponent <= kExactFives) return divide_exactly(digits, -exponent);
  }
  return by_library(whole, fraction, exponent);
}

}  // namespace decimal

// All of `text` must be the number, such as -1.5e3 or inf. `mark` is its decimal mark.
inline std::optional<double> parse_number(std::string_view text, char mark) {
  const bool is_negative = decimal::take_minus(text);
  const std::optional<double> size = decimal::parse_unsigned(text, mark);
  if (!size) return std::nullopt;
  return is_negative ? -*size : *size;
}

}  // namespace phytospec
