"""Generates labelled questions: written phrasings, filled from a graph."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from random import Random

from geoqa.core.quantity import parse_quantity
from geoqa.core.text import fold
from geoqa.intent.labels import LABELS, OUT_OF_SCOPE
from geoqa.intent.vectors import shipped_vectors
from geoqa.kg import starter
from geoqa.kg.model import STARTER, Catalog
from geoqa.ner.lattice import COMMON
from geoqa.ner.lexicon import PREDICATE, TYPES, VALUE, Word
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.mentions import longest_matches
from geoqa.qa.spelling import homophones
from geoqa.training.phrasebook import (
    MARK,
    Concept,
    CourseQuestion,
    Split,
    choose,
    concept_named,
    concepts,
    course_questions,
    fillers,
    phrasings,
    politeness,
    split_of,
    written_concepts,
)

_SLOT = re.compile(r"\{([A-Z])\d?\}")
_ROLES = {"E": "subject", "C": "class", "V": "value", "N": "value", "A": "degree", "M": "degree", "D": "description"}
_SHARES = dict.fromkeys(LABELS, 1.0) | {
    "End2Rel": 6.0,
    "describe": 1.6,
    "reverse": 2.0,
    "verify": 1.5,
    OUT_OF_SCOPE: 2.5,
    "same": 0.4,
    "than": 0.6,
    "exceeds": 0.6,
}
_ASKED_BY_MEANING = {"End2Rel": "asks", "reverse": "reverse", "verify": "verify", "chain": "asks"}


@dataclass(frozen=True, slots=True)
class Piece:
    """A stretch of a question. One with a type is a span for the tagger."""

    text: str
    slot: str = ""
    type: str = ""
    known: bool = True  # the lexicon has it
    is_class: bool = False

    @property
    def role(self) -> str:
        return _ROLES.get(self.slot, "none")


@dataclass(frozen=True, slots=True)
class Question:
    pieces: tuple[Piece, ...]
    label: str
    concept: Concept | None  # the one predicate that it asks about
    natural: bool = False  # written whole, not as a phrasing
    within: bool = False  # the answer is only somewhere in that predicate's text

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    def spans(self) -> Iterator[tuple[int, int, Piece]]:
        start = 0
        for piece in self.pieces:
            if piece.type:
                yield start, start + len(piece.text), piece
            start += len(piece.text)


def starter_knowledge() -> Knowledge:
    return Knowledge(Catalog("", [starter.starter_table().index(STARTER)], []))


class Generator:
    """Questions of one split: its own phrasings, and its own entities. With no split, of all.

    Training also gets made-up names, and lexicons unlike the graph's, since the models will meet other graphs.
    """

    def __init__(self, knowledge: Knowledge, split: Split | None) -> None:
        self._knowledge, self.split = knowledge, split
        self._invents = split in ("train", None)
        self._phrasings = {label: self._own(lines) for label, lines in phrasings().items()}
        self._phrasings = {label: lines for label, lines in self._phrasings.items() if lines}
        self.common = list(shipped_vectors().words)
        self._chars = [char for char in shipped_vectors().rows if len(char) == 1 and char.isalnum()][36:3800]
        (index,) = knowledge.catalog.sources
        self._names = self._own(list(index.types))
        by_type = defaultdict(list)
        for name in self._names:
            by_type[index.types[name]].append(fold(name))
        for alias, (name, *_) in index.aliases.items():
            if self._owns(name):
                by_type[index.types[name]].append(fold(alias))
        by_type.pop(PREDICATE, None)
        self._by_type = dict(by_type)
        self._classes = [name for name in self._names if knowledge.is_class(name)]
        self._values = [value for value in map(fold, index.values) if len(value) < 12]
        self._wordy = [value for value in self._values if not parse_quantity(value)]
        written = concepts()
        self._compounds = written["compounds"]
        # The starter graph's predicates are asked about most.
        frequent = [each for name in index.predicates if index.predicates[name] > 250 and (each := concept_named(name))]
        self._concepts = written_concepts() + written["geology"] + 3 * frequent
        self._natural = defaultdict(list)
        for question in course_questions():
            if self._owns(question.text):
                self._natural[question.label].append(question)
        self._having = {
            key: [each for each in self._concepts if getattr(each, key)] for key in ("names", "verbs", "adjectives")
        } | {
            key: [each for each in self._concepts if self._own(getattr(each, key))]
            for key in ("asks", "reverse", "verify", "hops")
        }

    def draw(
        self, rng: Random, shares: Mapping[str, float] = _SHARES, by_meaning: float = 0.45, natural: float = 0.4
    ) -> Question:
        """`shares` says how often each label is drawn, `by_meaning` how often a predicate goes unnamed, and
        `natural` how often a whole course question is taken."""
        (label,) = rng.choices(list(self._phrasings), [shares.get(each, 0) for each in self._phrasings])
        if rng.random() < natural * min(len(self._natural[label]) / 1000, 1) ** 0.5:
            return self._retell(rng, rng.choice(self._natural[label]))
        concept = None
        if (key := _ASKED_BY_MEANING.get(label)) and rng.random() < by_meaning:
            key = "hops" if label == "End2Rel" and rng.random() < 0.07 else key
            concept = self._concept(rng, key)
            phrasing = rng.choice(getattr(concept, key) if concept.word else self._own(getattr(concept, key)))
            if label == "chain":
                hop = rng.choice(self._own(self._concept(rng, "hops").hops))
                first = rng.choice([hop, choose("{E}(的{P}|的{P}|的{P}|{P}|{R}的{C}|所属的{C})", rng)])
                phrasing = phrasing.replace("{E}", first, 1)
            elif key == "hops":
                phrasing += rng.choice(fillers("identifying"))
        else:
            phrasing = rng.choice(self._phrasings[label])
        phrasing = choose(phrasing, rng)
        if (
            label == "End2Rel"
            and self._invents
            and rng.random() < 0.07
            and (not concept or concept in concepts()["geology"])
        ):
            phrasing = re.sub("^{E}(的?)", rng.choice(["", "", "那", r"它\1", r"那它\1"]), phrasing)  # a follow-up
        elif label == "End2Rel" and self._invents and rng.random() < 0.05:  # of two things at once
            both = choose("{E}(和|与|、){E2}", rng)
            phrasing = re.sub("^{E}(?!.*{E2})(的{P}|)", rf"{both}\1{rng.choice(['分别', '各', '各自'])}", phrasing)
        if rng.random() < 0.3:
            phrasing = choose(rng.choice(politeness()), rng).replace("{Q}", phrasing)
        if rng.random() < 0.35:
            ending = rng.choice(fillers("endings"))
            phrasing += ending if ending != "吗" or re.search("什么|多少|哪", phrasing) else ""
        return self._fill(rng, phrasing, label, concept)

    def _retell(self, rng: Random, question: CourseQuestion) -> Question:
        """Often about another entity, so that it is the wording that is learned."""
        pieces: list[Piece] = []
        parts = MARK.split(question.marked)
        described = question.label == "describe"
        for carrier, slot, text in zip_longest(
            map(fold, parts[::3]), parts[1::3], map(fold, parts[2::3]), fillvalue=""
        ):
            pieces += self._with_names(carrier, "D" if described else "")
            names = self._knowledge.spelt(text, "names") or self._knowledge.spelt(text, "aliased")
            if slot == "P":
                pieces.append(Piece(text, slot, PREDICATE, bool(self._knowledge.spelt(text, "predicates"))))
            elif slot == "A" or not slot:
                pieces.append(Piece(text, slot))
            elif slot == "E" and (rng.random() < 0.5 or not all(map(self._owns, names))):
                pieces.append(self._thing(rng, slot))
            elif names:
                pieces.append(
                    Piece(text, slot, self._knowledge.type_of(names[0]), True, self._knowledge.is_class(names[0]))
                )
            else:
                pieces.append(
                    Piece(text, slot, VALUE if slot in "VN" else "GENT", bool(self._knowledge.spelt(text, "values")))
                )
        concept = concept_named(question.predicate.lstrip("~"))
        return Question(
            tuple(each for each in pieces if each.text), question.label, concept, True, question.predicate[0] == "~"
        )

    def overtagged(self, question: Question) -> Question:
        """With spans for the graph's names among the phrasing's own words, as the tagger tends to give."""
        plain = ([each] if each.slot or each.type else self._with_names(each.text, "") for each in question.pieces)
        return replace(question, pieces=tuple(each for some in plain for each in some if each.text))

    def lexicon(self, rng: Random, question: Question) -> list[Word]:
        """The matches that the tagger is shown."""
        words = {
            (word.start, word.end): word.kinds for word in self._knowledge.words(self._knowledge.scan(question.text))
        }
        foreign = self._invents and rng.random() < 0.45
        untyped = foreign and rng.random() < 0.6
        for bounds, kinds in words.items():
            if foreign and rng.random() < 0.7:
                kinds &= {COMMON, "quantity"}
            if self._invents and rng.random() < 0.05:
                kinds |= {rng.choice(["name", "predicate", "predicate", "value", "term"])}
            words[bounds] = kinds
        if self._invents and rng.random() < 0.1:
            start = rng.randrange(len(question.text))
            words.setdefault((start, start + 1), frozenset([rng.choice(["name", "predicate", "value"])]))
        for start, end, piece in question.spans():
            kinds = words.get((start, end), frozenset())
            if not piece.known:
                kinds &= {COMMON, "quantity"}
            elif piece.type == PREDICATE:
                kinds |= {"predicate"}
            elif piece.type == VALUE:
                kinds |= {"value"}
            elif self._invents and rng.random() < 0.05:
                kinds = kinds & {COMMON} | {"term", piece.type}
            else:
                kinds |= {
                    "name",
                    piece.type,
                    *["class"] * piece.is_class,
                    *["value"] * (foreign and rng.random() < 0.1),
                }
            words[start, end] = kinds
        return [Word(*bounds, kinds - set(TYPES) if untyped else kinds) for bounds, kinds in words.items() if kinds]

    def _own(self, lines: list[str]) -> list[str]:
        return list(filter(self._owns, lines))

    def _owns(self, text: str) -> bool:
        return self.split in (None, split_of(text))

    def _concept(self, rng: Random, key: str) -> Concept:
        if self._invents and key != "adjectives":
            draw = rng.random()
            if key in ("names", "verbs") and draw < 0.25:
                words = rng.choices(self.common[:20000], k=1 if key == "verbs" else rng.choice([1, 1, 2]))
                return Concept(**{key: ["".join(words)]})  # type: ignore[arg-type]
            if draw > 0.85 and (compounds := [each for each in self._compounds if getattr(each, key)]):
                return rng.choice(compounds).compound(rng.choice(self.common[:12000]))
        return rng.choice(self._having[key])

    def _fill(self, rng: Random, phrasing: str, label: str, concept: Concept | None) -> Question:
        asked = [concept] if concept else []
        pieces: list[Piece] = []
        for number, part in enumerate(_SLOT.split(phrasing)):
            if number % 2 == 0:
                for text, slot, word in zip_longest(*(MARK.split(part)[at::3] for at in range(3)), fillvalue=""):
                    pieces += [*_carrier(fold(text), concept), replace(self._hint(rng, fold(word)), slot=slot)]
            elif part in "PRA":
                key = {"P": "names", "R": "verbs", "A": "adjectives"}[part]
                asked.append(self._concept(rng, key))
                text = fold(rng.choice(getattr(asked[-1], key)))
                pieces.append(Piece(text, part, "" if part == "A" else PREDICATE, rng.random() < 0.7))
            elif part == "D":
                pieces += self._description(rng)
            else:
                pieces.append(self._slot(rng, part, asked[-1] if asked else None))
        return Question(tuple(piece for piece in pieces if piece.text), label, asked[0] if len(asked) == 1 else None)

    def _slot(self, rng: Random, slot: str, concept: Concept | None) -> Piece:
        if slot == "M":
            return Piece(rng.choice(fillers("degrees")), slot)
        if slot == "N":
            unit = rng.choice(fillers("units"))
            return Piece(
                rng.choice(fillers("conditions")).format(_number(rng) + unit, _number(rng) + unit), slot, VALUE, False
            )
        if slot == "C":
            draw = rng.random()
            if draw < 0.45 and self._invents:
                return self._hint(rng, rng.choice(fillers("hints")))
            if draw < 0.88:
                name = rng.choice(self._classes)
                type_ = self._knowledge.type_of(name).replace(PREDICATE, "GSCI")
                return Piece(fold(name), slot, type_, True, True)
        if slot == "V" and (draw := rng.random()) < 0.55:
            if draw < 0.15:
                return Piece(_number(rng) + rng.choice(fillers("units")), slot, VALUE, rng.random() < 0.4)
            own = [fold(each) for each in concept.values] if concept and draw < 0.3 else []
            return Piece(rng.choice(own or self._wordy), slot, VALUE, rng.random() < 0.85)
        return self._thing(rng, slot)

    def _hint(self, rng: Random, word: str) -> Piece:
        """A class word, which the graph may or may not have."""
        known = rng.random() < 0.65
        return Piece(word, "C", self._knowledge.type_of(word).replace(PREDICATE, "") or "GENT", known, known)

    def _thing(self, rng: Random, slot: str) -> Piece:
        (type_,) = rng.choices(list(self._by_type), [len(names) ** 0.6 for names in self._by_type.values()])
        name = rng.choice(self._by_type[type_])
        piece = Piece(name, slot, type_, rng.random() < 0.75, self._knowledge.is_class(name))
        if not self._invents or (draw := rng.random()) > 0.46:
            return piece
        if draw < 0.04:
            place = rng.randrange(len(name))
            typo = rng.choice(sorted(homophones(name[place])) or [name[place]])
            return replace(piece, text=name[:place] + typo + name[place + 1 :], known=False)
        if draw < 0.12:  # another thing, whose name holds a known one
            longer = rng.choice([name + rng.choice(fillers("name_ends")), rng.choice(fillers("name_starts")) + name])
            return replace(piece, text=longer, known=rng.random() < 0.3, is_class=False)
        if draw < 0.2:  # and one that is named after it
            between = rng.choice([rng.choice(self.common[3000:]), rng.choice(self._chars), "", "", "", ""])
            longer = name + between + rng.choice(fillers("namesakes"))
            return replace(piece, text=longer, known=rng.random() < 0.1, is_class=False)
        parts = [rng.choice(rng.choice([self.common, self._chars])) for _ in range(rng.choice([1, 2, 2, 2, 3, 4]))]
        if rng.random() < 0.1:
            parts.insert(rng.randrange(2), rng.choice(["zk", "-", "x", "", "·", "的"]) + _number(rng))
        text = "".join(parts) + (rng.choice(fillers("name_ends")) if rng.random() < 0.6 else "")
        if rng.random() < 0.04:
            text = rng.choice([f"《{text}》", f"{text}({rng.choice(self.common)})"])
        return Piece(text, slot, rng.choice(["GENT", "GARE", type_]), rng.random() < 0.8)

    def _description(self, rng: Random) -> list[Piece]:
        clauses = fold(self._knowledge.definition(rng.choice(self._names))).rstrip("。").split(",")
        text = ",".join(clauses[: rng.choice([1, 1, 2])])[-rng.randint(14, 36) :]
        return self._with_names(text, "D")

    def _with_names(self, text: str, slot: str) -> list[Piece]:
        """Free text, with the graph's names in it as spans."""
        found = {
            bounds: names[0]
            for bounds, each in self._knowledge.scan(text).items()
            if bounds[1] - bounds[0] > 1 and (names := each.names or each.aliased) and not each.predicates
        }
        pieces, done = [], 0
        for start, end in longest_matches(found):
            name = found[start, end]
            span = Piece(text[start:end], slot, self._knowledge.type_of(name), True, self._knowledge.is_class(name))
            pieces += [Piece(text[done:start], slot), span]
            done = end
        return [*pieces, Piece(text[done:], slot)]


def _carrier(text: str, concept: Concept | None) -> list[Piece]:
    """The fixed words of a phrasing. If they spell the predicate out after all, that is a mention of it."""
    spelt = (
        max((name for name in map(fold, concept.spellings) if len(name) > 1 and name in text), key=len, default="")
        if concept
        else ""
    )
    if not spelt:
        return [Piece(text)]
    before, _, after = text.partition(spelt)
    return [Piece(before), Piece(spelt, "", PREDICATE), Piece(after)]


def _number(rng: Random) -> str:
    plain = str(rng.randrange(1, 10 ** rng.randint(1, 4)))
    return rng.choice(
        [
            plain,
            plain,
            plain,
            f"{rng.randrange(20)}.{rng.randrange(100)}",
            rng.choice(["七", "五", "三千", "五十", "两百"]),
        ]
    )
