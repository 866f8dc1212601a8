"""English predicates are asked for in Chinese."""

from pathlib import Path

import pytest

from geoqa.kg.glossary import chinese_for
from geoqa.kg.store import open_store
from geoqa.qa.answerer import Answerer
from tests.kg.helpers import put


@pytest.mark.parametrize(
    ("predicate", "word"),
    [
        ("LOCATED_IN", "位于"),
        ("hasColour", "颜色"),
        ("Elevation (m)", "海拔"),
        ("fossils", "化石"),
        ("is_part_of", "所属"),
    ],
)
def test_spelling_does_not_matter(predicate: str, word: str) -> None:
    assert word in chinese_for(predicate)


def test_a_relation_is_not_turned_round() -> None:
    assert chinese_for("capital") and not chinese_for("capital_of")


@pytest.mark.anyio
async def test_a_graph_with_english_predicates_answers_and_names_the_rest(tmp_path: Path) -> None:
    store = open_store(tmp_path, starter=False)
    report = put(store, tmp_path, "a", "石英,hardness,7", "石英,HAS_COLOR,无色", "石英,tenacity,脆", "石英,SiO2,100%")
    assert (await Answerer(store).ask("石英的硬度是多少")).values == ["7"]
    (hint,) = report.hints
    assert "spell out 'tenacity'." in hint
    assert store.listing("dictionary") == []
