"""Replies in Chinese, from the wordings in `data/wording.tsv`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from geoqa.core.text import read_table
from geoqa.kg.model import Fact

_WORDINGS = dict((key, text) for key, text in read_table("geoqa.qa", "wording.tsv"))  # noqa: C402 (checks the width)
LISTED = 20


def say(key: str, **parts: object) -> str:
    return _WORDINGS[key].format(**parts)


def wording_for(use: str, predicate: str) -> str:
    """The key of a predicate's own wording, or of the one for any predicate."""
    return key if (key := f"{use}:{predicate}") in _WORDINGS else use


def listed(values: Iterable[str], most: int = LISTED) -> str:
    items = [value.rstrip("。") for value in dict.fromkeys(values)]
    text = ("；" if any("，" in item or "、" in item or "：" in item for item in items) else "、").join(items[:most])
    return say("more", items=text, count=len(items)) if len(items) > most else text


def objects(facts: Sequence[Fact]) -> str:
    """Where sources disagree, each one's values with its name."""
    by_source = defaultdict(list)
    for fact in facts:
        by_source[fact.source].append(fact.object)
    if len({frozenset(values) for values in by_source.values()}) <= 1:
        return listed(fact.object for fact in facts)
    return "；".join(say("sourced", values=listed(values), source=source) for source, values in by_source.items())


def statements(facts: Sequence[Fact]) -> str:
    """A sentence for each subject and predicate."""
    groups = defaultdict(list)
    for fact in facts:
        groups[fact.subject, fact.predicate].append(fact)
    sentences = [
        say(
            wording_for("fact", predicate),
            subject=subject,
            predicate=predicate,
            objects=objects(some),
        )
        for (subject, predicate), some in list(groups.items())[:LISTED]
    ]
    return "".join(sentences) + (say("more_facts", count=len(groups)) if len(groups) > LISTED else "")


def arrows(facts: Sequence[Fact]) -> str:
    return listed(
        say("arrow", subject=fact.subject, predicate=fact.predicate, object=fact.object.rstrip("。")) for fact in facts
    )
