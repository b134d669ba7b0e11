// From stored values, in any type and interleave, to a tile of calibrated floats.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <algorithm>

#include "runner/layout.hpp"
#include "runner/tile/lanes.hpp"

namespace phytospec::PHYTOSPEC_ISA {

// kWidth<T> neighbouring stored values as T.
template <class T, class Stored>
PHYTOSPEC_INLINE Vector<T> convert(const std::byte* from) {
  using Integers = typename VectorOf<int32_t, kWidth<T>>::type;
  // GCC widens vectors half by half, or lane by lane. Camera counts deserve the one instruction.
#ifdef __AVX2__
  if constexpr (sizeof(T) == 4 && sizeof(Stored) < 4) {
#ifdef __AVX512F__
    const auto wide = sizeof(Stored) == 1 ? _mm512_maskz_cvtepu8_epi32(0xFFFF, read<__m128i>(from))
                      : std::is_signed_v<Stored>
                          ? _mm512_maskz_cvtepi16_epi32(0xFFFF, read<__m256i>(from))
                          : _mm512_maskz_cvtepu16_epi32(0xFFFF, read<__m256i>(from));
#else
    const auto wide = sizeof(Stored) == 1        ? _mm256_cvtepu8_epi32(_mm_loadu_si64(from))
                      : std::is_signed_v<Stored> ? _mm256_cvtepi16_epi32(read<__m128i>(from))
                                                 : _mm256_cvtepu16_epi32(read<__m128i>(from));
#endif
    return __builtin_convertvector(read<Integers>(&wide), Vector<T>);
  }
#endif
  typename VectorOf<Stored, kWidth<T>>::type stored;
  std::memcpy(&stored, from, sizeof stored);
  if constexpr (sizeof(Stored) < 4) {
    return __builtin_convertvector(__builtin_convertvector(stored, Integers), Vector<T>);
  } else {
    return __builtin_convertvector(stored, Vector<T>);
  }
}

template <class T, class Stored>
class Loader {
 public:
  Loader(const StoredTile<T>& pixels, T* tile)
      : offsets_(pixels.layout.band_offsets.data()),
        bands_(pixels.layout.band_offsets.size()),
        first_(pixels.first),
        sample_stride_(pixels.layout.sample_stride),
        ahead_(pixels.layout.next_tile),
        count_(pixels.count),
        dark_(pixels.layout.no_data ? nullptr : as_lanes(pixels.frame)),
        gain_(dark_ ? dark_ + bands_ : nullptr),
        tile_(as_lanes(tile)) {}

  // A band's samples are neighbours (BIL, BSQ), so vectors load as they lie.
  PHYTOSPEC_INLINE void load_planar() const {
    for (size_t band = 0; band < bands_; ++band) {
      const std::byte* from = first_ + offsets_[band];
      PHYTOSPEC_UNROLL
      for (size_t part = 0; part < kParts; ++part) {
        put(band, part, convert<T, Stored>(from + part * kWidth<T> * sizeof(Stored)));
      }
    }
  }

  // How many bands a transposed square spans. 16-bit values travel in pairs, at half the shuffles.
  static constexpr size_t kPacked = sizeof(T) == 4 && sizeof(Stored) == 2 ? 2 : 1;
  static constexpr size_t kSpan = kPacked * kWidth<T>;

  // A pixel's bands are neighbours (BIP, tables), so squares are transposed. The last overlaps.
  template <bool Full>
  PHYTOSPEC_INLINE void load_transposed(const BandRun& run) const {
    // Memory delivers a dense tile fastest in its own order, not in the order of the squares.
    const bool is_dense = sample_stride_ == static_cast<ptrdiff_t>(bands_ * sizeof(Stored));
    const ptrdiff_t next_step = is_dense ? ptrdiff_t{kSpan * sizeof(Stored)} : sample_stride_;
    const std::byte* next = first_ + ahead_;
    for (size_t part = 0; part < kParts; ++part) {
      for (size_t done = 0; done < run.count; done += kSpan) {
        const size_t lowest = run.first + std::min(done, run.count - kSpan);
        size_t band = run.step > 0 ? lowest : lowest + kSpan - 1;
        const std::byte* from = pixel(part * kWidth<T>) + offsets_[band];
        if (!is_dense) next = from + ahead_;
        Vector<T> square[kWidth<T>];
        PHYTOSPEC_UNROLL
        for (size_t row = 0; row < kWidth<T>; ++row, next += next_step) {
          __builtin_prefetch(next);
          square[row] = kPacked == 2 ? read<Vector<T>>(from) : convert<T, Stored>(from);
          if (Full || part * kWidth<T> + row + 1 < count_) from += sample_stride_;
          keep_stepping(from);
          keep_stepping(next);
        }
        transpose<T>(square);
        PHYTOSPEC_UNROLL
        for (size_t row = 0; row < kWidth<T>; ++row, band += kPacked * run.step) {
          keep_stepping(band);
          if constexpr (kPacked == 2) {
            put_pair(band, band + run.step, part, read<Vector<uint32_t>>(square + row));
          } else {
            put(band, part, square[row]);
          }
        }
      }
    }
  }

  PHYTOSPEC_INLINE void load_single() const {
    for (size_t band = 0; band < bands_; ++band) {
      const Vector<T> value = splat(static_cast<T>(read<Stored>(first_ + offsets_[band])));
      PHYTOSPEC_UNROLL
      for (size_t part = 0; part < kParts; ++part) put(band, part, value);
    }
  }

  // All values are written before any is read as a vector, which would have to wait for them.
  PHYTOSPEC_INLINE void load_gathered(const BandRun& run) const {
    for (size_t band = run.first; band < run.first + run.count; ++band) {
      T* values = reinterpret_cast<T*>(tile_ + band);
      const std::byte* from = first_ + offsets_[band];
      _Pragma("GCC unroll 8") for (size_t lane = 0; lane < count_; ++lane, from += sample_stride_) {
        values[lane] = static_cast<T>(read<Stored>(from));
      }
      std::fill(values + count_, values + kLanes<T>, values[count_ - 1]);
    }
    for (size_t band = run.first; dark_ && band < run.first + run.count; ++band) {
      for (size_t part = 0; part < kParts; ++part) put(band, part, tile_[band].part[part]);
    }
  }

  // A full tile of pixels that are just these few bands, as a photograph's are.
  template <size_t Bands>
  PHYTOSPEC_INLINE void load_interleaved() const {
    T mixed[Bands * kLanes<T>];
    PHYTOSPEC_UNROLL
    for (size_t at = 0; at < Bands * kLanes<T>; at += kWidth<T>)
      write(mixed + at, convert<T, Stored>(first_ + at * sizeof(Stored)));
    T apart[Bands][kLanes<T>];
    for (size_t lane = 0; lane < kLanes<T>; ++lane) {  // The compiler makes shuffles of this.
      for (size_t band = 0; band < Bands; ++band) apart[band][lane] = mixed[lane * Bands + band];
    }
    for (size_t band = 0; band < Bands; ++band) {
      for (size_t part = 0; part < kParts; ++part)
        put(band, part, read<Vector<T>>(apart[band] + part * kWidth<T>));
    }
  }

 private:
  // Spare lanes repeat the last pixel.
  [[nodiscard]] PHYTOSPEC_INLINE const std::byte* pixel(size_t lane) const {
    return first_ + static_cast<ptrdiff_t>(std::min(lane, count_ - 1)) * sample_stride_;
  }

  PHYTOSPEC_INLINE void put_pair(size_t low, size_t high, size_t part,
                                 Vector<uint32_t> pairs) const {
    using Words = Vector<std::conditional_t<std::is_signed_v<Stored>, int32_t, uint32_t>>;
    const auto upper_half = [](Vector<uint32_t> words) {
      const Words extended =
          read<Words>(&words) >> 16U;  // NOLINT(*-signed-bitwise): keeps the sign.
      return __builtin_convertvector(read<Vector<int32_t>>(&extended), Vector<T>);
    };
    put(low, part, upper_half(pairs << 16U));
    put(high, part, upper_half(pairs));
  }

  PHYTOSPEC_INLINE void put(size_t band, size_t part, Vector<T> values) const {
    if (dark_) values = (values - dark_[band].part[part]) * gain_[band].part[part];
    tile_[band].part[part] = values;
  }

  const ptrdiff_t* offsets_;
  size_t bands_;
  const std::byte* first_;
  ptrdiff_t sample_stride_;
  ptrdiff_t ahead_;
  size_t count_;
  const Lanes<T>* dark_;
  const Lanes<T>* gain_;
  Lanes<T>* tile_;
};

template <class T>
void load_stored(const StoredTile<T>& pixels, T* tile) {
  const Layout& layout = pixels.layout;
  visit(layout.type, [&](auto zero) {
    constexpr ptrdiff_t kSize = sizeof zero;
    const Loader<T, decltype(zero)> loader(pixels, tile);
    if (layout.sample_stride == kSize && pixels.count == kLanes<T>) {
      loader.load_planar();
      return;
    }
    if (pixels.count == 1) {
      loader.load_single();
      return;
    }
    if (pixels.count == kLanes<T> && layout.is_dense(kSize) && layout.runs[0].step > 0) {
      if (layout.band_offsets.size() == 2) return loader.template load_interleaved<2>();
      if (layout.band_offsets.size() == 3) return loader.template load_interleaved<3>();
    }
    for (const BandRun run : layout.runs) {
      if (layout.band_stride == kSize && run.count >= loader.kSpan) {
        if (pixels.count == kLanes<T>) {
          loader.template load_transposed<true>(run);
        } else {
          loader.template load_transposed<false>(run);
        }
      } else {
        loader.load_gathered(run);
      }
    }
  });
}

template <class T>
void load(const StoredTile<T>& pixels, T* tile) {
  load_stored(pixels, tile);
  const Layout& layout = pixels.layout;
  if (!layout.no_data) return;
  // The no-data value is a stored one, so the loader has left calibration for after the test.
  const std::byte* stored = layout.no_data->data();
  const T no_data =
      visit(layout.type, [&](auto zero) { return static_cast<T>(read<decltype(zero)>(stored)); });
  const size_t bands = layout.band_offsets.size();
  const Lanes<T>* frame = as_lanes(pixels.frame);
  for (size_t band = 0; band < bands; ++band) {
    const Lanes<T> values = as_lanes(tile)[band].map([&](Vector<T> value) {
      return value == no_data ? splat(std::numeric_limits<T>::quiet_NaN()) : value;
    });
    as_lanes(tile)[band].set(frame ? (values - frame[band]) * frame[bands + band] : values);
  }
}

// The calibrated bands of planar uint16 counts, read straight from storage.
class PlanarCounts {
 public:
  static bool suits(const StoredTile<float>& pixels) {
    const Layout& layout = pixels.layout;
    return layout.type == Type::u16 && layout.sample_stride == 2 && !layout.no_data &&
           pixels.count == kLanes<float> && pixels.frame != nullptr;
  }

  using Counts = Vector<uint16_t>;  // Of a whole tile.

  // `most` keeps the largest counts that are read.
  PlanarCounts(const StoredTile<float>& pixels, Counts* most)
      : most_(most),
        first_(pixels.first),
        ahead_(pixels.layout.next_tile),
        offsets_(pixels.layout.band_offsets.data()),
        dark_(as_lanes(pixels.frame)),
        gain_(dark_ + pixels.layout.band_offsets.size()) {}

  PHYTOSPEC_INLINE Lanes<float> operator[](size_t band) const {
    const std::byte* from = first_ + offsets_[band];
    __builtin_prefetch(from + ahead_);
    const Lanes<float> counts{
        {convert<float, uint16_t>(from), convert<float, uint16_t>(from + 2 * kWidth<float>)}};
    const auto stored = read<Counts>(from);
    *most_ = stored > *most_ ? stored : *most_;
    return (counts - dark_[band]) * gain_[band];
  }

 private:
  Counts* most_;
  const std::byte* first_;
  ptrdiff_t ahead_;
  const ptrdiff_t* offsets_;
  const Lanes<float>* dark_;
  const Lanes<float>* gain_;
};

}  // namespace phytospec::PHYTOSPEC_ISA
