#include "pls/fit.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "support/parallel.hpp"

namespace phytospec {
namespace {

void scale(double* values, size_t count, double factor) {
  for (size_t i = 0; i < count; ++i) values[i] *= factor;
}

// Writes the leading right singular vector of `cross`. Squaring the small matrix doubles the
// power each time, so it converges even where the leading values are close.
void leading_direction(const Matrix& cross, Matrix& weights, size_t component) {
  const size_t targets = cross.rows();
  double* direction = weights[component];
  if (targets == 1) {
    add_row(cross.row(0), 1, direction);
  } else {
    Matrix power(targets, targets);
    Matrix next(targets, targets);
    add_cross(cross.all(), cross.all(), 1 / sum_of_squares(cross), power);
    constexpr int kMostSquarings = 50;
    for (int squaring = 0; squaring < kMostSquarings; ++squaring) {
      // The trace is 1, so the squared eigenvalues add up to 1 once a single one is left.
      const double purity = sum_of_squares(power);
      next.clear();
      add_cross(power.all(), power.all(), 1 / purity, next);
      std::swap(power, next);
      if (purity > 1 - 1e-8) break;
    }
    size_t strongest = 0;
    for (size_t target = 1; target < targets; ++target) {
      // The margin settles exact ties, as between two classes, the same way on every processor.
      if (power[target][target] > 1.001 * power[strongest][strongest]) strongest = target;
    }
    add_combination(cross.all(), power[strongest], 1, direction);
  }
  const Rows row = weights.row(component);
  scale(direction, cross.columns(), 1 / std::sqrt(dot(row, row)));
}

// The training part of the data, expressed as the whole minus the held-out samples.
class Fold {
 public:
  Fold(const PlsData& data, const Indices& held_out)
      : data_(data),
        held_out_(held_out),
        size_(static_cast<double>(data.samples() - held_out.size())),
        held_x_(data.x.take_columns(held_out)),
        x_mean_(training_mean(held_x_)),
        scores_(1, data.gram.rows() == 0 ? data.samples() : 0),
        held_scores_(1, held_out.size()) {}

  // Returns the training samples' y x^T, and sets the errors of predicting their mean.
  Matrix start(Matrix& residuals) const {
    residuals = data_.y.take_columns(held_out_);
    const Matrix y_mean = training_mean(residuals);
    Matrix cross(data_.targets(), data_.bands());
    add_cross(residuals.all(), held_x_.all(), -1, cross);
    for (size_t target = 0; target < data_.targets(); ++target) {
      add_row(data_.cross.row(target), 1, cross[target]);
      add_row(x_mean_.all(), -size_ * y_mean[0][target], cross[target]);
      for (size_t i = 0; i < held_out_.size(); ++i) residuals[target][i] -= y_mean[0][target];
    }
    return cross;
  }

  // Adds (x x^T) rotation to `product`, and returns the held-out samples' scores.
  Rows project(Rows rotation, double* product) {
    double* held_scores = held_scores_[0];
    if (data_.gram.rows() != 0) {
      held_scores_.clear();
      add_combination(held_x_.all(), rotation.data, 1, held_scores);
      add_combination(data_.gram.all(), rotation.data, 1, product);
      kernels().cross(held_scores_.all(), held_x_.all(), held_x_.stride(), -1, product, 0);
    } else {
      scores_.clear();
      add_combination(data_.x.all(), rotation.data, 1, scores_[0]);
      for (size_t i = 0; i < held_out_.size(); ++i) {
        held_scores[i] = std::exchange(scores_[0][held_out_[i]], 0.0);
      }
      kernels().cross(scores_.all(), data_.x.all(), scores_.stride(), 1, product, 0);
    }
    const double mean_score = dot(x_mean_.all(), rotation);
    add_row(x_mean_.all(), -size_ * mean_score, product);
    for (size_t i = 0; i < held_out_.size(); ++i) held_scores[i] -= mean_score;
    return held_scores_.all();
  }

 private:
  // The whole is centred, so the training samples add up to minus the held-out ones.
  [[nodiscard]] Matrix training_mean(const Matrix& held) const {
    Matrix ones(1, held.columns());
    std::fill_n(ones[0], held.columns(), 1.0);
    Matrix mean(1, held.rows());
    add_cross(ones.all(), held.all(), -1 / size_, mean);
    return mean;
  }

  const PlsData& data_;
  const Indices& held_out_;
  double size_;
  Matrix held_x_;
  Matrix x_mean_;
  Matrix scores_;
  Matrix held_scores_;
};

// Returns false, and leaves the fit as it was, if the data hold no further component.
bool add_component(const PlsData& data, Fold& fold, Matrix& cross, PlsFit& fit) {
  const double noise = kRankTolerance * data.x_squares;
  if (sum_of_squares(cross) <= noise * kRankTolerance * data.y_squares) return false;
  const size_t index = fit.rank;
  leading_direction(cross, fit.weights, index);

  Matrix overlaps(1, index);
  add_cross(fit.weights.row(index), fit.loadings.slice(0, index), 1, overlaps);
  add_row(fit.weights.row(index), 1, fit.rotations[index]);
  add_combination(fit.rotations.slice(0, index), overlaps[0], -1, fit.rotations[index]);
  const Rows rotation = fit.rotations.row(index);

  const Rows held_scores = fold.project(rotation, fit.loadings[index]);
  const double squares = dot(rotation, fit.loadings.row(index));
  if (squares <= noise * std::max(1.0, dot(rotation, rotation))) {
    for (Matrix* part : {&fit.weights, &fit.rotations, &fit.loadings}) {
      std::fill_n((*part)[index], data.bands(), 0.0);
    }
    return false;
  }
  for (size_t target = 0; target < data.targets(); ++target) {
    const double y_loading = dot(cross.row(target), rotation) / squares;
    fit.y_loadings[index][target] = y_loading;
    add_row(fit.loadings.row(index), -y_loading, cross[target]);
    add_row(held_scores, -y_loading, fit.residuals[target]);
  }
  std::copy_n(held_scores.data, held_scores.stride, fit.held_scores[index]);
  scale(fit.loadings[index], data.bands(), 1 / squares);
  fit.score_squares[index] = squares;
  ++fit.rank;
  return true;
}

// Takes the components from `count` on out of the held-out errors again.
void drop_components(PlsFit& fit, size_t count) {
  for (; fit.rank > count; --fit.rank) {
    for (size_t target = 0; target < fit.residuals.rows(); ++target) {
      add_row(fit.held_scores.row(fit.rank - 1), fit.y_loadings[fit.rank - 1][target],
              fit.residuals[target]);
    }
  }
}

void write_residuals(const PlsFit& fit, const Indices& held_out, double* table) {
  const size_t targets = fit.residuals.rows();
  for (size_t i = 0; i < held_out.size(); ++i) {
    for (size_t target = 0; target < targets; ++target) {
      table[held_out[i] * targets + target] = fit.residuals[target][i];
    }
  }
}

}  // namespace

Matrix PlsFit::coefficients() const {
  Matrix result(y_loadings.columns(), rotations.columns());
  for (size_t target = 0; target < result.rows(); ++target) {
    for (size_t component = 0; component < rank; ++component) {
      add_row(rotations.row(component), y_loadings[component][target], result[target]);
    }
  }
  return result;
}

PlsFit fit_pls(const PlsData& data, size_t components, const Indices& held_out) {
  const size_t most = std::min({components, data.bands(), data.samples() - held_out.size() - 1});
  PlsFit fit;
  for (Matrix* part : {&fit.weights, &fit.rotations, &fit.loadings}) {
    *part = Matrix(most, data.bands());
  }
  fit.y_loadings = Matrix(most, data.targets());
  fit.held_scores = Matrix::unset(most, held_out.size());
  fit.score_squares.resize(most);

  Fold fold(data, held_out);
  Matrix cross = fold.start(fit.residuals);
  while (fit.rank < most && add_component(data, fold, cross, fit)) {
    check_interrupt();
    fit.press.push_back(sum_of_squares(fit.residuals));
  }
  fit.press.resize(components, sum_of_squares(fit.residuals));
  return fit;
}

std::vector<double> cross_validate(const PlsData& data, size_t components,
                                   const std::vector<Indices>& folds, double* residuals,
                                   size_t threads) {
  std::vector<PlsFit> fits(folds.size());
  threads = threads_worth(threads, data.samples() * data.bands() * components);
  parallel_each(folds.size(), threads, [&](size_t fold) {
    PlsFit& fit = fits[fold] = fit_pls(data, components, folds[fold]);
    for (Matrix* spent : {&fit.weights, &fit.rotations, &fit.loadings}) *spent = Matrix();
  });
  std::vector<double> errors(components);
  for (size_t component = 0; component < components; ++component) {
    for (const PlsFit& fit : fits) errors[component] += fit.press[component];
  }
  take_root_means(data, errors);
  const size_t best = std::min_element(errors.begin(), errors.end()) - errors.begin() + 1;
  for (size_t fold = 0; residuals != nullptr && fold < folds.size(); ++fold) {
    write_residuals(fits[fold], folds[fold], residuals);
    drop_components(fits[fold], best);
    write_residuals(fits[fold], folds[fold], residuals + data.samples() * data.targets());
  }
  return errors;
}

void take_root_means(const PlsData& data, std::vector<double>& press) {
  const auto count = static_cast<double>(data.samples() * data.targets());
  for (double& value : press) value = std::sqrt(std::max(value, 0.0) / count);
}

}  // namespace phytospec
