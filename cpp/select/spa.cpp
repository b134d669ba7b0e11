#include "select/spa.hpp"

#include "pls/fit.hpp"
#include "select/kernels.hpp"
#include "support/parallel.hpp"

namespace phytospec {

std::vector<SpaChain> spa(const PlsData& data, size_t length, const std::vector<Indices>& folds,
                          size_t threads) {
  const size_t bands = data.bands();
  const Matrix gram = gram_of(data.x, threads, kWidestBlock);
  Matrix squares(1, gram.columns());
  for (size_t band = 0; band < bands; ++band) squares[0][band] = gram[band][band];
  FoldedData folded(data, folds);
  // With many samples, each fold's products are formed once and indexed, not formed for each chain.
  if (bands * folds.size() < 8 * data.samples() && bands < length * length) {
    folded.form_products(threads);
  }

  const SubsetKernels& kernel = *kernels().subsets;
  std::vector<SpaChain> chains(bands);
  const auto finish_batch = [&](size_t first, Scratch& scratch) {
    std::vector<Subset> batch;
    for (size_t start = first; start < std::min(first + kernel.lanes, bands); ++start) {
      SpaChain& chain = chains[start];
      chain.bands = kernel.grow_chain(gram.all(), squares[0], start, length, scratch);
      chain.errors.resize(chain.bands.size());
      batch.push_back({&chain.bands, chain.errors.data()});
    }
    kernel.score_chains(folded, batch, scratch);
  };
  threads = threads_worth(threads, bands * bands * length * length);
  parallel_for(divide_up(bands, kernel.lanes), threads, [&] {
    return [&, scratch = Scratch()](size_t batch) mutable {
      finish_batch(batch * kernel.lanes, scratch);
    };
  });
  for (SpaChain& chain : chains) take_root_means(data, chain.errors);
  return chains;
}

}  // namespace phytospec
