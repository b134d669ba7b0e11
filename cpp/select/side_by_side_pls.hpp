// Cross-validated PLS1 on several subsets at once. The steps and the tests of rank are fit_pls's.
#pragma once

#include "pls/fit.hpp"
#include "select/side_by_side.hpp"

namespace phytospec::PHYTOSPEC_ISA::side_by_side {

// The places of the variables. Lists over the bands have zeros in the first two.
constexpr size_t kConstant = 0;
constexpr size_t kTarget = 1;
constexpr size_t kFirstBand = 2;

PHYTOSPEC_INLINE Doubles dot(const Doubles* a, const Doubles* b, size_t size) {
  Doubles sums[kGroup]{};
  for (size_t at = 0; at < size; at += kGroup) {
    PHYTOSPEC_UNROLL
    for (size_t i = 0; i < kGroup; ++i) sums[i] += a[at + i] * b[at + i];
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// out = from - factor * list
PHYTOSPEC_INLINE void subtract(const Doubles* from, Doubles factor, const Doubles* list,
                               size_t size, Doubles* out) {
  for (size_t at = 0; at < size; at += kGroup) {
    PHYTOSPEC_UNROLL
    for (size_t i = 0; i < kGroup; ++i) out[at + i] = from[at + i] - factor * list[at + i];
  }
}

// A symmetric matrix times a list. Each entry below the diagonal is read once, and used twice.
inline void multiply(const Doubles* matrix, const Doubles* list, size_t size, Doubles* out) {
  for (size_t row = 0; row < size; row += kGroup) {
    const Doubles* entries = matrix + row_start(row);
    const size_t length = row_length(row);
    Doubles own[kGroup];
    Doubles sums[kGroup]{};
    PHYTOSPEC_UNROLL
    for (size_t i = 0; i < kGroup; ++i) own[i] = list[row + i];
    for (size_t column = 0; column < row; ++column) {
      const Doubles value = list[column];
      Doubles mirrored = out[column];
      PHYTOSPEC_UNROLL
      for (size_t i = 0; i < kGroup; ++i) {
        const Doubles entry = entries[i * length + column];
        sums[i] += entry * value;
        mirrored += entry * own[i];
      }
      out[column] = mirrored;
    }
    PHYTOSPEC_UNROLL
    for (size_t i = 0; i < kGroup; ++i) {
      PHYTOSPEC_UNROLL
      for (size_t j = 0; j < kGroup; ++j) sums[i] += entries[i * length + row + j] * own[j];
      out[row + i] = sums[i];
    }
  }
}

// Fits one fold after another.
class FoldFitter {
 public:
  static size_t room(size_t size, size_t components) {
    return row_start(size) + (2 * components + 3) * size;
  }

  FoldFitter(const Doubles* whole, size_t size, size_t components, Doubles bands, double y_squares,
             Doubles* room)
      : whole_(whole),
        size_(size),
        components_(components),
        bands_(bands),
        gram_(room),
        means_(gram_ + row_start(size)),
        cross_(means_ + size),
        weights_(cross_ + size),
        rotations_(weights_ + size),
        loadings_(rotations_ + components * size) {
    for (size_t at = kFirstBand; at < size; ++at) noise_ += whole[row_start(at) + at];
    noise_ *= kRankTolerance;
    least_cross_ = noise_ * kRankTolerance * y_squares;
  }

  // Writes a list for each number of components. Its dot product with a sample is that one's error.
  void fit(const Doubles* held, Doubles* errors) {
    const size_t size = size_;
    const double samples = centre(held);
    std::fill_n(errors, size, Doubles{});
    errors[kTarget] = splat(1.0);
    auto is_growing = bands_ > 0;
    for (size_t index = 0; index < components_; ++index) {
      const auto count = static_cast<double>(index + 1);
      const Doubles cross_squares = dot(cross_, cross_, size);
      is_growing &= cross_squares > least_cross_ && bands_ >= count && splat(samples) > count;
      const Doubles* rotation =
          rotate(is_growing ? 1 / square_root<double>(cross_squares) : Doubles{}, index);

      Doubles* loading = loadings_ + index * size;
      multiply(gram_, rotation, size, loading);
      std::fill_n(loading, kFirstBand, Doubles{});
      const Doubles squares = dot(rotation, loading, size);
      const Doubles length = dot(rotation, rotation, size);
      is_growing &= squares > noise_ * (length > 1 ? length : splat(1.0));
      const Doubles inverse = is_growing ? 1 / squares : Doubles{};
      const Doubles y_loading = dot(cross_, rotation, size) * inverse;
      subtract(cross_, y_loading, loading, size, cross_);
      for (size_t at = 0; at < size; ++at) loading[at] *= inverse;

      Doubles* error = errors + index * size;
      subtract(index == 0 ? error : error - size, y_loading, rotation, size, error);
      error[kConstant] = Doubles{};
      error[kConstant] = -dot(error, means_, size);
    }
  }

 private:
  // Takes the training samples' products about their own mean, and returns how many they are.
  double centre(const Doubles* held) {
    const double samples = whole_[0][0] - held[0][0];
    Doubles* sums = weights_;
    for (size_t row = 0; row < size_; ++row) {
      sums[row] = whole_[row_start(row) + kConstant] - held[row_start(row) + kConstant];
      means_[row] = sums[row] * (1 / samples);
    }
    for (size_t row = 0; row < size_; ++row) {
      const size_t start = row_start(row);
      const Doubles mean = means_[row];
      for (size_t at = 0; at < row_length(row); ++at) {
        gram_[start + at] = whole_[start + at] - held[start + at] - mean * sums[at];
      }
      cross_[row] = row < kFirstBand ? Doubles{} : gram_[start + kTarget];
    }
    return samples;
  }

  // The next weights, less what would make their scores overlap the earlier ones.
  const Doubles* rotate(Doubles unit, size_t index) {
    const size_t size = size_;
    Doubles* rotation = rotations_ + index * size;
    for (size_t at = 0; at < size; ++at) rotation[at] = weights_[at] = cross_[at] * unit;
    for (size_t earlier = 0; earlier < index; ++earlier) {
      subtract(rotation, dot(loadings_ + earlier * size, weights_, size),
               rotations_ + earlier * size, size, rotation);
    }
    return rotation;
  }

  const Doubles* whole_;
  size_t size_;
  size_t components_;
  Doubles bands_;
  Doubles noise_{};
  Doubles least_cross_{};
  Doubles* gram_;
  Doubles* means_;
  Doubles* cross_;
  Doubles* weights_;
  Doubles* rotations_;
  Doubles* loadings_;
};

// Adds the squared errors of `count` samples, for an even number of `lists`.
inline void add_press(const Doubles* samples, size_t count, const Doubles* errors, size_t lists,
                      size_t size, Doubles* press) {
  for (size_t first = 0; first < count; first += kGroup) {
    for (size_t list = 0; list < lists; list += 2) {
      const Dots dots(samples + first * size, errors + list * size, size, 1, size);
      PHYTOSPEC_UNROLL
      for (size_t i = 0; i < kGroup; ++i) {
        if (first + i >= count) break;
        press[list] += dots.sums[i][0] * dots.sums[i][0];
        press[list + 1] += dots.sums[i][1] * dots.sums[i][1];
      }
    }
  }
}

inline void score_pls(const FoldedData& folded, const std::vector<Subset>& subsets,
                      size_t components, Scratch& scratch) {
  std::vector<Variable> variables = blank_variables(folded, kFirstBand + longest(subsets));
  variables[kConstant].fill(folded.one());
  variables[kTarget].fill(folded.target(0));
  Doubles bands{};
  for (size_t lane = 0; lane < subsets.size(); ++lane) {
    size_t place = kFirstBand;
    for (const size_t band : *subsets[lane].bands) variables[place++][lane] = band;
    bands[lane] = static_cast<double>(subsets[lane].bands->size());
  }

  const size_t size = variables.size();
  const size_t lists = 2 * divide_up(std::clamp<size_t>(longest(subsets), 1, components), 2);
  const size_t per_fold = lists * size;
  Batch batch(folded, variables, lists + folded.folds() * per_fold + FoldFitter::room(size, lists),
              scratch);
  Doubles* press = batch.spare();
  Doubles* errors = press + lists;
  FoldFitter fitter(batch.whole(), size, lists, bands, folded.data().y_squares,
                    errors + folded.folds() * per_fold);
  for (size_t fold = 0; fold < folded.folds(); ++fold) {
    fitter.fit(batch.held(fold), errors + fold * per_fold);
  }
  std::fill_n(press, lists, Doubles{});
  for (size_t chunk = folded.chunks(); chunk-- > 0;) {  // The last is still loaded.
    const Doubles* values = batch.load(chunk);
    for (const auto [fold, begin, end] : folded.runs(chunk)) {
      add_press(values + begin * size, end - begin, errors + fold * per_fold, lists, size, press);
    }
  }
  for (size_t lane = 0; lane < subsets.size(); ++lane) {
    for (size_t index = 0; index < components; ++index) {
      subsets[lane].press[index] = press[std::min(index, lists - 1)][lane];
    }
  }
}

}  // namespace phytospec::PHYTOSPEC_ISA::side_by_side
