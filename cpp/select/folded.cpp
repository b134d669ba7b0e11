#include "select/folded.hpp"

#include <algorithm>

namespace phytospec {

FoldedData::FoldedData(const PlsData& data, const std::vector<Indices>& folds)
    : data_(data),
      folds_(folds),
      constants_(2, data.samples()),
      places_(data.x.stride(), kChunk),
      runs_(divide_up(data.samples(), kChunk)) {
  std::fill_n(constants_[0], data.samples(), 1.0);
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    runs_[0].push_back({fold, 0, 0});
    if (fold > 0) runs_[0][fold].begin = runs_[0][fold].end = runs_[0][fold - 1].end;
    for (const size_t sample : folds[fold]) {
      std::vector<Run>& runs = runs_[sample / kChunk];
      const size_t place = runs.empty() ? 0 : runs.back().end;
      if (runs.empty() || runs.back().fold != fold) runs.push_back({fold, place, place});
      places_[sample] = runs.back().end++;
    }
  }
}

const double* FoldedData::values(size_t variable) const {
  if (variable < target(0)) return data_.x[variable];
  return variable < one() ? data_.y[variable - target(0)] : constants_[variable - one()];
}

void FoldedData::form_products(size_t threads) {
  for (const Indices& fold : folds_) {
    Matrix held(zero() + 1, fold.size());
    for (size_t variable = 0; variable < held.rows(); ++variable) {
      gather(values(variable), fold, held[variable]);
    }
    products_.push_back(gram_of(held, threads));
  }
}

}  // namespace phytospec
