"""Distant supervision: labels a user's documents with the facts that their graph already holds."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from geoqa.core.text import fold
from geoqa.extract.documents import read_document
from geoqa.extract.infobox import Infobox
from geoqa.extract.inputs import TOPIC
from geoqa.extract.sentences import sentences_of
from geoqa.kg.model import Triple
from geoqa.kg.options import InputFile
from geoqa.training.extract_corpora import Example, aligned, topic_after, with_entries

_LONGEST_NAME = 24
_SURE = 0.7


def labelled_by_graph(documents: Sequence[Path], facts: Iterable[Triple], model: Infobox) -> Iterator[Example]:
    """The sentences that state a fact. The model's own sure entries fill the rest, lest they be taught as wrong."""
    about: defaultdict[str, list[Triple]] = defaultdict(list)
    for fact in facts:
        about[fold(fact[0])].append(fact)
    for path in documents:
        topic = ""
        for sentence in sentences_of(read_document(InputFile(path, path.name))):
            own = [entry for entry in model.entries(topic, sentence.text) if entry.confidence >= _SURE]
            seen = [fold(sentence.text[slice(*entry.value)]) for entry in own if entry.predicate == TOPIC]
            names = dict.fromkeys([fold(topic), *_names_in(fold(sentence.text), about, seen)])
            example = aligned(topic, sentence.text, [fact for name in names for fact in about.get(name, ())])
            filled = with_entries(example, own)
            topic = topic_after(filled)
            if example.entries:
                yield filled


def _names_in(text: str, known: Container[str], seen: Container[str]) -> Iterator[str]:
    """The longest at each place, whether the graph knows it or the model sees it, so 石英 is not found in 石英岩."""
    at = 0
    while at < len(text):
        stretches = (text[at : at + n] for n in range(_LONGEST_NAME, 1, -1))
        name = next((each for each in stretches if each in known or each in seen), "")
        at += len(name) or 1
        if name:
            yield name
