// Cross-validated linear regression on each length of several chains at once.
#pragma once

#include "select/side_by_side.hpp"
#include "select/spa.hpp"

namespace phytospec::PHYTOSPEC_ISA::side_by_side {

// Regresses each variable before `last` on it, in the training and the held-out products. A lane
// in which too little of it is left stays as it is. Row `last` of `held` is spent, and is scratch.
inline void eliminate(Doubles* training, Doubles* held, size_t last, Doubles least) {
  const Doubles* products = training + row_start(last);
  Doubles* mixed = held + row_start(last);
  const Doubles inverse = products[last] > least ? 1 / products[last] : Doubles{};
  const Doubles half_square = mixed[last] * inverse / 2;
  for (size_t at = 0; at < last; ++at) mixed[at] -= products[at] * half_square;
  // Rows go in pairs, which share their loads. A pair may take in row `last`, so that goes last.
  for (size_t row = 0; row < last; row += 2) {
    const Doubles coefficients[]{products[row] * inverse, products[row + 1] * inverse};
    const Doubles shares[]{mixed[row] * inverse, mixed[row + 1] * inverse};
    const size_t starts[]{row_start(row), row_start(row + 1)};
    for (size_t at = 0; at < row + 2; ++at) {
      const Doubles product = products[at];
      const Doubles mix = mixed[at];
      PHYTOSPEC_UNROLL
      for (size_t i = 0; i < 2; ++i) {
        training[starts[i] + at] -= product * coefficients[i];
        held[starts[i] + at] = held[starts[i] + at] - product * shares[i] - mix * coefficients[i];
      }
    }
  }
}

// The variables are the targets, the chain backwards, and the constant. They are eliminated from
// the last, so the constant centres all on the training mean, and the chain's first band is next.
inline void score_chains(const FoldedData& folded, const std::vector<Subset>& chains,
                         Scratch& scratch) {
  const size_t targets = folded.data().targets();
  const size_t length = longest(chains);
  const size_t constant = targets + length;
  std::vector<Variable> variables = blank_variables(folded, constant + 1);
  for (size_t target = 0; target < targets; ++target) variables[target].fill(folded.target(target));
  variables[constant].fill(folded.one());
  for (size_t lane = 0; lane < chains.size(); ++lane) {
    size_t place = constant;
    for (const size_t band : *chains[lane].bands) variables[--place][lane] = band;
  }

  const size_t entries = row_start(variables.size());
  const Batch batch(folded, variables, entries + length, scratch);
  const Doubles* whole = batch.whole();
  Doubles* training = batch.spare();
  Doubles* press = training + entries;
  std::fill_n(press, length, Doubles{});
  for (size_t fold = 0; fold < folded.folds(); ++fold) {
    check_interrupt();
    Doubles* held = batch.held(fold);
    for (size_t at = 0; at < entries; ++at) training[at] = whole[at] - held[at];
    eliminate(training, held, constant, Doubles{});
    for (size_t step = 0; step < length; ++step) {
      const size_t last = constant - 1 - step;
      eliminate(training, held, last, whole[row_start(last) + last] * kSpentShare);
      for (size_t target = 0; target < targets; ++target) {
        press[step] += held[row_start(target) + target];
      }
    }
  }
  for (size_t lane = 0; lane < chains.size(); ++lane) {
    for (size_t step = 0; step < chains[lane].bands->size(); ++step) {
      chains[lane].press[step] = press[step][lane];
    }
  }
}

}  // namespace phytospec::PHYTOSPEC_ISA::side_by_side
