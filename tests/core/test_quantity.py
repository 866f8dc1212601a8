from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geoqa.core.quantity import find_quantities, parse_quantity


@pytest.mark.parametrize(
    ("text", "low", "high", "dimension"),
    [
        ("7", 7, 7, ""),
        ("6.5～7", 6.5, 7, ""),
        ("三千五", 3500, 3500, ""),
        ("77厘米", 0.77, 0.77, "length"),
        ("半米", 0.5, 0.5, "length"),
        ("760毫克/升", 0.76, 0.76, "concentration"),
        ("86400立方米/日", 1, 1, "flow"),
        ("6千米", 6000, 6000, "length"),
        ("8,848.86米", 8848.86, 8848.86, "length"),
        ("-154 m", -154, -154, "length"),
        ("340米（地势最低的洲）", 340, 340, "length"),
        ("平均4000米以上", 4000, inf, "length"),
        ("约250万 km²", 2.5e12, 2.5e12, "area"),
        ("2-3万吨", 2e7, 3e7, "mass"),
        ("8000-1万吨", 8e6, 1e7, "mass"),
        ("5.97×10²⁴ kg", 5.97e24, 5.97e24, "mass"),
        ("2.5亿年", 2.5e8, 2.5e8, "time"),
        ("250 Ma", 2.5e8, 2.5e8, "time"),
        ("1亿年-9500万年前", 9.5e7, 1e8, "time"),
        ("5730年", 5730, 5730, "time"),
        ("早于250Ma", 2.5e8, inf, "time"),
        ("大于18%", 18, inf, "share"),
        ("在5到7之间", 5, 7, ""),
    ],
)
def test_quantities(text, low, high, dimension):
    quantity = parse_quantity(text)
    assert (quantity.low, quantity.high, quantity.dimension) == (low, high, dimension)


@pytest.mark.parametrize(
    "text",
    ["SiO2", "三方晶系", "三组完全解理", "长5米，宽2米", "5米-3吨", "分布在3个省的广大山区和盆地", "9e99" + "9" * 400],
)
def test_text_that_is_no_quantity(text):
    assert parse_quantity(text) is None


def test_the_predicate_gives_the_unit_and_tells_a_year_from_a_duration():
    assert parse_quantity("1.5", "长度（千米）") == parse_quantity("1.5千米")
    assert parse_quantity("1600年", "半衰期").dimension == "time"
    assert parse_quantity("1600年", "喷发时间").dimension == "date"
    assert parse_quantity("2020-01-05") == parse_quantity("2020年1月5日")


@pytest.mark.parametrize(
    ("asked", "stored", "verdict"),
    [
        ("大于7", "7", False),
        ("不低于7", "7", True),
        ("7以上", "7-7.5", True),
        ("大于7", "7-7.5", None),
        ("大于7", "6.5-7", False),
        ("6.8", "6.5-7", True),
        ("小于1米", "77厘米", True),
        ("大于3000", "8848 m", True),
        ("5000米", "大于4000米", None),
        ("大于3000米", "大于4000米", True),
        ("大于5吨", "9米", None),
        ("1976年", "1976年7月28日", True),
        ("早于1900年", "1889年", True),
        ("1900年以后", "1889年", False),
        ("早于1亿年", "250 Ma", True),
    ],
)
def test_conditions(asked, stored, verdict):
    assert parse_quantity(asked).admits(parse_quantity(stored)) is verdict


@settings(max_examples=600)
@given(
    st.lists(
        st.sampled_from([*"0123456789.,-~e×^±%()一两十百千万亿点年月日前到和米多", "大于", "以上", "之间", "ma", "10"]),
        max_size=12,
    )
)
def test_any_text_parses_to_nothing_or_to_an_ordered_interval(parts):
    text = "".join(parts)
    quantity = parse_quantity(text, "长度(米)")
    assert quantity is None or quantity.low <= quantity.high
    assert all(0 <= start < end <= len(text) for start, end in find_quantities(text))
