"""Spans of a question, linked to what the graph calls them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from geoqa.core.quantity import parse_quantity
from geoqa.core.text import Folded
from geoqa.intent import labels
from geoqa.ner.decode import Bounds
from geoqa.ner.lexicon import FOSSIL, PREDICATE, VALUE
from geoqa.qa.knowledge import Knowledge, Meanings
from geoqa.qa.spelling import correct
from geoqa.qa.words import WORDS


@dataclass(frozen=True, slots=True)
class Mention:
    start: int  # in the folded question
    end: int
    text: str  # folded
    typed: str
    type: str  # PREDICATE, VALUE, or the type of a thing
    names: tuple[str, ...] = ()  # the entities that it may name
    predicates: tuple[str, ...] = ()
    values: tuple[str, ...] = ()  # stored values that it spells, or is an item of
    is_class: bool = False
    is_term: bool = False
    corrected: bool = False

    @property
    def is_thing(self) -> bool:
        return self.type not in (PREDICATE, VALUE)

    @property
    def known(self) -> bool:
        return bool(
            self.names or self.is_term if self.is_thing else self.predicates if self.type == PREDICATE else self.values
        )


def link(
    question: Folded, bounds: Bounds, type_: str, meanings: Meanings, knowledge: Knowledge, pinned: Mapping[str, str]
) -> Mention:
    """`type_` is the tagger's. `pinned` holds what the conversation has already settled a spelling to mean."""
    text, typed = question.text[slice(*bounds)], question.typed(*bounds)
    names = list(dict.fromkeys(meanings.names or meanings.aliased or meanings.types))
    corrected, predicates = None, meanings.predicates
    if type_ == PREDICATE and not meanings and (meant := correct(text, knowledge, "predicates")):
        text, predicates = meant, knowledge.spelt(meant, "predicates")
    if type_ != PREDICATE and not meanings and (corrected := correct(text, knowledge, "names", "aliased")):
        names = knowledge.spelt(corrected, "names") or knowledge.spelt(corrected, "aliased")
    elif type_ != PREDICATE and not meanings and (names := _with_its_kind(text, knowledge)):
        corrected = names[0]
    if pinned.get(text) in names:
        names = [pinned[text]]
    elif typed in names:  # Co is not CO
        names = [typed]
    elif len(names) > 1:
        names = knowledge.called(typed) or names
    if type_ not in (PREDICATE, VALUE):
        types = [*map(knowledge.term_type, meanings.terms), *map(knowledge.type_of, names)]
        type_ = next((each for each in types if each and each != PREDICATE), type_)
    return Mention(
        *bounds,
        text,
        typed,
        type_,
        tuple(names),
        tuple(dict.fromkeys(predicates)),
        (typed,) if typed in meanings.values else tuple(dict.fromkeys(meanings.values)),
        any(map(knowledge.is_class, names)),
        bool(meanings.terms),
        bool(corrected),
    )


def _with_its_kind(text: str, knowledge: Knowledge) -> list[str]:
    """A name and then a word for what it is, as in 始祖鸟化石. Not 黄山松, since 黄山 is no 松."""
    for cut in range(len(text) - 1, max(len(text) - 6, 1), -1):
        kinds = knowledge.spelt(text[cut:], "names", "aliased", "types") if cut < len(text) - 1 else ()
        for name in knowledge.spelt(text[:cut], "names") or knowledge.spelt(text[:cut], "aliased"):
            is_fossil = text[cut:] in WORDS["fossil"] and knowledge.type_of(name) == FOSSIL
            is_coded = text[cut:] in WORDS["coded"] and text[:cut].isascii()
            if is_fossil or is_coded or any(knowledge.is_a(name, kind) for kind in kinds):
                return [name]
    return []


def longest_matches(spans: Iterable[Bounds]) -> list[Bounds]:
    """Dictionary matching: the longest first, and none that overlaps one already taken."""
    taken: list[Bounds] = []
    for start, end in sorted(spans, key=lambda bounds: (bounds[0] - bounds[1], bounds[0])):
        if all(end <= first or last <= start for first, last in taken):
            taken.append((start, end))
    return sorted(taken)


def mask_symbol(text: str, type_: str, is_class: bool) -> str:
    if type_ == PREDICATE:
        return labels.PREDICATE
    if type_ == VALUE:
        return labels.QUANTITY if parse_quantity(text) else labels.VALUE
    return labels.CLASS if is_class else labels.THING


def span_fact(type_: str, known: bool) -> str:
    """A wide feature: the span's type, and whether the graph has it."""
    return f"{type_}:{known}"
