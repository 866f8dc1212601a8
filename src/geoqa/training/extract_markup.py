"""The markup of the training prose in `data/prose`.

    {青石沟组}   names the topic             <厚度>      a predicate, to be copied
    {~茅口组}    a subject, for one sentence  [20米]      a value of the last predicate
    {}          back to the topic            [灰岩@岩性]  a value whose predicate the text does not spell
    (为|是|)     one of these                 $name       one alternative of a rule in grammar.txt
    #           a digit                      ¬           the rest of the sentence is in doubt, and states nothing

Where the text itself needs one of these marks, it has the full-width form, which the network reads the same.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Literal, NamedTuple

from geoqa.extract.infobox import Bounds, Entry
from geoqa.extract.inputs import TOPIC
from geoqa.training.extract_corpora import Example

_RULE = re.compile(r"\$([a-z]+)")
_CHOICE = re.compile(r"\(([^()]*)\)")
_PIECE = re.compile(r"\{(~?)([^{}]*)\}|<([^<>]+)>|\[([^\[\]@]+)(?:@([^\[\]@]+))?\]|([^{}<>\[\]@，；。¬]*[，；。]?)(¬?)")
_JOINT = "\0"  # keeps a rule's name from running into the Latin letters after it
_LITERAL = str.maketrans("{}<>[]()|$#@¬", "｛｝＜＞［］（）｜＄＃＠－")


class Piece(NamedTuple):
    text: str
    role: Literal["", "topic", "subject", "predicate", "value"] = ""
    predicate: str = ""  # of a value, where it begins a run whose predicate is not copied


Pieces = list[Piece]


def literal(text: str) -> str:
    return text.translate(_LITERAL)


def expanded(text: str, rules: Mapping[str, Sequence[str]], rng: Random) -> str:
    while True:
        while _CHOICE.search(text):
            text = _CHOICE.sub(lambda choice: _JOINT + rng.choice(choice[1].split("|")) + _JOINT, text)
        if "$" not in text:
            return re.sub("#", lambda _: rng.choice("123456789"), text.replace(_JOINT, ""))
        text = _RULE.sub(lambda name: rng.choice(rules[name[1]]) + _JOINT, text)


def parsed(text: str) -> list[Pieces]:
    """The sentences of an expanded paragraph. A plain piece ends at each comma."""
    sentences: list[Pieces] = [[]]
    at, doubted = 0, False
    while at < len(text):
        match = _PIECE.match(text, at)
        if not match or match.end() == at:
            raise ValueError(f"The markup is broken at {text[at : at + 30]!r}.")
        side, name, predicate, value, named, plain, doubt = match.groups("")
        if match[0][0] == "{":
            sentences[-1].append(Piece(name, "subject" if side or not name else "topic"))
        elif plain or doubted:
            sentences[-1].append(Piece(plain or predicate or value))
        elif predicate or value:
            sentences[-1].append(Piece(predicate, "predicate") if predicate else Piece(value, "value", named))
        at, doubted = match.end(), (doubted or bool(doubt)) and not plain.endswith("。")
        if plain.endswith("。"):
            sentences.append([])
    return [each for each in sentences if each]


def clauses(sentence: Pieces) -> Iterator[Pieces]:
    """Runs that can stand alone: each but the last has a value, and none leans on the predicate of another."""
    held: Pieces = []
    for n, piece in enumerate(sentence):
        held.append(piece)
        if not piece.role and piece.text.endswith(("，", "；")) and any(each.role == "value" for each in held):
            following = next((each for each in sentence[n:] if each.role in ("predicate", "value")), None)
            if not following or following.role == "predicate" or following.predicate:
                yield held
                held = []
    if held:
        yield held


def example_of(topic: str, sentence: Pieces) -> Example:
    entries: list[Entry] = []
    at = 0
    predicate: str | Bounds | None = None
    named: Bounds | None = None
    subject: Bounds | None = None
    for piece in sentence:
        bounds = (at, at := at + len(piece.text))
        if piece.role == "topic":
            if not named:  # what came before the name is about it too
                entries = [replace(each, subject=each.subject or bounds) for each in entries]
            entries.append(Entry(named := bounds, TOPIC))
            subject = named
        elif piece.role == "subject":
            subject = bounds if piece.text else named
        elif piece.role == "predicate":
            predicate = bounds
        elif piece.role == "value":
            if not (predicate := piece.predicate or predicate):
                raise ValueError(f"{piece.text!r} has no predicate in {''.join(each.text for each in sentence)!r}.")
            entries.append(Entry(bounds, predicate, subject))
    return Example(topic, "".join(piece.text for piece in sentence), tuple(entries))
