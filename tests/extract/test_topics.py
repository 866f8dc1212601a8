"""Which subject a fact gets, with a model that reads the training markup."""

from dataclasses import replace

import pytest

from geoqa.extract.extractor import extract
from geoqa.extract.inputs import TOPIC
from geoqa.extract.sentences import lines_of
from geoqa.training.extract_markup import example_of, parsed


class Scripted:
    def __init__(self, markup, sure):
        self.examples = [example_of("", each) for each in parsed(markup)]
        self.sure = sure

    def entries(self, topic, sentence):
        entries = next(each.entries for each in self.examples if each.text == sentence)
        return [replace(each, confidence=self.sure) if each.predicate == TOPIC else each for each in entries]


def subjects(markup, subject=None, sure=1.0):
    model = Scripted(markup, sure)
    return [each.subject for each in extract(model, lines_of("".join(e.text for e in model.examples)), subject)]


@pytest.mark.parametrize(
    ("known", "written", "same"),
    [
        ("石碌铁矿床", "石碌铁矿", True),
        ("雪峰隆起", "隆起", True),
        ("镇头(岩)组", "镇头（岩）组", True),
        ("杨庄组", "杨庄组杨庄组", True),
        ("磁黄铁矿", "黄铁矿", False),
        ("石英", "石英岩", False),
    ],
)
def test_other_forms_of_the_topic(known, written, same):
    assert subjects(f"{{{written}}}厚[9米@厚度]。", known) == [known if same else written]


def test_only_a_sure_name_displaces_the_topic():
    text = "{乙组}值得注意。厚[9米@厚度]。"
    assert subjects(text, "甲组", sure=0.9) == ["甲组"]
    assert subjects(text, "甲组") == ["乙组"]
    assert subjects(text, sure=0.9) == ["乙组"]


def test_a_passing_subject_does_not():
    assert subjects("{甲组}厚[9米@厚度]，{~乙组}厚[8米@厚度]。长[7米@长度]。") == ["甲组", "乙组", "甲组"]


def test_a_topic_fades_in_a_digression_unless_it_was_given():
    text = "{甲组}厚[9米@厚度]。" + "天气很好。" * 6 + "长[7米@长度]。"
    assert subjects(text) == ["甲组"]
    assert subjects(text, "甲组") == ["甲组", "甲组"]


def test_a_topic_ends_at_a_section_number_and_fades_far_from_its_name():
    model = Scripted("{甲组}厚[9米@厚度]。长[7米@长度]。", 1.0)

    def count(text):
        return len(list(extract(model, lines_of(text))))

    assert count("甲组厚9米。（2）长7米。") == 2
    assert count("甲组厚9米。3.1.2长7米。") == 1
    far = list(extract(model, lines_of("甲组厚9米。" + "\n\n长7米。" * 40)))
    assert 2 <= len(far) < 10


def test_a_heading_that_is_a_name_holds_for_its_subsections_only():
    model = Scripted("{甲组}", 1.0)
    model.examples += Scripted("概况", 1.0).examples + Scripted("厚[9米@厚度]。天气很好。", 1.0).examples
    text = "## 甲组\n" + "天气很好。\n" * 9 + "### 概况\n厚9米。\n## 概况\n厚9米。"
    assert [(each.subject, each.start) for each in extract(model, lines_of(text))] == [("甲组", text.index("9"))]


def test_a_value_cut_inside_a_bracket_is_dropped():
    assert subjects("{甲组}为[角闪（辉石@岩性]）岩。") == []
    assert subjects("{甲组}为[角闪（辉石）岩@岩性]。") == ["甲组"]
