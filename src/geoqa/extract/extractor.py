"""Sentences to candidate facts: runs the model, and carries the topic from one sentence to the next."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from geoqa.core import limits
from geoqa.core.errors import TooLargeError
from geoqa.core.text import fold
from geoqa.extract.candidates import CONFIDENCE, Candidate
from geoqa.extract.infobox import Bounds, Entry, Infobox
from geoqa.extract.inputs import TOPIC
from geoqa.extract.sentences import Line, Sentence, sentences_of

_NEW_TOPIC = 0.3  # the least confidence in a name
_OWN_SUBJECT = 0.4  # in a sentence's first word as a name, when it is read with no topic
_TAKEOVER, _BARE_TAKEOVER = 0.7, 0.97  # to displace a topic within a paragraph: with a fact about it, and with none
# A topic that is not named again is less sure after each paragraph, each sentence, and each that states nothing.
_PARAGRAPH_DECAY, _SENTENCE_DECAY, _DIGRESSION_DECAY = 0.97, 0.995, 0.93
_BRACKETS = ("（(", "）)"), ("“《", "”》")


@dataclass(frozen=True, slots=True)
class _Topic:
    name: str = ""
    confidence: float = 1.0


class _Thread:
    """What the text is about, as it is read."""

    def __init__(self, given: _Topic) -> None:
        self.given = self.topic = given
        self._titles: list[tuple[int, _Topic]] = []  # the headings above that are names, with their levels

    def begin(self, sentence: Sentence) -> None:
        if sentence.level:
            self._titles = [each for each in self._titles if each[0] < sentence.level]
        if sentence.opens:
            title = self._titles[-1][1] if self._titles else _Topic()
            if self.given.name:
                self.topic = self.given
            elif sentence.level or self.topic.name == title.name:
                self.topic = title
            else:
                self.fade(_PARAGRAPH_DECAY)

    def fade(self, share: float) -> None:
        if self.topic.name != self.given.name:
            self.topic = _Topic(self.topic.name, self.topic.confidence * share)

    def meet(self, name: _Topic, entry: Entry, entries: Sequence[Entry], sentence: Sentence) -> None:
        """A name in a sentence, which later ones may or may not be about."""
        vacant = not self.topic.name or (sentence.opens and not self.given.name)
        if vacant or name.name in (self.topic.name, self.given.name) or _takes_over(entry, entries):
            self.topic = name
            if sentence.level and len(entries) == 1 and not sentence.text.endswith("。"):
                self._titles.append((sentence.level, name))
        else:  # the text may have moved on, to something whose name is not clear
            self.fade(1 - entry.confidence / 2)


def extract(
    model: Infobox, lines: Iterable[Line], subject: str | None = None, document: str = "", least: float = CONFIDENCE
) -> Iterator[Candidate]:
    """`subject` is the topic at the start of every paragraph, until a sentence names another."""
    given = _Topic((subject or "").encode(errors="replace").decode().strip())
    if len(given.name) > limits.NAME_CHARS:
        raise TooLargeError(f"A subject has at most {limits.NAME_CHARS:,} characters.")
    thread = _Thread(given)
    seen: set[tuple[str, str, str]] = set()
    for sentence in sentences_of(lines):
        thread.begin(sentence)
        if sentence.opens or len(seen) > 1000:
            seen.clear()
        entries = _entries(model, thread.topic.name, sentence.text)
        thread.fade(_DIGRESSION_DECAY if not entries and sentence.text.endswith("。") else _SENTENCE_DECAY)
        named = {
            entry.value: _named(sentence.text, entry, given if given.name else thread.topic)
            for entry in entries
            if entry.predicate == TOPIC and entry.confidence >= _NEW_TOPIC
        }
        for entry in entries:
            if entry.predicate == TOPIC:
                if entry.value in named:
                    thread.meet(named[entry.value], entry, entries, sentence)
                continue
            about = thread.topic if entry.subject is None else _subject(sentence.text, entry.subject, named)
            candidate = _candidate(sentence, entry, about, document)
            triple = (candidate.subject, candidate.predicate, candidate.object)
            if candidate.confidence >= least and _well_formed(triple) and triple not in seen:
                seen.add(triple)
                yield candidate


def _entries(model: Infobox, topic: str, text: str) -> list[Entry]:
    """Given a topic, the model can take a short name (石英的硬度) for a part of it (矿石的硬度). Without, seldom."""
    entries = list(model.entries(topic, text))
    if topic and entries and not any(entry.subject or entry.predicate == TOPIC for entry in entries):
        alone = iter(model.entries("", text))
        first = next(alone, None)
        if first and first.predicate == TOPIC and first.value[0] == 0 and first.confidence >= _OWN_SUBJECT:
            return [first, *alone]
    return entries


def _well_formed(triple: tuple[str, str, str]) -> bool:
    """Three different parts, none of which was cut inside a bracket."""
    parts = set(map(fold, triple))
    cut = any(sum(map(part.count, left)) != sum(map(part.count, right)) for part in triple for left, right in _BRACKETS)
    return len(parts) == 3 and all(parts) and not cut


def _named(text: str, entry: Entry, known: _Topic) -> _Topic:
    start, end = entry.value
    at = text.find(known.name, max(start - len(known.name) + 1, 0)) if known.name else -1
    spelt_out = 0 <= at <= start and at + len(known.name) >= end  # then its bounds are surer than the model's
    if spelt_out or _same_name(fold(text[start:end]), fold(known.name)):
        return _Topic(known.name)
    # The square root, because the pointer to a subject has already paid for the same doubt.
    return _Topic(text[start:end].strip(), entry.confidence**0.5)


def _same_name(name: str, known: str) -> bool:
    """石碌铁矿 or 矿床 for 石碌铁矿床, but not 黄铁矿 for 磁黄铁矿. A run-in heading doubles a name."""
    shortened = len(name) >= 4 and known.startswith(name)
    return shortened or (len(name) <= min(3, len(known) - 2) and known.endswith(name)) or name in (known, known * 2)


def _takes_over(name: Entry, entries: Sequence[Entry]) -> bool:
    """Whether later sentences are about this name, and no longer about the topic in force."""
    stated = any(entry.subject and entry.subject[0] == name.value[0] for entry in entries)
    return name.confidence >= (_TAKEOVER if stated else _BARE_TAKEOVER)


def _subject(text: str, bounds: Bounds, named: dict[Bounds, _Topic]) -> _Topic:
    overlapping = (topic for (start, end), topic in named.items() if start < bounds[1] and bounds[0] < end)
    return next(overlapping, _Topic(text[slice(*bounds)].strip()))


def _candidate(sentence: Sentence, entry: Entry, about: _Topic, document: str) -> Candidate:
    value = sentence.text[slice(*entry.value)]
    start = entry.value[0] + value.index(value.strip())
    return Candidate(
        about.name,
        entry.predicate_in(sentence.text).strip(),
        value.strip(),
        round(entry.confidence * about.confidence, 3),
        sentence.origins[start],
        sentence.origins[start + len(value.strip()) - 1] + 1,
        sentence.text,
        document=document,
        page=sentence.page,
    )
