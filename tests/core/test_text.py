import pytest
from hypothesis import given
from hypothesis import strategies as st

from geoqa.core.text import Folded, fold


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("鐘乳石", "钟乳石"),
        ("ＳｉＯ₂", "sio2"),
        (" 石 英\u3000\u200b？", "石英?"),
        ("6.5–7", "6.5-7"),
        ("\ue000\ud800", ""),
    ],
)
def test_folding(typed, plain):
    assert fold(typed) == plain


def test_offsets_point_into_the_text_as_typed():
    folded = Folded.of("😀 ℃ 青藏 高原！")
    start = folded.text.index("青")
    assert folded.offsets(start, start + 4) == (4, 9)
    assert folded.typed(start, start + 4) == "青藏 高原"


@given(st.text())
def test_each_folded_character_comes_from_its_origin(text):
    folded = Folded.of(text)
    assert all(char in fold(text[origin]) for char, origin in zip(folded.text, folded.origins, strict=True))
