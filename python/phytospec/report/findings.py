"""A trial's results and methods, in sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from phytospec.diagnostics import first_few
from phytospec.trial.anova import LEVEL
from phytospec.trial.ranking import Ranking
from phytospec.trial.results import Trial

_MOST_TOLD, _MOST_NAMED = 4, 5  # Rankings, and groups.


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def _of_ranking(ranking: Ranking) -> Iterator[str]:
    means, test, factor = ranking.means, ranking.test, ranking.factor
    lead = f"Within {ranking.title}, " if ranking.within else ""
    low, high = (f"{means.index[at]} ({means['mean'].iloc[at]:.1f})" for at in (0, -1))
    ends = f"{ranking.response} is lowest in {low} and highest in {high}"
    if not test:
        text = (
            f"{lead}{ends}. There is no test of {factor}, since {ranking.reason}, with the "
            f"{ranking.unit} as the unit."
        )
    elif test["p"] >= LEVEL:
        text = f"{lead}{ends}, but no effect of {factor} is shown ({p_text(test['p'])})."
    else:
        text = f"{lead}{ends}. The effect of {factor} is significant ({p_text(test['p'])})."
    if len(means) > 1:
        yield text[0].upper() + text[1:]
    if "p_control" in means:
        clear = means[means["p_control"] < LEVEL]
        sides = {
            "lower": clear.index[clear["from_control"] < 0],
            "higher": clear.index[clear["from_control"] > 0][::-1],
        }
        told = [
            f"{side} in {first_few(names, _MOST_NAMED, is_counted=True)}"
            for side, names in sides.items()
            if len(names)
        ]
        if told:
            yield f"Compared with {ranking.control}, it is {', and '.join(told)}."
    if "heritability" in test and test["p"] < LEVEL:
        yield (
            f"The broad-sense heritability of these means is {test['heritability']:.2f} (95% "
            f"interval {test['heritability_low']:.2f} to {test['heritability_high']:.2f})."
        )


def findings(trial: Trial, tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    design, last = trial.design, trial.visits.drop_duplicates("plant", keep="last")
    if last.empty:
        return
    noun = "plants" if design.plant else "cubes"
    when = "When last seen, " if (trial.curves["times"] > 1).any() else ""
    yield (
        f"{when}{(last['leaves_with_symptoms'] > 0).sum():,} of {len(last):,} {noun} had symptoms. "
        f"The mean severity of all was {last['severity_percent'].mean():.1f}%."
    )
    for ranking in trial.rankings[:_MOST_TOLD]:
        if sentences := list(_of_ranking(ranking)):
            yield " ".join(sentences)
    if len(trial.rankings) > _MOST_TOLD:
        yield f"ranking.csv and tests.csv have all {len(trial.rankings)} rankings."
    if any("set" in each.within for each in trial.rankings):
        yield "Some blocks share no group with the others, so each set of them is ranked by itself."
    if "lesion_growth" in tables:
        grown = tables["lesion_growth"].filter(regex="^(last_area|radius_rate)_(px|mm2?)$").dropna()
        if len(grown):
            areas, rates = grown.iloc[:, 0], grown.iloc[:, 1]
            yield (
                f"{len(rates):,} lesions were seen more than once before any merge. Their radius "
                f"grew by {np.average(rates, weights=areas):.2g} {str(rates.name)[-2:]} for each "
                f"{'day' if design.are_dates else design.time}, as a mean by their last areas."
            )


def trial_methods(trial: Trial) -> Iterator[str]:
    design = trial.design
    plant = f"named by {', '.join(design.plant)}" if design.plant else "a cube (see --plant)"
    yield (
        f"A plant is {plant}. Its severity pools its leaves' pixels, and it has symptoms if any "
        f"leaf has. {design.scale.describe()} The disease index is the leaves' mean grade, as a "
        "percentage of the scale."
        + " The cotton index is the same for plants, graded by their share of leaves with symptoms."
        * design.shows_cotton
    )
    if (trial.curves["times"] > 1).any():
        yield (
            "AUDPC is the area under a plant's severity curve, by trapezoids from its first "
            "image to its last. First detection is the first time at which it had symptoms."
        )
    tested = [each for each in trial.rankings if each.test]
    for factor, response, unit, blocks in dict.fromkeys(
        (e.factor, e.response, e.unit, ", ".join(e.blocks)) for e in tested
    ):
        effects = f"{factor}, and of blocks by {blocks}" if blocks else factor
        yield f"A linear model of {response} had fixed effects of {effects}. Units were {unit}s."
    if tested:
        yield (
            "Means are adjusted for any blocks, and have 95% intervals. Letters are from Tukey's "
            "test at 5%, and comparisons with a control from Dunnett's. They assume errors of one "
            "spread, and blocks that act alike on every group. Heritability is the genetic share "
            "of the variance of a genotype's mean, from the mean squares."
        )
