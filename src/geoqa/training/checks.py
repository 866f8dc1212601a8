"""Reads a training file and its dev file, and says what is in them before any time is spent on them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from geoqa.core.errors import InvalidInputError
from geoqa.core.text import fold
from geoqa.kg.readers.report import printable, shown
from geoqa.ner.decode import LONGEST_SPAN
from geoqa.training.corpora import Sentence, read_numbered_classified, read_tagged, warn_of_lines

logger = logging.getLogger(__name__)

LABELS_SHOWN = 25
RARE = 3  # a label seen less often may be a slip


def tagged(train: Path, dev: Path | None) -> tuple[list[Sentence], list[Sentence]]:
    sentences, held_out = read_tagged(train), read_tagged(dev) if dev else []
    types, dev_types = ([(each.line, s.type) for each in some for s in each.spans] for some in (sentences, held_out))
    for path, found in (train, types), (dev, dev_types):
        if path and not found:
            raise InvalidInputError(f"{printable(path.name)} tags no entity.")
    _labels(train, f"{len(sentences):,} sentences", types, dev, dev_types)
    too_long = [each.line for each in sentences if any(span.end - span.start > LONGEST_SPAN for span in each.spans)]
    warn_of_lines(train, too_long, f"an entity is longer than {LONGEST_SPAN} tokens, so the tagger cannot find it")
    if any(each.intent for each in sentences):
        without = [each.line for each in sentences if not each.intent]
        warn_of_lines(train, without, "the sentence has no intent, so no intents are learnt")
    texts, dev_texts = (
        [(each.line, "".join(each.tokens), repr((each.spans, each.intent))) for each in some]
        for some in (sentences, held_out)
    )
    _repeats(train, texts, dev, dev_texts)
    return sentences, held_out


def classified(train: Path, dev: Path | None) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    rows, held_out = read_numbered_classified(train), read_numbered_classified(dev) if dev else []
    labels, dev_labels = ([(line, label) for line, _, label in some] for some in (rows, held_out))
    _labels(train, f"{len(rows):,} texts", labels, dev, dev_labels)
    _repeats(train, rows, dev, held_out)
    return [row[1:] for row in rows], [row[1:] for row in held_out]


def _labels(
    train: Path, size: str, labels: Sequence[tuple[int, str]], dev: Path | None, dev_labels: Sequence[tuple[int, str]]
) -> None:
    counts = Counter(label for _, label in labels)
    listed = ", ".join(f"{printable(label)} {count:,}" for label, count in counts.most_common(LABELS_SHOWN))
    logger.info("%s: %s; %s%s", printable(train.name), size, listed, ", …" * (len(counts) > LABELS_SHOWN))
    usual = {fold(label): label for label, _ in reversed(counts.most_common())}
    for label in counts:
        if label != usual[fold(label)]:
            lines = [line for line, each in labels if each == label]
            warn_of_lines(train, lines, f"{shown(label)} is learnt apart from {shown(usual[fold(label)])}")
    rare = [line for line, label in labels if counts[label] < RARE]
    warn_of_lines(train, rare, f"a label here has fewer than {RARE} examples; check its spelling")
    if dev:
        unseen = [line for line, label in dev_labels if label not in counts]
        warn_of_lines(dev, unseen, "a label here is not in the training file, so it will count as a mistake")


def _repeats(
    train: Path, rows: Sequence[tuple[int, str, str]], dev: Path | None, dev_rows: Sequence[tuple[int, str, str]]
) -> None:
    labels = defaultdict(set)
    for _, text, label in rows:
        labels[text].add(label)
    clashes = [line for line, text, _ in rows if len(labels[text]) > 1]
    warn_of_lines(train, clashes, "the same text is labelled in more than one way")
    if dev:
        leaked = [line for line, text, _ in dev_rows if text in labels]
        warn_of_lines(dev, leaked, "this text is also in the training file, which flatters the dev score")
