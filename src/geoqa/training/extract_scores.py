"""Precision and recall of extraction. Needs no torch."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from geoqa.core.text import fold
from geoqa.extract.candidates import CONFIDENCE
from geoqa.extract.extractor import extract
from geoqa.extract.infobox import Infobox
from geoqa.extract.sentences import lines_of
from geoqa.kg.model import Triple
from geoqa.training.extract_corpora import Passage


def found_in(model: Infobox, passage: Passage, least: float = CONFIDENCE) -> list[Triple]:
    candidates = extract(model, lines_of(passage.text), passage.subject, least=least)
    return list(dict.fromkeys((each.subject, each.predicate, each.object) for each in candidates))


def extraction_scores(model: Infobox, passages: Sequence[Passage], least: float = CONFIDENCE) -> dict[str, float]:
    """The subject and the predicate must be exact. `overlap` lets the object be a part of the right one, or hold it."""
    pairs = [(each.facts, found_in(model, each, least)) for each in passages]
    overlap = {f"overlap_{name}": score for name, score in fact_scores(pairs, overlapping).items()}
    return fact_scores(pairs) | overlap | {"facts": sum(len(each.facts) for each in passages)}


def fact_scores(
    pairs: Iterable[tuple[Sequence[Triple], Sequence[Triple]]], agree: Callable[[str, str], bool] = str.__eq__
) -> dict[str, float]:
    """Over (expected, found) for each passage. An expected fact makes at most one found fact right."""
    counts = Counter[str]()
    for expected, found in pairs:
        missed, _ = unmatched(expected, found, agree)
        counts.update(right=len(expected) - len(missed), expected=len(expected), found=len(found))
    return {
        "f1": 2 * counts["right"] / max(counts["expected"] + counts["found"], 1),
        "precision": counts["right"] / max(counts["found"], 1),
        "recall": counts["right"] / max(counts["expected"], 1),
    }


def unmatched(
    expected: Sequence[Triple], found: Sequence[Triple], agree: Callable[[str, str], bool]
) -> tuple[list[Triple], list[Triple]]:
    """The missed facts and the wrong ones."""
    missed, wrong = list(expected), []
    for fact in found:
        subject, predicate, value = map(fold, fact)
        for each in missed:
            if subject == fold(each[0]) and predicate in fold(each[1]).split("|") and agree(value, fold(each[2])):
                missed.remove(each)
                break
        else:
            wrong.append(fact)
    return missed, wrong


def overlapping(found: str, expected: str) -> bool:
    return found in expected or expected in found
