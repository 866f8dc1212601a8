import json
from random import Random

import pytest
from seqeval.metrics import classification_report

from geoqa.core.errors import InvalidInputError
from geoqa.training import corpora, metrics


@pytest.mark.parametrize("parts", ["BI", "BIES"])
def test_scores_agree_with_seqeval_even_on_broken_tags(tmp_path, parts):
    rng, tags = Random(0), ["O", "O", *(f"{part}-{type_}" for part in parts for type_ in "XYZ")]
    expected = [rng.choices(tags, k=rng.randrange(1, 12)) for _ in range(300)]
    found = [[rng.choice([tag, tag, rng.choice(tags)]) for tag in some] for some in expected]

    def spans(sentences):
        lines = (json.dumps({"text": "岩" * len(some), "tags": some}) for some in sentences)
        (path := tmp_path / "a.jsonl").write_text("\n".join(lines))
        return [each.spans for each in corpora.read_tagged(path)]

    pairs = list(zip(spans(expected), spans(found), strict=True))
    theirs = classification_report(expected, found, output_dict=True)
    for name, ours in {"micro avg": metrics.span_scores(pairs), **metrics.scores_by_type(pairs)}.items():
        assert list(ours.values()) == pytest.approx(
            [theirs[name][k] for k in ("f1-score", "precision", "recall", "support")]
        )


def test_a_plot_shows_labels_as_text(tmp_path):
    metrics.plot_confusions([("$\\x$", "rock"), ("rock", "rock")], path := tmp_path / "a.svg")
    assert "$\\x$" in path.read_text("utf-8")
    with pytest.raises(InvalidInputError, match="cannot be written"):
        metrics.plot_confusions([("a", "a")], tmp_path / "absent" / "a.png")
