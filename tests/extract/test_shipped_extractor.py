"""The shipped model, on names and sentences that its prose does not have."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geoqa.extract.extractor import extract
from geoqa.extract.infobox import SHIPPED, Infobox
from geoqa.extract.sentences import lines_of
from geoqa.training.extract_corpora import read_passages
from geoqa.training.extract_scores import extraction_scores

DEVELOPMENT = Path(__file__).parents[2] / "benchmarks" / "extraction" / "development.jsonl"


@pytest.fixture(scope="module")
def model():
    return Infobox.load()


def facts(model, text, subject=None):
    """Those that the model finds likelier than not. The default cut-off trades some right ones for precision."""
    return {(each.subject, each.predicate, each.object) for each in extract(model, lines_of(text), subject, least=0.5)}


def test_precision_recall_and_size(model):
    scores = extraction_scores(model, read_passages(DEVELOPMENT))
    assert scores["precision"] >= 0.8
    assert scores["recall"] >= 0.6
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 8e6


@pytest.mark.parametrize(
    "later", ["其厚度为85米。", "该组的厚度为85米。", "厚度为85米。", "厚85米。", "\n\n本组厚85米。"]
)
def test_a_later_sentence_keeps_the_subject(model, later):
    assert facts(model, f"鹭鸶塘组分布于赣南。{later}") == {("鹭鸶塘组", "分布", "赣南"), ("鹭鸶塘组", "厚度", "85米")}


def test_a_heading_or_a_given_subject_names_the_topic(model):
    assert facts(model, "## 鹭鸶塘断裂\n\n倾角为65°。") == {("鹭鸶塘断裂", "倾角", "65°")}
    assert facts(model, "倾角为65°。", "甲断裂") == {("甲断裂", "倾角", "65°")}
    assert facts(model, "倾角为65°。") == set()


def test_a_new_name_changes_the_topic(model):
    found = facts(model, "鹭鸶塘金矿位于赣南。枫木坳铜矿位于湘东。其品位为1.2%。")
    assert ("枫木坳铜矿", "品位", "1.2%") in found


@pytest.mark.parametrize(("name", "subject"), [("石英", "石英"), ("滑石", "滑石"), ("矿石", "鹭鸶塘金矿")])
def test_a_short_name_is_not_a_part_of_the_topic(model, name, subject):
    found = facts(model, f"鹭鸶塘金矿位于赣南。{name}的硬度为6。")
    assert found == {("鹭鸶塘金矿", "位于", "赣南"), (subject, "硬度", "6")}


def test_a_predicate_that_was_never_trained_on_is_copied(model):
    assert facts(model, "鹭鸶塘组的声波时差为210微秒。") == {("鹭鸶塘组", "声波时差", "210微秒")}


@pytest.mark.parametrize(
    "doubtful",
    [
        "该组可能形成于寒武纪。",
        "其厚度并非85米。",
        "有人推测其厚度为85米。",
        "该组不含三叶虫化石。",
        "它不属于海相地层。",
    ],
)
def test_what_is_denied_or_hedged_is_no_fact(model, doubtful):
    assert facts(model, doubtful, "鹭鸶塘组") == set()


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from(["石英", "的硬度为", "7", "，", "。", "位于", " ", "\n", "𠮷", "ﬁ", "㎞"]) | st.text(max_size=3)
    )
)
def test_a_value_is_a_span_of_the_text(model, pieces):
    text = "萤石的硬度为4。" + "".join(pieces)
    found = list(extract(model, lines_of(text), least=0))
    assert found
    for each in found:
        assert (text[each.start], text[each.end - 1]) == (each.object[0], each.object[-1])
        assert each.object in each.sentence
        assert 0 <= each.confidence <= 1
