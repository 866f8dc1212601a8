from random import Random

import pytest

from geoqa.kg.starter import starter_facts
from geoqa.ner.lexicon import TYPES

FACTS = starter_facts()


def stored(subject, predicate):
    return [fact.object for fact in FACTS if (fact.subject, fact.predicate) == (subject, predicate)]


@pytest.mark.parametrize(
    ("question", "intent", "value"),
    [
        ("青藏高原的简介是什么", "definition", stored("青藏高原", "定义")[0]),
        ("青藏高原有哪些属性", "label", "海拔"),
        ("青藏高原属于哪一类", "type", "高原"),
        ("青藏高原可能有什么关系", "relation", "地质构造"),
        ("青藏高原的相关实体", "entity", "火山机构"),
        ("青藏高原的知识推理是什么", "reasoning", "事物"),
        ("青藏高原与火山机构存在什么关系", "End2End", "地质构造"),
        ("细菌与浸出的知识推理是什么", "End2Rel", "黄铜矿"),
        ("青藏高原的三元组", "triple", "世界屋脊"),
        ("青藏高原的别名是什么", "End2Rel", "世界屋脊"),
        ("青藏高原的海拔是多少", "End2Rel", stored("青藏高原", "海拔")[0]),
        ("青藏高原的区域范围是什么", "End2Rel", stored("青藏高原", "区域范围")[0]),
        ("青藏高原与研究的知识推理是什么", "End2Rel", stored("青藏高原", "研究")[0]),
        ("石英的硬度", "End2Rel", "7"),
        ("花岗岩由什么组成", "End2Rel", "石英"),
        ("寒武纪从什么时候开始", "End2Rel", "538.8 Ma"),
        ("寒武纪属于哪个代", "End2Rel", "古生代"),
        ("溶洞是怎么形成的", "End2Rel", stored("溶洞", "形成过程")[0]),
        ("地壳和地幔的分界面叫什么", "definition", "莫霍面"),
        ("最硬的矿物是什么", "End2Rel", "金刚石"),
    ],
)
def test_the_papers_and_a_courses_questions(ask_starter, question, intent, value):
    reply = ask_starter(question)
    assert (reply.status, reply.intent) == ("answered", intent)
    assert value in reply.values
    assert "模型编写" in reply.answer


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("泥盆纪和石炭纪哪个早", ["泥盆纪"]),  # by their ages, not by the years in which they were named
        ("地壳里含量最多的元素", ["氧"]),
        ("我国最大的沙漠", ["塔克拉玛干沙漠"]),
        ("最高的山是哪座", ["珠穆朗玛峰"]),
        ("石灰岩有什么用", stored("石灰岩", "用途")),
        ("加里东运动发生在什么时候", ["早古生代"]),
        ("始祖鸟是在哪里发现的", ["德国"]),
        ("什么是断层的上盘", stored("上盘", "定义")),
        ("地球的平均半径是多少", stored("地球", "半径")),
        ("河流的侵蚀作用分哪几种", stored("河流", "侵蚀作用")),
        ("纵波和横波哪个跑得快", ["纵波"]),
        ("纵波和横波哪个破坏力大", ["横波"]),
        ("褐煤和烟煤哪个含碳量高", ["烟煤"]),
        ("石英和橄榄石哪个更抗风化", ["石英"]),
        ("菊石化石的英文名", stored("菊石", "英文名")),
    ],
)
def test_questions_with_a_tempting_wrong_answer(ask_starter, question, values):
    assert ask_starter(question).values == values


@pytest.mark.parametrize(
    ("question", "wrong"),
    [
        ("我国最大的盆地", stored("中国", "面积")[0]),
        ("含沙量最大的河流", "亚马孙河"),
        ("最轻的金属是什么", "芒硝"),
        ("古生代最后一个纪", "中生代"),
        ("地应力有哪几种", "应力"),
        ("冈瓦纳古陆包括哪些大陆", "联合古陆"),
        ("电气石达到宝石级叫什么", "钻石"),
        ("指甲能划动石膏吗", "石膏岩"),
    ],
)
def test_a_nearby_fact_is_not_passed_off_as_the_answer(ask_starter, question, wrong):
    assert wrong not in ask_starter(question).values


@pytest.mark.parametrize("question", ["铜的导电率", "地核的压力是多少", "云南的省花是什么", "最毒的矿物是什么"])
def test_a_sentence_on_the_same_topic_is_no_answer(ask_starter, question):
    assert ask_starter(question).status == "no_data"


def test_a_count_is_the_length_of_the_list(ask_starter):
    for kind in ("硫化物矿物", "断层", "变质岩", "高原"):
        assert ask_starter(f"{kind}有几种").values == [str(len(ask_starter(f"{kind}有哪些").values))]


def test_stored_facts_can_be_asked_for_by_name(ask_starter):
    facts = Random(0).sample([fact for fact in FACTS if fact.predicate != "属于"], 400)
    replies = [(fact, ask_starter(f"{fact.subject}的{fact.predicate}是什么")) for fact in facts]
    missed = [(fact, reply.answer) for fact, reply in replies if fact.object not in reply.values]
    assert len(missed) <= 4, missed


def test_size_and_types():
    from geoqa.kg.starter import starter_table

    types = starter_table().index("starter").types
    assert len(types) >= 3000
    assert len(FACTS) >= 20000
    assert set(types.values()) == set(TYPES)


@pytest.mark.parametrize(
    "question",
    ["长江大桥多长", "黄河路有多长", "黄山迎客松多高", "长江的大桥有多长", "黄铁矿吊坠有多硬", "玄武岩纤维的用途"],
)
def test_a_thing_named_after_an_entity_is_not_that_entity(ask_starter, question):
    assert ask_starter(question).values == []


def test_an_alias_does_not_swallow_a_class_and_a_predicate(ask_starter):
    assert "石英" in ask_starter("哪些矿物的硬度是7").values


@pytest.mark.parametrize(
    ("question", "value"),
    [("哪些矿物的密度大于7", "方铅矿"), ("硬度最小的矿物是什么", "滑石"), ("比刚玉硬度大的矿物有哪些", "金刚石")],
)
def test_a_measure_that_is_an_entity_too_still_measures(ask_starter, question, value):
    assert value in ask_starter(question).values


def test_such_a_measure_alone_is_the_entity_or_a_follow_up(ask_starter):
    context = ask_starter("石英的颜色").context
    assert ask_starter("硬度是多少", context).values == ["7"]
    assert ask_starter("硬度是什么", context).values == stored("硬度", "定义")


def test_a_sentence_with_another_number_is_no_answer(ask_starter):
    assert ask_starter("摩氏硬度11对应什么矿物").values == []


def test_a_division_follows_the_basis_that_is_asked_for(ask_starter):
    assert "超基性岩" in ask_starter("岩浆岩按二氧化硅含量分为哪几类").values[0]
    assert "线状" in ask_starter("褶皱按长宽比分为哪几类").values[0]


def test_two_names_are_not_read_as_a_value_that_lists_them(ask_starter):
    assert set(stored("片岩", "定义")) < set(ask_starter("片岩和片麻岩的区别").values)


def test_a_number_is_no_reason(ask_starter):
    assert ask_starter("死海为什么盐度高").values != stored("死海", "盐度")
