#include "select/spa.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "select/kernels.hpp"
#include "support/parallel.hpp"

namespace phytospec {
namespace {

// A band with less than this share of its sum of squares left is a mix of those already taken.
constexpr double kRankTolerance = 1e-12;

// Successive projections are the steps of a pivoted Cholesky factorisation of the Gram matrix.
class ChainBuilder {
 public:
  ChainBuilder(const Matrix& gram, size_t length)
      : gram_(gram), factor_(length, gram.rows()), norms_(2, gram.rows()), column_(length) {
    for (size_t band = 0; band < gram.rows(); ++band) norms_[kWhole][band] = gram[band][band];
  }

  Indices from(size_t start) {
    std::copy_n(norms_[kWhole], norms_.stride(), norms_[kLeft]);
    Indices chain;
    for (size_t band = start; band < gram_.rows() && norms_[kLeft][band] > 0;) {
      const size_t step = chain.size();
      chain.push_back(band);
      if (chain.size() == factor_.rows()) break;
      for (size_t earlier = 0; earlier < step; ++earlier) column_[earlier] = factor_[earlier][band];
      std::copy_n(gram_[band], gram_.stride(), factor_[step]);
      add_combination(factor_.slice(0, step), column_.data(), -1, factor_[step]);
      const double scale = 1 / std::sqrt(std::exchange(norms_[kLeft][band], 0.0));
      band = kernels().subsets->deflate(factor_[step], scale, norms_.all(), kRankTolerance,
                                        norms_[kLeft]);
    }
    return chain;
  }

 private:
  static constexpr size_t kWhole = 0;
  static constexpr size_t kLeft = 1;
  const Matrix& gram_;
  Matrix factor_;
  Matrix norms_;
  std::vector<double> column_;
};

// One fold's held-out samples. Its variables are the bands, then the targets.
class HeldOut {
 public:
  HeldOut(const PlsData& data, const Indices& samples, bool with_products, size_t threads)
      : values_(data.bands() + data.targets(), samples.size()), sums_(values_.rows()) {
    for (size_t variable = 0; variable < values_.rows(); ++variable) {
      const double* row =
          variable < data.bands() ? data.x[variable] : data.y[variable - data.bands()];
      for (size_t i = 0; i < samples.size(); ++i)
        sums_[variable] += values_[variable][i] = row[samples[i]];
    }
    if (with_products) products_ = gram_of(values_, threads);
  }

  [[nodiscard]] double size() const { return static_cast<double>(values_.columns()); }
  [[nodiscard]] double sum(size_t variable) const { return sums_[variable]; }

  [[nodiscard]] Matrix products(const Indices& variables) const {
    if (products_.rows() != 0) return products_.take_square(variables);
    const Matrix values = values_.take_rows(variables);
    Matrix products(variables.size(), variables.size());
    add_cross(values.all(), values.all(), 1, products);
    return products;
  }

 private:
  Matrix values_;
  std::vector<double> sums_;
  Matrix products_;
};

// Regresses the targets on one more band at a time, and adds each held-out sum of squared errors
// to `press`. `variables` are the targets, then the chain backwards, so the last goes first.
void add_fold(const HeldOut& fold, const Indices& variables, const Matrix& whole, Matrix held,
              double samples, std::vector<double>& press) {
  const size_t count = variables.size();
  // Both sets of products are taken about the training mean, which is minus the held-out sum
  // over the training size.
  const double size = samples - fold.size();
  const double held_shift = (2 + fold.size() / size) / size;
  Matrix sums(1, count);
  for (size_t i = 0; i < count; ++i) sums[0][i] = fold.sum(variables[i]);
  Matrix training(count, count);
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < count; ++j) {
      const double shift = sums[0][i] * sums[0][j];
      training[i][j] = whole[i][j] - held[i][j] - shift / size;
      held[i][j] += shift * held_shift;
    }
  }
  for (size_t step = 0; step < press.size(); ++step) {
    const size_t last = count - 1 - step;
    if (training[last][last] > kRankTolerance * whole[last][last]) {
      kernels().subsets->eliminate(training[0], held[0], held.stride(), last);
    }
    for (size_t target = 0; target < count - press.size(); ++target)
      press[step] += held[target][target];
  }
}

std::vector<double> score(const PlsData& data, const Indices& chain,
                          const std::vector<HeldOut>& folds) {
  Indices variables(data.targets());
  std::iota(variables.begin(), variables.end(), data.bands());
  variables.insert(variables.end(), chain.rbegin(), chain.rend());
  std::vector<Matrix> held;
  held.reserve(folds.size());
  Matrix whole(variables.size(), variables.size());
  for (const HeldOut& fold : folds) {
    held.push_back(fold.products(variables));
    add_row(held.back().flat(), 1, whole[0]);
  }
  const auto samples = static_cast<double>(data.samples());
  std::vector<double> errors(chain.size());
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    add_fold(folds[fold], variables, whole, std::move(held[fold]), samples, errors);
  }
  for (double& error : errors) {
    error = std::sqrt(std::max(error, 0.0) / (samples * static_cast<double>(data.targets())));
  }
  return errors;
}

}  // namespace

std::vector<SpaChain> spa(const PlsData& data, size_t length, const std::vector<Indices>& folds,
                          size_t threads) {
  const size_t bands = data.bands();
  // With many samples, each fold's products are formed once and indexed, not formed for each chain.
  const bool with_products =
      bands * folds.size() < 8 * data.samples() && bands < 2 * length * length;
  std::vector<HeldOut> held_out;
  held_out.reserve(folds.size());
  for (const Indices& fold : folds) held_out.emplace_back(data, fold, with_products, threads);

  std::vector<SpaChain> chains(bands);
  parallel_for(bands, threads_worth(threads, bands * bands * length * length), [&] {
    return [&, builder = ChainBuilder(data.gram, length)](size_t start) mutable {
      chains[start].bands = builder.from(start);
      chains[start].errors = score(data, chains[start].bands, held_out);
    };
  });
  return chains;
}

}  // namespace phytospec
