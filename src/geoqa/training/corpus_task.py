"""From a user's tagged sentences to a tagger's task: its tokens, word lists, vocabularies and augmented epochs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from zlib import crc32

import torch

from geoqa.core.models import Alphabet
from geoqa.intent.vectors import shipped_vectors
from geoqa.ner.features import Features, bigrams, key, shape
from geoqa.ner.lattice import OUTERMOST
from geoqa.ner.tagger import Span
from geoqa.ner.wordlist import LIKELIEST, Entry, WordList, merged
from geoqa.training import resources
from geoqa.training.corpora import Sentence, is_spaced
from geoqa.training.train_ner import TaggerTask

FOLDS = 8
PIECE = 64  # tokens; a step costs the same for few sentences as for many, so longer ones are trained on in pieces
GRAMS = 50_000


@dataclass(frozen=True)
class Sources:
    """What the tagger may draw on. `benchmarks.tagger_ablation` turns each off."""

    dictionaries: Sequence[Path] = ()
    vectors: Path | None = None
    general: bool = True  # everyday words in the lattice
    entities: bool = True  # the training entities in the lattice
    pretrained: bool = True  # the shipped vectors
    bigrams: bool = True
    spelling: bool = True  # a character CNN under word tokens
    joint: bool = True  # intents, if the sentences have them
    swap: float = 0.3  # the share of sentences whose entities are exchanged for others of their type


def pieces(sentence: Sentence) -> Iterator[Sentence]:
    """All of a sentence, cut after punctuation where there is some, and never inside an entity."""
    tokens, start = sentence.tokens, 0
    inside = {at for span in sentence.spans for at in range(span.start + 1, span.end)}
    while start < len(tokens):
        end = len(tokens)
        if end - start > PIECE:
            even = start + (end - start) // -(-(end - start) // PIECE)
            cuts = [at for at in range(start + PIECE // 4, min(start + PIECE, end - 4)) if at not in inside]
            fallback = next(at for at in range(even, end + 1) if at not in inside)
            end = min(cuts, key=lambda at: (key(tokens[at - 1]) not in "。,;!?", abs(at - even)), default=fallback)
        spans = [Span(s.start - start, s.end - start, s.type) for s in sentence.spans if start <= s.start < end]
        yield replace(sentence, tokens=tokens[start:end], spans=spans)
        start = end


def entity_words(sentences: Iterable[Sentence], joiner: str) -> dict[str, Entry]:
    types = defaultdict(set)
    for each in sentences:
        for span in each.spans:
            types[joiner.join(map(key, each.tokens[span.start : span.end]))].add(span.type)
    return {name: Entry(frozenset(["name", *some])) for name, some in types.items() if len(name) > 1}


def swapped(sentence: Sentence, mentions: Mapping[str, Sequence[Sequence[str]]], rng: Random) -> Sentence:
    """Mention replacement (Dai and Adel 2020)."""
    tokens: list[str] = []
    spans, end = [], 0
    for span in sentence.spans:
        tokens += sentence.tokens[end : span.start]
        mention = rng.choice(mentions[span.type]) if rng.random() < 0.7 else sentence.tokens[span.start : span.end]
        spans.append(Span(len(tokens), len(tokens) + len(mention), span.type))
        tokens += mention
        end = span.end
    return replace(sentence, tokens=[*tokens, *sentence.tokens[end:]], spans=spans)


def _united(*lists: Mapping[str, Entry]) -> dict[str, Entry]:
    entries = dict(lists[0])
    for some in lists[1:]:
        for word, entry in some.items():
            known = entries.get(word)
            entries[word] = Entry(known.kinds | entry.kinds, known.cost) if known else entry
    return entries


class _Epochs:
    """A sentence is matched only against the entities of other folds, or the word list would give every answer away."""

    def __init__(self, train: Sequence[Sentence], listed: WordList, joiner: str, sources: Sources) -> None:
        self._listed, self._swap = listed, sources.swap
        folds: list[list[Sentence]] = [[] for _ in range(FOLDS)]
        for each in train:
            folds[crc32("".join(each.tokens).encode()) % FOLDS] += [each] if each.intent else pieces(each)
        self._folds = []
        for fold in folds:
            others = (each for other in folds if other is not fold and sources.entities for each in other)
            mentions = defaultdict(list)
            for each in fold:
                for span in each.spans:
                    mentions[span.type].append(each.tokens[span.start : span.end])
            names, bare = WordList(entity_words(others, joiner), joiner), [self.matched(each, listed) for each in fold]
            self._folds.append((names, mentions, [(each, self.matched(each, names)) for each in bare]))

    @staticmethod
    def matched(sentence: Sentence, words: WordList) -> Sentence:
        return replace(sentence, words=merged([*sentence.words, *words.words(list(map(key, sentence.tokens)))]))

    def __call__(self, rng: Random) -> list[Sentence]:
        epoch = []
        for names, mentions, pairs in self._folds:
            for bare, named in pairs:
                unaided = rng.random() < 0.25  # so that the tagger also finds names that no list has
                if bare.spans and rng.random() < self._swap:
                    changed = self.matched(replace(swapped(bare, mentions, rng), words=()), self._listed)
                    epoch.append(changed if unaided else self.matched(changed, names))
                else:
                    epoch.append(bare if unaided else named)
        return epoch


def corpus_task(train: Sequence[Sentence], dev: Sequence[Sentence], sources: Sources) -> TaggerTask:
    joiner = " " if is_spaced(token for each in train for token in each.tokens) else ""
    if not joiner:
        train, dev = ([each.in_characters() for each in some] for some in (train, dev))
    general = resources.general_words() if sources.general and not joiner else {}
    listed = WordList(_united(general, resources.dictionary_words(sources.dictionaries, joiner)), joiner)
    names = WordList(entity_words(train if sources.entities else (), joiner), joiner)
    entries = _united(listed.entries, names.entries)

    keys = [list(map(key, each.tokens)) for each in train]
    seen = Counter(token for some in keys for token in some)
    own = resources.read_vectors(sources.vectors, seen) if sources.vectors else {}
    shipped = sources.pretrained and not joiner
    known = {*own, *(shipped_vectors().rows if shipped else ())}
    alphabet = Alphabet(sorted({*seen, *(token for token in known if joiner or len(token) == 1)}))
    pairs = Counter(pair for some in keys if sources.bigrams for pair in bigrams(some))
    tokens = {token for each in train for token in each.tokens}
    features = Features(
        Alphabet(sorted({*map(shape, tokens), *(pair for pair, count in pairs.most_common(GRAMS) if count > 1)})),
        Alphabet(sorted({letter for token in tokens for letter in token}) if joiner and sources.spelling else []),
        Alphabet(sorted(word for word in known & entries.keys() if len(word) > 1)),
        joiner,
    )
    return TaggerTask(
        _Epochs(train, listed, joiner, sources),
        [_Epochs.matched(_Epochs.matched(each, listed), names) for each in dev],
        sorted({span.type for each in train for span in each.spans}),
        sorted({OUTERMOST, LIKELIEST, "name"}.union(*(entry.kinds for entry in set(entries.values())))),
        alphabet,
        torch.from_numpy(resources.vector_table(alphabet, shipped=shipped, own=own)),
        sorted({each.intent for each in train}) if sources.joint and all(each.intent for each in train) else (),
        features,
        torch.from_numpy(resources.vector_table(features.words, shipped=shipped, own=own)),
        {"word_list": WordList.to_card(entries)},
    )
