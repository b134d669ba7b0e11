// The one vector type. Headers that include this are built once for each instruction set.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "simd/hints.hpp"

namespace phytospec::PHYTOSPEC_ISA {

#ifdef __AVX512F__
constexpr size_t kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr size_t kVectorBytes = 32;
#else
constexpr size_t kVectorBytes = 16;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
constexpr bool kManyRegisters = true;
#else
constexpr bool kManyRegisters = false;
#endif

template <class T, size_t Count>
struct VectorOf {
  using type [[gnu::vector_size(Count * sizeof(T))]] = T;
};

template <class T>
constexpr size_t kWidth = kVectorBytes / sizeof(T);

template <class T>
using Vector = typename VectorOf<T, kWidth<T>>::type;

// The integer with the size of T, which is also what comparing two vectors yields.
template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;

template <class T>
PHYTOSPEC_INLINE Vector<T> splat(T value) {
  return value - Vector<T>{};
}

template <class T>
PHYTOSPEC_INLINE Vector<T> lane_numbers() {
  Vector<T> numbers{};
  PHYTOSPEC_UNROLL
  for (size_t lane = 0; lane < kWidth<T>; ++lane) numbers[lane] = static_cast<T>(lane);
  return numbers;
}

template <class Word>
PHYTOSPEC_INLINE Vector<Word> lane_bits() {
  return splat(Word{1}) << lane_numbers<Word>();
}

template <class V>
PHYTOSPEC_INLINE V read(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
PHYTOSPEC_INLINE void write(void* to, const V& value) {
  std::memcpy(to, &value, sizeof value);
}

// Swaps the odd runs of `Run` lanes in `low` with the even runs in `high`.
template <class T, size_t Run, size_t... Lane>
PHYTOSPEC_INLINE void exchange(Vector<T>& low, Vector<T>& high,
                               std::index_sequence<Lane...> /*lanes*/) {
  constexpr size_t kOther = kWidth<T>;
  const Vector<T> a = low;
  const Vector<T> b = high;
#ifdef __clang__
  low = __builtin_shufflevector(a, b, ((Lane & Run) != 0 ? kOther + Lane - Run : Lane)...);
  high = __builtin_shufflevector(a, b, ((Lane & Run) != 0 ? kOther + Lane : Lane + Run)...);
#else
  using Order = Vector<Bits<T>>;
  low = __builtin_shuffle(a, b, Order{((Lane & Run) != 0 ? kOther + Lane - Run : Lane)...});
  high = __builtin_shuffle(a, b, Order{((Lane & Run) != 0 ? kOther + Lane : Lane + Run)...});
#endif
}

// Transposes a square of kWidth<T> vectors in registers.
template <class T, size_t Run = kWidth<T> / 2>
PHYTOSPEC_INLINE void transpose(Vector<T>* rows) {
  PHYTOSPEC_UNROLL
  for (size_t row = 0; row < kWidth<T>; ++row) {
    if ((row & Run) == 0) {
      exchange<T, Run>(rows[row], rows[row + Run], std::make_index_sequence<kWidth<T>>{});
    }
  }
  if constexpr (Run > 1) transpose<T, Run / 2>(rows);
}

template <class T>
PHYTOSPEC_INLINE T sum_of_lanes(Vector<T> value) {
  PHYTOSPEC_UNROLL
  for (size_t half = kWidth<T> / 2; half > 0; half /= 2) {
    PHYTOSPEC_UNROLL
    for (size_t lane = 0; lane < half; ++lane) value[lane] += value[lane + half];
  }
  return value[0];
}

// A bit for each lane in which `a` is above `b`. Compilers do not find these instructions alone.
template <class T>
PHYTOSPEC_INLINE uint32_t lanes_above(Vector<T> a, Vector<T> b) {
  if constexpr (std::is_same_v<T, float>) {
#ifdef __AVX512F__
    return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ);
#elif defined(__AVX2__)
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ));
#elif defined(__x86_64__)
    return _mm_movemask_ps(_mm_cmpgt_ps(a, b));
#endif
  }
  using Word = Bits<T>;
  return sum_of_lanes<Word>(a > b ? lane_bits<Word>() : Vector<Word>{});
}

template <class T>
PHYTOSPEC_INLINE Vector<T> square_root(Vector<T> value) {
  for (size_t lane = 0; lane < kWidth<T>; ++lane) value[lane] = std::sqrt(value[lane]);
  return value;
}

template <class T>
PHYTOSPEC_INLINE Vector<T> magnitude(Vector<T> value) {
  using Word = std::make_unsigned_t<Bits<T>>;
  const Vector<Word> unsigned_bits = read<Vector<Word>>(&value) & (~Word{} >> 1U);
  return read<Vector<T>>(&unsigned_bits);
}

// 1 / value, or 0 where value is 0.
template <class T>
PHYTOSPEC_INLINE Vector<T> inverse_or_zero(Vector<T> value) {
  return value != 0 ? 1 / value : Vector<T>{};
}

// exp(x) for x <= 0, as 2^n times a Taylor series of the remainder. NaN stays NaN.
template <class T>
PHYTOSPEC_INLINE Vector<T> exp_of_negative(Vector<T> x) {
  using Limits = std::numeric_limits<T>;
  using Unsigned = Vector<std::make_unsigned_t<Bits<T>>>;
  constexpr T kLn2 = 0.6931471805599453;
  // Stopping well short of underflow keeps later products clear of slow subnormal numbers.
  constexpr T kLowest = Limits::min_exponent * kLn2 * T(0.75);
  // Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
  constexpr T kRounder = T(3ULL << unsigned{Limits::digits - 2}) + (Limits::max_exponent - 1);
  x = x < kLowest ? splat(kLowest) : x;
  const Vector<T> rounded = x * (1 / kLn2) + kRounder;
  const Vector<T> remainder = x - (rounded - kRounder) * kLn2;
  Vector<T> series = splat(T(1));
  PHYTOSPEC_UNROLL
  for (int term = sizeof(T) == 4 ? 7 : 13; term > 0; --term) {
    series = 1 + series * (remainder * (T(1) / T(term)));
  }
  const Unsigned power = read<Unsigned>(&rounded) << unsigned{Limits::digits - 1};
  return series * read<Vector<T>>(&power);
}

// ln(x) for a positive, normal x = 2^n * m with m near 1, by the series of 2 * atanh((m-1) /
// (m+1)).
template <class T>
PHYTOSPEC_INLINE Vector<T> log_of_positive(Vector<T> x) {
  using Limits = std::numeric_limits<T>;
  using Word = std::make_unsigned_t<Bits<T>>;
  constexpr unsigned kFraction = Limits::digits - 1;
  constexpr T kLn2 = 0.6931471805599453;
  constexpr T kRoot2 = 1.4142135623730951;
  constexpr T kWhole = T(Word{1} << kFraction);  // Its low bits count in ones.
  constexpr Word kBias = Limits::max_exponent - 1;
  const Vector<T> raised = x * kRoot2;
  const Vector<Word> exponent = read<Vector<Word>>(&raised) >> kFraction;
  const Vector<Word> scaled = read<Vector<Word>>(&x) - ((exponent - kBias) << kFraction);
  const Vector<Word> counted = exponent | read<Word>(&kWhole);
  const auto m = read<Vector<T>>(&scaled);
  const Vector<T> ratio = (m - 1) / (m + 1);
  const Vector<T> square = ratio * ratio;
  Vector<T> series{};
  PHYTOSPEC_UNROLL
  for (int term = sizeof(T) == 4 ? 9 : 21; term > 0; term -= 2)
    series = series * square + T(2) / T(term);
  return ratio * series + (read<Vector<T>>(&counted) - (kWhole + kBias)) * kLn2;
}

}  // namespace phytospec::PHYTOSPEC_ISA
