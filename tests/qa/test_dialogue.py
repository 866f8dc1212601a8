import pytest

DIALOGUES = [
    (["石英的硬度是多少", "它的密度呢"], ["2.65 g/cm³"]),
    (["石英的硬度是多少", "密度呢"], ["2.65 g/cm³"]),
    (["什么是石英", "有多硬"], ["7"]),
    (["石英的硬度是多少", "那萤石呢"], ["4"]),
    (["石英的硬度是多少", "那萤石呢", "它是什么颜色的"], ["紫色"]),
    (["石英的密度是多少", "那萤石呢", "它们哪个更硬"], ["石英"]),
    (["硫化物矿物有哪些", "它们哪个更重"], ["方铅矿"]),
    (["最硬的矿物是什么", "它的密度是多少"], ["4000 kg/m³"]),
    (["黄山的岩性是什么", "这种岩石由什么组成"], ["石英"]),
    (["泰山在哪里", "这座山有多高"], ["1.545千米"]),
    (["石英是矿物吗", "花岗岩呢"], ["否"]),
    (["天池的最大水深是多少", "新疆的那个"], ["105米"]),
    (["天池的最大水深是多少", "第一个"], ["373米"]),
    (["天池的最大水深是多少", "天池（新疆）"], ["105米"]),
    (["天池的最大水深是多少", "黄山的海拔是多少"], ["1864.8米"]),
    (["石英的硬度是多少", "什么是萤石"], ["成分为氟化钙的矿物"]),
]


def talk(ask, turns):
    context = None
    for turn in turns:
        reply = ask(turn, context)
        context = reply.context
    return reply


@pytest.mark.parametrize(("turns", "values"), DIALOGUES, ids=["/".join(turns) for turns, _ in DIALOGUES])
def test_follow_ups(ask, turns, values):
    assert talk(ask, turns).values == values


@pytest.mark.parametrize(
    ("turns", "status"),
    [
        (["石英的硬度是多少", "那黄铜矿呢"], "unknown_entity"),
        (["石英的硬度是多少", "黄铜矿的密度是多少"], "unknown_entity"),
        (["石英的颜色是什么", "阿巴拉岩的硬度是多少"], "unknown_entity"),
        (["石英的颜色是什么", "辉锑矿有多硬"], "unknown_entity"),
        (["石英的颜色是什么", "辉锑矿是什么"], "unknown_entity"),
        (["石英的硬度是多少", "它的熔点呢"], "no_data"),
        (["黄山的海拔是多少", "今天天气怎么样"], "out_of_scope"),
        (["它的密度是多少"], "ambiguous"),
    ],
)
def test_nothing_is_carried_over_that_does_not_belong(ask, turns, status):
    assert talk(ask, turns).status == status
