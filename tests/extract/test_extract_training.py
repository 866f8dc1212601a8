"""The prose, users' labels, and a tiny train, save, load and predict."""

import json
from random import Random

import pytest

from geoqa.core.errors import InvalidInputError
from geoqa.extract.infobox import Infobox
from geoqa.training.extract_corpora import Passage, examples_of, read_passages
from geoqa.training.extract_labelling import labelled_by_graph
from geoqa.training.extract_markup import example_of, parsed
from geoqa.training.extract_prose import Prose
from geoqa.training.extract_scores import fact_scores, found_in


def test_markup():
    text = "位于[鄂西@位于]的{甲组}<厚度>[9米]、[8米]，{~乙组}厚[7米@厚度]，{}产[煤@矿产]，或¬产[铁]。长[2米@长度]。"
    first, second = (list(example_of("丙组", each).facts()) for each in parsed(text))
    assert first == [
        *(("甲组", "位于", "鄂西"), ("甲组", "厚度", "9米"), ("甲组", "厚度", "8米")),
        *(("乙组", "厚度", "7米"), ("甲组", "矿产", "煤")),
    ]
    assert second == [("丙组", "长度", "2米")]
    with pytest.raises(ValueError, match="broken"):
        parsed("厚[9米")


def test_the_prose_is_seeded_and_leaves_no_markup_or_held_out_text():
    prose = Prose()
    drawn = prose.draw(Random(0), 3000)
    assert drawn[:50] == prose.draw(Random(0), 50)[:50]
    assert [each.text for each in drawn if set(each.text) & set("{}<>[]()|$#@¬\0")] == []
    assert not {each.text[:20] for each in drawn} & {each.text[:20] for each in prose.held_out()}


def test_a_fact_is_aligned_with_a_whole_value():
    passage = Passage("石英的比重为2.7，硬度为7。其颜色为白色。", "", (("石英", "硬度", "7"), ("石英", "色泽", "白色")))
    first, second = examples_of(passage)
    assert (first.entries[1].value, first.entries[1].predicate) == ((13, 14), (10, 12))
    assert list(second.facts()) == [("石英", "色泽", "白色")]


def test_the_graph_labels_a_document_and_the_model_fills_the_rest(tmp_path):
    (path := tmp_path / "a.txt").write_text("石英岩的硬度为7。鹭鸶塘组分布于赣南。该组厚85米，倾角为30°。", "utf-8")
    facts = [("石英", "硬度", "7"), ("鹭鸶塘组", "地层厚度", "85米")]
    (example,) = labelled_by_graph([path], facts, Infobox.load())
    assert list(example.facts()) == [("鹭鸶塘组", "地层厚度", "85米"), ("鹭鸶塘组", "倾角", "30°")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", '{"text": "a", "facts": []}\n{"text": 1, "facts": []}', "line 2"),
        ("a.jsonl", '{"text": "a", "facts": ["abc"]}', "line 1"),
        ("a.jsonl", '{"text": "a", "facts": []}', "no facts"),
        ("a.csv", "sentence,subject\n", "line 1"),
        ("a.csv", "sentence,subject,predicate,object\na,b\n", "line 2"),
    ],
)
def test_a_bad_file_names_its_line(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(InvalidInputError, match=cause):
        read_passages(tmp_path / name)


def test_an_expected_fact_is_matched_once():
    expected, found = (
        [("a", "厚度|厚", "9"), ("a", "长度", "2")],
        [("a", "厚", "9"), ("a", "厚度", "9"), ("b", "长度", "2")],
    )
    assert fact_scores([(expected, found)]) == {"f1": 0.4, "precision": 1 / 3, "recall": 0.5}


def test_training_teaches_a_new_predicate(tmp_path):
    pytest.importorskip("torch")
    from geoqa.training.extract_recipes import from_labels

    rows = [
        {"text": f"{a}{b}组厚{n}米。", "facts": [[f"{a}{b}组", "层厚", f"{n}米"]]}
        for n, (a, b) in enumerate(zip("青白黑红黄金银铜铁石龙凤", "山沟河岭坪湾庄峪坡岗店寨", strict=True), 5)
    ]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    assert from_labels([path], None, tmp_path / "model", 2, 0) == 1
    unseen = Passage("鹭鸶塘组厚85米。", "", ())
    assert found_in(Infobox.load(tmp_path / "model"), unseen) == [("鹭鸶塘组", "层厚", "85米")]
