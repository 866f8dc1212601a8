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
_TAKEOVER, _BARE_TAKEOVER = 0.7, 0.97  # to displace a topic within a paragraph: with a fact about it, and with none
# A topic that is not named again is less sure after each paragraph, and after each sentence that states nothing.
_PARAGRAPH_DECAY, _DIGRESSION_DECAY = 0.93, 0.9


@dataclass(frozen=True, slots=True)
class _Topic:
    name: str = ""
    confidence: float = 1.0


def extract(
    model: Infobox, lines: Iterable[Line], subject: str | None = None, document: str = "", least: float = CONFIDENCE
) -> Iterator[Candidate]:
    """`subject` is the topic at the start of every paragraph, until a sentence names another."""
    topic = given = _Topic((subject or "").encode(errors="replace").decode().strip())
    if len(given.name) > limits.NAME_CHARS:
        raise TooLargeError(f"A subject has at most {limits.NAME_CHARS:,} characters.")
    seen: set[tuple[str, str, str]] = set()
    for sentence in sentences_of(lines):
        if sentence.opens:
            topic = given if given.name else _Topic(topic.name, topic.confidence * _PARAGRAPH_DECAY)
        if sentence.opens or len(seen) > 1000:
            seen.clear()
        entries = list(model.entries(topic.name, sentence.text))
        if not entries and topic.name != given.name:
            topic = _Topic(topic.name, topic.confidence * _DIGRESSION_DECAY)
        named = {
            entry.value: _named(sentence.text, entry, given if given.name else topic)
            for entry in entries
            if entry.predicate == TOPIC and entry.confidence >= _NEW_TOPIC
        }
        for entry in entries:
            if entry.predicate == TOPIC:
                name = named.get(entry.value, topic)
                vacant = not topic.name or (sentence.opens and not given.name)
                if vacant or name.name in (topic.name, given.name) or _takes_over(entry, entries):
                    topic = name
                continue
            about = topic if entry.subject is None else _subject(sentence.text, entry.subject, named)
            candidate = _candidate(sentence, entry, about, document)
            triple = (candidate.subject, candidate.predicate, candidate.object)
            parts = set(map(fold, triple))
            if candidate.confidence >= least and len(parts) == 3 and all(parts) and triple not in seen:
                seen.add(triple)
                yield candidate


def _named(text: str, entry: Entry, known: _Topic) -> _Topic:
    start, end = entry.value
    at = text.find(known.name, max(start - len(known.name) + 1, 0)) if known.name else -1
    spelt_out = 0 <= at <= start and at + len(known.name) >= end  # then its bounds are surer than the model's
    if spelt_out or _same_name(fold(text[start:end]), fold(known.name)):
        return _Topic(known.name)
    # The square root, because the pointer to a subject has already paid for the same doubt.
    return _Topic(text[start:end].strip(), entry.confidence**0.5)


def _same_name(name: str, known: str) -> bool:
    """石碌铁矿 or 矿床 for 石碌铁矿床, but not 黄铁矿 for 磁黄铁矿. A heading that runs into its text doubles a name."""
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
