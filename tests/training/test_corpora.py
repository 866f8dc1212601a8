"""Users' files are read whole, or refused with the line and the cause."""

import gzip
import json
from contextlib import suppress
from random import Random

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from geoqa.core.errors import InvalidInputError
from geoqa.ner.tagger import Span
from geoqa.training import checks, corpora, resources
from geoqa.training.corpora import Sentence
from geoqa.training.corpus_task import PIECE, Sources, corpus_task, pieces, swapped

SPANS = [Span(0, 2, "R"), Span(3, 4, "P"), Span(4, 5, "P")]
TAGS = ["B-R", "I-R", "O", "B-P", "B-P"]


@pytest.fixture
def written(tmp_path):
    def write(text, name="a.txt", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return write


@pytest.mark.parametrize("tags", ["B-R I-R O B-P B-P", "B-R E-R O S-P S-P", "I-R M-R O S-P I-P", "B_R L_R O U_P U_P"])
@pytest.mark.parametrize("separator", [" ", "\t", ",", " NN "])
def test_tagging_schemes_read_alike(written, tags, separator):
    path = written("\n\n" + "\r\n".join(map(separator.join, zip("砂岩在滇黔", tags.split(), strict=True))))
    assert [("".join(each.tokens), each.spans) for each in corpora.read_tagged(path)] == [("砂岩在滇黔", SPANS)]


@pytest.mark.parametrize(
    "record",
    [
        {"tokens": list("砂岩在滇黔"), "tags": TAGS},
        {"text": "砂岩在滇黔", "label": [[0, 2, "R"], [3, 4, "P"], [4, 5, "P"]]},
        {"text": "砂岩在滇黔", "entities": [{"start": s.start, "end": s.end, "type": s.type} for s in SPANS]},
        {"tokens": ["砂岩", "在", "滇", "黔"], "ner_tags": ["B-R", "O", "B-P", "B-P"]},
    ],
)
def test_json_lines_read_alike(written, record):
    (sentence,) = corpora.read_tagged(written(json.dumps(record | {"intent": "where"})))
    assert sentence.in_characters() == Sentence("砂岩在滇黔", SPANS, "where", 1)


@pytest.mark.parametrize(
    "text",
    ["砂岩,好\trock", 'text,label\n"砂岩,好",rock', '{"text": "砂岩,好", "label": "rock"}', "砂岩,好\trock\r\n\r\n"],
)
def test_classified_texts_read_alike(written, text):
    assert corpora.read_classified(written(text)) == [("砂岩,好", "rock")]


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (corpora.read_tagged, "砂 B-R\n岩 X-R", "line 2: expected a token and a tag"),
        (corpora.read_tagged, '{"tokens": ["砂"], "tags": ["O", "O"]}', "line 1: there are 1 tokens but 2 tags"),
        (corpora.read_tagged, '{"text": "砂岩", "spans": [[0, 2, "R"], [1, 2, "P"]]}', "line 1: .* overlap"),
        (corpora.read_tagged, '{"text": "砂岩", "spans": [[0, 3, "R"]]}', "line 1: .* within the 2 tokens"),
        (corpora.read_tagged, "砂 O\n\n" + "岩 O\n" * 5001, "line 3: this sentence has 5,001 tokens"),
        (corpora.read_classified, "砂岩\trock\n页岩", "line 2: expected a text, a tab and a class"),
        (corpora.read_classified, "text\tlabel\n", "holds no examples"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_named(written, read, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(written(text))


FRAGMENTS = [
    *'砂a{}[]",;:\t\n\r\0 0',
    "B-R",
    "I-",
    "O",
    '{"tokens":',
    '"tags":',
    '"text":',
    '"label":',
    '["O"]',
    "\\ud800",
]


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_any_file_is_read_or_refused(written, text):
    with suppress(InvalidInputError):
        for each in corpora.read_tagged(written(text)):
            assert all(each.tokens) and all(0 <= s.start < s.end <= len(each.tokens) for s in each.spans)
    with suppress(InvalidInputError):
        assert all(text and label for text, label in corpora.read_classified(written(text)))


def test_doubtful_data_is_pointed_out(written, caplog):
    train = written("砂岩\trock\n页岩\trock\n泥岩\trock\n砂岩\tRock\n", "train.tsv")
    checks.classified(train, written("页岩\trock\n云南\tplace\n", "dev.tsv"))
    for warning in [
        "train.tsv, lines 1, 4: the same text is labelled in more than one way",
        "train.tsv, line 4: a label here has fewer than 3",
        "dev.tsv, line 1: this text is also in the training file",
        "dev.tsv, line 2: a label here is not in the training file",
    ]:
        assert warning in caplog.text


@pytest.mark.parametrize("seed", range(20))
def test_a_long_sentence_loses_no_token_and_no_entity(seed):
    rng = Random(seed)
    text = "".join(rng.choices("砂岩在云南的,。", k=rng.randrange(PIECE, 6 * PIECE)))
    cuts = sorted(rng.sample(range(len(text) + 1), 2 * rng.randrange(1, 12)))
    spans = [Span(start, end, "R") for start, end in zip(cuts[::2], cuts[1::2], strict=True)]
    parts = list(pieces(Sentence(text, spans)))
    assert "".join(each.tokens for each in parts) == text
    assert [each.tokens[s.start : s.end] for each in parts for s in each.spans] == [
        text[s.start : s.end] for s in spans
    ]


def test_a_replaced_mention_keeps_its_type_and_its_context():
    changed = swapped(Sentence("砂岩在滇黔", SPANS), {"R": ["花岗岩"], "P": ["云南"]}, Random(4))
    assert "".join(changed.tokens) == "花岗岩在滇云南"
    assert changed.spans == [Span(0, 3, "R"), Span(4, 5, "P"), Span(5, 7, "P")]


def test_a_training_sentence_is_never_shown_its_own_entity(written):
    train = [Sentence(f"{name}在此", [Span(0, 2, "R")]) for name in ("砂岩", "页岩", "泥岩", "砾岩")]
    task = corpus_task(train, train[:1], Sources([written("在此\tWHERE")], general=False, pretrained=False))

    def kinds(sentences):
        return {kind for each in sentences for word in each.words for kind in word.kinds}

    assert kinds(each for seed in range(9) for each in task.examples(Random(seed))) == {"term", "term/WHERE"}
    assert kinds(task.dev) == {"term", "term/WHERE", "name", "R"}


def test_vectors_are_read_plain_or_zipped(written, tmp_path):
    text = "2 2\n砂 3 0\nRock 1 0\n"
    (zipped := tmp_path / "a.gz").write_bytes(gzip.compress(text.encode()))
    for path in written(text), zipped:
        np.testing.assert_equal(resources.read_vectors(path, ()), {"砂": [1, 0], "rock": [-1, 0]})
    with pytest.raises(InvalidInputError, match="line 4"):
        resources.read_vectors(written(text + "岩 1"), ())
