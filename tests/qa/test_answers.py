import pytest

from tests.qa.conftest import GRAPH

ANSWERS = [
    # The nine intents.
    ("石英的简介是什么", ["由二氧化硅构成的常见造岩矿物"]),
    ("黄山有哪些属性", ["定义", "海拔"]),
    ("石英属于哪一类", ["氧化物矿物", "造岩矿物"]),
    ("花岗岩可能有什么关系", ["属于", "基本组成", "岩性"]),
    ("花岗岩的相关实体", ["岩浆岩", "石英", "黄山"]),
    ("花岗岩的知识推理是什么", ["岩浆岩", "岩石"]),
    ("黄山与花岗岩存在什么关系", ["岩性"]),
    ("黄山和石英有什么关系", ["岩性", "基本组成"]),
    ("细菌与浸出的知识推理是什么", ["黄铁矿"]),
    ("泰山的三元组", ["山", "山东", "1.545千米"]),
    # Predicates by name and by meaning.
    ("Z-7井的岩心采取率是多少", ["92%"]),
    ("石英有多硬", ["7"]),
    ("石英是干什么用的", ["制造玻璃"]),
    ("莫霍面是哪年发现的", ["1909年"]),
    ("花岗岩由什么组成", ["石英"]),
    ("萤石又叫什么", ["氟石"]),
    ("黄山在哪个国家", ["中国"]),
    ("黄山属于哪个省", ["安徽"]),
    ("石英的硬度和密度", ["7", "2.65 g/cm³"]),
    ("石英和萤石的硬度分别是多少", ["7", "4"]),
    # Operators.
    ("哪些矿物的硬度是7", ["石英"]),
    ("化学式是SiO2的是什么", ["石英"]),
    ("哪些岩石含有石英", ["花岗岩", "砂岩"]),
    ("白色的矿物有哪些", ["石英"]),
    ("中国有哪些山", ["黄山", "泰山"]),
    ("硫化物矿物有哪些", ["黄铁矿", "方铅矿"]),
    ("地壳和地幔的分界面叫什么", ["莫霍面"]),
    ("花岗岩的基本组成的化学式是什么", ["SiO2"]),
    ("黄山的岩性的基本组成的硬度是多少", ["7"]),
    ("硫化物矿物所属大类的定义", ["天然形成的单质或化合物"]),
    ("石英和萤石哪个硬", ["石英"]),
    ("石英和萤石哪个更软", ["萤石"]),
    ("刚玉和方铅矿哪个更重", ["方铅矿"]),
    ("黄山和泰山哪个高", ["黄山"]),
    ("黄铁矿和金红石哪个硬", ["黄铁矿", "金红石"]),
    ("侏罗纪和寒武纪哪个更早", ["寒武纪"]),
    ("莫霍面和古登堡面哪个发现得更早", ["莫霍面"]),
    ("萤石比石英硬吗", ["否"]),
    ("花岗岩和砂岩有什么区别", ["粗粒的酸性深成岩", "由砂粒胶结而成的岩石", "岩浆岩", "沉积岩"]),
    ("最硬的矿物", ["刚玉"]),
    ("密度最小的硫化物矿物是什么", ["黄铁矿"]),
    ("硬度大于7的矿物", ["刚玉"]),
    ("海拔在1600米以上的山有哪些", ["黄山"]),
    ("比黄铁矿重的矿物有哪些", ["方铅矿"]),
    ("硫化物矿物有几种", ["2"]),
    ("矿物有几种", ["6"]),
    ("等轴晶系的矿物有多少种", ["3"]),
    ("石英是矿物吗", ["是"]),
    ("花岗岩是沉积岩吗", ["否"]),
    ("花岗岩是矿物吗", ["否"]),
    ("黄山位于中国吗", ["是"]),
    ("黄山位于山东吗", ["否"]),
    ("黄铁矿的硬度是6.2吗", ["是"]),
    ("石英的硬度大于8吗", ["否"]),
    ("石英是等轴晶系吗", ["否"]),
    ("花岗岩是岩浆岩还是沉积岩", ["岩浆岩"]),
    ("石英和刚玉的晶系一样吗", ["是"]),
    ("石英和萤石的晶系一样吗", ["否"]),
    ("硬度排第一的矿物", ["刚玉"]),
    ("黄山的岩性由什么组成", ["石英"]),
    ("被称为愚人金的是哪种矿物", ["黄铁矿"]),
    ("哪种矿物又叫愚人金", ["黄铁矿"]),
    # Noise.
    ("硬度 萤石", ["4"]),
    ("中国安徽黄山的海拔", ["1864.8米"]),
    ("萤石的化学试是什么", ["CaF2"]),
    ("愚人金的密度", ["5.0 g/cm³"]),
    ("螢石的化學式是什麼", ["CaF2"]),
    ("老师您好，请问 石 英 的密度是多少？谢谢！", ["2.65 g/cm³"]),
    ("化学式是ｃａｆ２的矿物", ["萤石"]),
    ("萤石 颜色", ["紫色"]),
    ("Co的原子序数是多少", ["27"]),
    ("新疆的天池有多深", ["105米"]),
    ("石英和刚玉都是氧化物矿物吗", ["是"]),
    ("石英和萤石都是氧化物矿物吗", ["否"]),
    ("1910年以后发现的界面", ["古登堡面"]),
]

REFUSALS = [
    ("刚玉的化学式是什么", "no_data"),
    ("石英的熔点是多少", "no_data"),
    ("寒武纪的结束时间", "no_data"),
    ("CO的原子序数是多少", "no_data"),
    ("刚玉是造岩矿物吗", "no_data"),
    ("石英和黄山哪个硬", "no_data"),
    ("有毒的矿物有哪些", "no_data"),
    ("哪些矿物有毒", "no_data"),
    ("新疆的天池平均水深是多少", "no_data"),
    ("哪些矿物的硬度是11", "no_data"),
    ("哪些矿物的硬度不是7", "no_data"),
    ("第二硬的矿物是什么", "no_data"),
    ("黄铜矿的硬度是多少", "unknown_entity"),
    ("黄山松的简介是什么", "unknown_entity"),
    ("山东的黄山有多高", "no_data"),
    ("石英岩是什么", "unknown_entity"),
    ("天池的最大水深是多少", "ambiguous"),
    ("黄山门票多少钱", "out_of_scope"),
    ("今天天气怎么样", "out_of_scope"),
    ("给我讲个笑话", "out_of_scope"),
]


@pytest.mark.parametrize(("question", "values"), ANSWERS, ids=[question for question, _ in ANSWERS])
def test_answers(ask, question, values):
    reply = ask(question)
    assert (reply.status, reply.values) == ("answered", values), reply.answer
    assert reply.facts
    assert reply.queries


@pytest.mark.parametrize(("question", "status"), REFUSALS, ids=[question for question, _ in REFUSALS])
def test_refusals_come_with_suggestions_that_work(ask, question, status):
    reply = ask(question)
    assert (reply.status, reply.values) == (status, []), reply.answer
    assert {ask(each).status for each in reply.suggestions} == {"answered"}


def test_both_engines_give_these_answers(store, ask_store):
    store.put_source("small", GRAPH)
    assert [(question, ask_store(question).values) for question, _ in ANSWERS] == ANSWERS


def test_entities_are_placed_in_the_question_as_sent(ask):
    question = "请问 愚 人金 的密度？"
    found = [(question[each.start : each.end], each.text, each.type, each.name) for each in ask(question).entities]
    assert found == [("愚 人金", "愚 人金", "GENT", "黄铁矿"), ("密度", "密度", "RELA", "密度")]


def test_an_unknown_entity_is_named(ask):
    reply = ask("辉锑矿的硬度是多少")
    assert (reply.entities[0].text, reply.entities[0].name) == ("辉锑矿", None)
    assert "辉锑矿" in reply.answer


def test_a_corrected_name_is_stated(ask):
    reply = ask("花冈岩属于哪一类")
    assert reply.values == ["岩浆岩"]
    assert "已把“花冈岩”理解为“花岗岩”" in reply.answer


def test_answers_say_how_far_they_reach(ask):
    assert "花岗岩→岩浆岩→岩石" in ask("花岗岩的知识推理是什么").answer
    assert "图谱收录" in ask("最硬的矿物").answer
    assert "图谱收录" in ask("硫化物矿物有几种").answer
    assert "重叠" in ask("黄铁矿和金红石哪个硬").answer
