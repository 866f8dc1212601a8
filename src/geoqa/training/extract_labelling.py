"""Distant supervision: labels a user's documents with the facts that their graph already holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from geoqa.core.text import fold
from geoqa.extract.documents import read_document
from geoqa.extract.infobox import Infobox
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
            names = [fold(topic), *_names_in(fold(sentence.text), about)]
            example = aligned(
                topic, sentence.text, [fact for name in dict.fromkeys(names) for fact in about.get(name, ())]
            )
            own = (entry for entry in model.entries(topic, sentence.text) if entry.confidence >= _SURE)
            filled = with_entries(example, own)
            topic = topic_after(filled)
            if example.entries:
                yield filled


def _names_in(text: str, known: Mapping[str, object]) -> Iterator[str]:
    """The longest at each place, so that 石英 is not found in 石英岩."""
    at = 0
    while at < len(text):
        name = next((text[at : at + n] for n in range(_LONGEST_NAME, 1, -1) if text[at : at + n] in known), "")
        at += len(name) or 1
        if name:
            yield name
