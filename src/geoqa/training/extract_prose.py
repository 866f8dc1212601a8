"""Training sentences for the shipped extractor: model-written paragraphs, varied so that no two epochs are alike."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from geoqa.extract.inputs import TOPIC
from geoqa.extract.sentences import SENTENCE_CHARS
from geoqa.intent.vectors import shipped_vectors
from geoqa.kg.model import DEFINITION, IS_A
from geoqa.kg.starter import starter_table
from geoqa.training.extract_corpora import Example, Passage, topic_after
from geoqa.training.extract_markup import Piece, Pieces, clauses, example_of, expanded, literal, parsed

PROSE = Path(__file__).parent / "data" / "prose"
_HELD_OUT = 25  # one paragraph in so many
_SHORT_VALUE = 22
_NUMERIC = re.compile(r".{0,4}\d")
_Kind = tuple[str, bool]  # a predicate, and whether its value is a number


class Prose:
    def __init__(self) -> None:
        self._rules = _rules()
        self.paragraphs: list[str] = []
        self._held_out: list[str] = []
        self._values: defaultdict[_Kind, list[str]] = defaultdict(list)
        self._copied: dict[bool, list[str]] = {False: [], True: []}
        self._names: defaultdict[str, list[str]] = defaultdict(list)  # by their last character
        self._chapters: list[list[Pieces]] = []  # clauses, by file
        self._idle: list[str] = []  # clauses of the sentences that state nothing
        self._graph_values = self._read_graph()
        for path in sorted(PROSE.glob("*.prose")):
            lines = path.read_text("utf-8").splitlines()
            self._held_out += lines[_HELD_OUT - 1 :: _HELD_OUT]
            del lines[_HELD_OUT - 1 :: _HELD_OUT]
            self.paragraphs += lines
            self._chapters.append(list(self._read(lines, Random(0))))

    def held_out(self) -> list[Passage]:
        """Paragraphs of which nothing is trained on."""
        passages = []
        for line in self._held_out:
            examples = list(_examples("", parsed(expanded(line, self._rules, Random(0)))))
            facts = dict.fromkeys(fact for each in examples for fact in each.facts())
            passages.append(Passage("".join(each.text for each in examples), "", tuple(facts)))
        return passages

    def draw(self, rng: Random, sentences: int) -> list[Example]:
        examples: list[Example] = []
        while len(examples) < sentences:
            (kind,) = rng.choices(("written", "framed", "joined", "idle"), (2, 8, 7, 2))
            if kind == "joined":
                paragraph = [self._joined(rng)]
            elif kind == "idle":
                paragraph = [self._idle_talk(rng)]
            else:
                paragraph = parsed(self._say(rng.choice(self.paragraphs) if kind == "written" else "$sentence", rng))
            names = {piece.text: self._name(piece.text, rng) for each in paragraph for piece in each if _names(piece)}
            varied = [self._varied(each, names, rng) for each in paragraph]
            own = next((piece.text for piece in varied[0] if piece.role == "topic"), None)
            if varied[0][0].role == "topic" and rng.random() < 0.05:  # a heading that has run into its text
                varied[0].insert(0, varied[0][0])
            other = self._name(self._say("$name", rng), rng)
            topic = rng.choice(["", own, other] if own else ["", *[other] * 9])
            examples += (self._fitting(each) for each in _examples(topic, varied) if len(each.text) <= SENTENCE_CHARS)
        return examples

    def _fitting(self, example: Example) -> Example:
        """What is said of a mining area is not about the rock or the mineral that was named last."""
        areas, others = tuple(self._rules["area"]), tuple(self._rules["no_area"])
        if example.text.startswith(areas) and example.topic.endswith(others):
            return replace(example, entries=tuple(e for e in example.entries if e.subject or e.predicate == TOPIC))
        return example

    def _idle_talk(self, rng: Random) -> Pieces:
        """Clauses that state nothing, with some words changed, so that they are not just learnt by heart."""
        sentence: Pieces = []
        for _ in range(rng.randint(1, 4)):
            words = shipped_vectors().split(rng.choice(self._idle))
            changed = (self._say("$object", rng) if len(word) > 1 and rng.random() < 0.2 else word for word in words)
            sentence.append(Piece("".join(changed)))
            _close(sentence, "，")
        _close(sentence, "。")
        return sentence

    def _say(self, text: str, rng: Random) -> str:
        return expanded(text, self._rules, rng)

    def _read_graph(self) -> dict[_Kind, list[str]]:
        values = defaultdict(list)
        for subject, predicate, value in starter_table().triples():
            name, value = literal(subject), literal(value).rstrip("。")
            if predicate == DEFINITION:
                self._names[name[-1]].append(name)
                self._rules["term"].append(name)
                self._rules["definition"].append(value)
                lead, of, kind = value.rpartition("的")
                if (
                    of
                    and 1 < len(kind) < 8
                    and not re.search("[，；]", value)
                    and not re.search("[、和或与及之]", kind)
                ):
                    self._rules["kind"].append(f"{lead}{of}[{kind}@{IS_A}]")
            elif predicate in self._rules["narrative"]:
                self._rules["narration"].append(value)
            elif len(value) <= _SHORT_VALUE and not re.search("[，；、和或与及夹]", value):
                values[predicate, _numeric(value)].append(value)
        for predicate, numeric in values:
            self._copied[numeric] += [predicate] * (predicate not in self._rules["verbal_predicates"])
        return values

    def _read(self, lines: list[str], rng: Random) -> Iterator[Pieces]:
        for sentence in (each for line in lines for each in parsed(self._say(line, rng))):
            yield from clauses(sentence)
            if not any(piece.role for piece in sentence):
                self._idle += (piece.text for piece in sentence)
            predicate = ""
            for before, piece in zip([Piece(""), *sentence], sentence, strict=False):
                if piece.role == "topic":
                    self._names[piece.text[-1]].append(piece.text)
                    self._rules["written"].append(piece.text)
                predicate = piece.text if piece.role == "predicate" else piece.predicate or predicate
                if piece.role == "value":
                    self._values[predicate, _numeric(piece.text)].append(piece.text)
                    if not piece.predicate and before.role != "value" and Piece(predicate, "predicate") in sentence:
                        self._copied[_numeric(piece.text)].append(predicate)

    def _joined(self, rng: Random) -> Pieces:
        """Clauses of different paragraphs, mostly on one subject."""
        (chapter,) = rng.choices(self._chapters, list(map(len, self._chapters)))
        sentence: Pieces = []
        for n in range(count := rng.choice((1, 2, 2, 3, 3, 4, 5, 6))):
            clause = rng.choice(chapter if rng.random() < 0.85 else rng.choice(self._chapters))
            if rng.random() < 0.12:
                clause = parsed(self._say("$clause，", rng))[0]
            roles = {piece.role for piece in clause}
            if n and "topic" in roles:
                continue
            if not n and "topic" not in roles and rng.random() < 0.55:
                if clause[0].role == "predicate":
                    sentence += parsed(self._say("$owner", rng))[0]
                elif clause[0].text.startswith(tuple(self._rules["verb"])):
                    sentence += parsed(self._say("$subject", rng))[0]
            last = n == count - 1 or "subject" in roles or "value" not in roles
            sentence += self._doubted(clause, rng) if rng.random() < (0.14 if last else 0.05) else clause
            _close(sentence, rng.choice("，，，，，，；"))
            if last:
                break
        _close(sentence, "。" * (rng.random() < 0.95))
        return sentence

    def _doubted(self, clause: Pieces, rng: Random) -> Pieces:
        """With a hedge or a negation before its verb, if it has one before any value."""
        for n, piece in enumerate(clause):
            if piece.role == "value" or any(each.role == "topic" for each in clause[n + 1 :]):
                break
            if not piece.role and piece.text.startswith(tuple(self._rules["verb"])):
                if not any(mark in each.text for each in clause[n:-1] for mark in "，；"):
                    return [*clause[:n], Piece(self._say("$doubt", rng)), *(Piece(each.text) for each in clause[n:])]
                break
        return clause

    def _varied(self, sentence: Pieces, names: dict[str, str], rng: Random) -> Pieces:
        """Other names, other values, and other predicates where they are copied."""
        varied, predicate, swapped = [], "", False
        for n, piece in enumerate(sentence):
            text = piece.text
            if _names(piece):
                text = names[text]
            elif piece.role == "predicate":
                value = next((each for each in sentence[n:] if each.role == "value"), None)
                swapped = value is not None and not value.predicate and rng.random() < 0.25
                predicate = text = rng.choice(self._copied[_numeric(value.text)]) if value and swapped else text
            elif piece.role == "value":
                predicate, swapped = piece.predicate or predicate, swapped and not piece.predicate
                text = self._value(predicate, text, rng) if swapped or rng.random() < 0.5 else text
            elif rng.random() < 0.25:
                text = self._reworded(text, rng)
            elif text.endswith("，") and n < len(sentence) - 1 and rng.random() < 0.08:
                text += self._say("($adverb|$aside，)", rng)
            varied.append(piece._replace(text=text))
        return varied

    def _value(self, predicate: str, written: str, rng: Random) -> str:
        kind = predicate, _numeric(written)
        pools = [pool for pool in (self._values.get(kind), self._graph_values.get(kind)) if pool] or [[written]]
        value = rng.choice(rng.choice(pools))
        if kind[1]:
            return re.sub(r"(?<![\d.])\d{1,3}(?![\d.月日世])", lambda _: self._say("$number", rng), value)
        if len(value) > 2 and not value.isascii() and rng.random() < 0.15:
            return self._say("$char($char|)", rng) + value[rng.randrange(1, 3) :]
        return value

    def _name(self, written: str, rng: Random) -> str:
        luck = rng.random()
        if luck < 0.45:
            return self._say("$stem", rng) + shipped_vectors().split(written)[-1]
        return rng.choice(self._names.get(written[-1], [written])) if luck < 0.8 else written

    def _reworded(self, text: str, rng: Random) -> str:
        groups = [group for group in (each.split("/") for each in self._rules["synonyms"]) if group[0] in text]
        group = rng.choice(groups or [[""]])
        return text.replace(group[0], rng.choice(group), 1)


def _rules() -> defaultdict[str, list[str]]:
    """After each line `= name`, its alternatives, with white space between. An underscore is a space."""
    rules = defaultdict(list)
    for section in (PROSE / "grammar.txt").read_text("utf-8").split("\n= ")[1:]:
        name, *alternatives = section.split()
        rules[name] = [each.replace("_", " ") for each in alternatives]
    rules["hanzi"] = [token for token in shipped_vectors().rows if len(token) == 1 and "一" <= token <= "鿿"]
    rules["word"] = [word for word in shipped_vectors().words if len(word) == 2 and not word.isascii()]
    return rules


def _examples(topic: str, paragraph: list[Pieces]) -> Iterator[Example]:
    for sentence in paragraph:
        yield (example := example_of(topic, sentence))
        topic = topic_after(example)


def _close(sentence: Pieces, mark: str) -> None:
    end = Piece("") if sentence[-1].role else sentence.pop()
    sentence.append(Piece(end.text.rstrip("，；。") + mark))


def _names(piece: Piece) -> bool:
    return piece.role in ("topic", "subject") and bool(piece.text)


def _numeric(value: str) -> bool:
    return bool(_NUMERIC.match(value)) and not value[0].isupper()
