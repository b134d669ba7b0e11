#include "select/subsets.hpp"

#include <algorithm>
#include <numeric>

#include "pls/fit.hpp"
#include "select/kernels.hpp"
#include "support/parallel.hpp"

namespace phytospec {

std::vector<std::vector<double>> cross_validate_subsets(const PlsData& data, size_t components,
                                                        const std::vector<Indices>& folds,
                                                        const std::vector<Indices>& subsets,
                                                        size_t threads) {
  // Subsets go side by side while all their folds' products fit in cache. Larger ones go singly.
  constexpr size_t kMostBands = 64;
  constexpr size_t kMostFolds = 64;
  const auto goes_singly = [&](size_t subset) {
    return data.targets() > 1 || folds.size() > kMostFolds || subsets[subset].size() > kMostBands;
  };
  // Subsets of like size share a batch, and the longest jobs start first.
  Indices order(subsets.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return subsets[a].size() > subsets[b].size(); });
  const size_t singles = std::count_if(order.begin(), order.end(), goes_singly);

  const SubsetKernels& kernel = *kernels().subsets;
  const FoldedData folded(data, folds);
  std::vector<std::vector<double>> errors(subsets.size(), std::vector<double>(components));
  const auto score_single = [&](size_t subset) {
    PlsData part = data.take_bands(subsets[subset]);
    part.prepare_for(components * folds.size(), 1);
    errors[subset] = cross_validate(part, components, folds, nullptr, 1);
  };
  const auto score_batch = [&](size_t first, Scratch& scratch) {
    const size_t end = std::min(first + kernel.lanes, order.size());
    std::vector<Subset> batch;
    for (size_t at = first; at < end; ++at) {
      batch.push_back({&subsets[order[at]], errors[order[at]].data()});
    }
    kernel.score_pls(folded, batch, components, scratch);
    for (size_t at = first; at < end; ++at) take_root_means(data, errors[order[at]]);
  };

  size_t operations = 0;
  for (const Indices& subset : subsets) {
    operations += subset.size() * components * (data.samples() + subset.size() * folds.size());
  }
  const size_t jobs = singles + divide_up(order.size() - singles, kernel.lanes);
  parallel_for(jobs, threads_worth(threads, operations), [&] {
    return [&, scratch = Scratch()](size_t job) mutable {
      if (job < singles) {
        score_single(order[job]);
      } else {
        score_batch(singles + (job - singles) * kernel.lanes, scratch);
      }
    };
  });
  return errors;
}

}  // namespace phytospec
