"""What a column's heading says of it."""

import re
from collections.abc import Collection, Iterable
from typing import Any

_SPACING = re.compile(r"[\s_-]+")
_ID = "ids?|no|nr|n°|num|number|code|name|tag|label|#"
PLANT_WORDS = "plant", "tree", "vine", "seedling", "individual"
# Each of these lies within a plant or holds a few, so their rows resemble each other.
PLOT_WORDS = "pot", "plot", "quadrat"
PART_WORDS = "leaf", "fruit", "tuber", "ear", "spike", "disc", "seed", "specimen", "sample"
# One image shows all of such a thing, with its many leaves or plots.
PLATE_WORDS = "plate", "tray", "dish", "petri_dish", "flat", "rack", "field", "mosaic"
# Mlo and mlo are two alleles.
_GENETIC_WORDS = "genotype", "allele", "gene", "mutant", "line", "accession", "strain", "haplotype"
_OTHER_WORDS = "family", "cross", "clone", "isolate", "cultivar", "variety", "well", "position"
_IDENTIFYING = "|".join(
    (*PLANT_WORDS, *PLOT_WORDS, *PART_WORDS, *PLATE_WORDS[:3], *_GENETIC_WORDS, *_OTHER_WORDS)
)


def column_key(name: str) -> str:
    return _SPACING.sub("_", name.strip().casefold())


def find_column(columns: Collection[Any], name: str) -> Any:
    """Return the column called `name`, in any letter case or spacing, or None."""
    if name in columns:
        return name
    found = [column for column in columns if column_key(str(column)) == column_key(name)]
    if len(found) > 1:
        raise ValueError(f"The column {name!r} could be {' or '.join(map(repr, found))}.")
    return found[0] if found else None


def _names(column: Any, word: str) -> bool:
    pattern = rf"(({_ID})[_.]*)?({word})([_.]*\(?({_ID})\)?)?\.?"
    return re.fullmatch(pattern, column_key(str(column))) is not None


def columns_naming(columns: Iterable[Any], words: Iterable[str]) -> list[Any]:
    """Such as `plant`, `Plant No.` and `plantID`, in the order of `words`, the plainest first."""
    ranked = sorted(columns, key=lambda column: len(str(column)))
    return [column for word in words for column in ranked if _names(column, word)]


def is_genetic(column: Any) -> bool:
    return _names(column, "|".join(_GENETIC_WORDS))


def is_genotype(column: Any) -> bool:
    """Whether its values are kinds of plant that a breeder would rank."""
    return _names(column, "genotype|cultivar|variety|accession|line|clone|mutant|hybrid|entry")


def is_identifier(column: Any) -> bool:
    is_marked = re.fullmatch(r"(.*[_.])?(id|nr|code|#)\.?|id[_.].*", column_key(str(column)))
    return bool(is_marked) or _names(column, _IDENTIFYING)
