"""One module for each family of questions: how a parse is read, and how the reading runs."""

from geoqa.qa.operators import attribute, chain, compare, contrast, entity, select, verify

OPERATORS = (
    *entity.OPERATORS,
    attribute.OPERATOR,
    *chain.OPERATORS,
    *select.OPERATORS,
    *compare.OPERATORS,
    contrast.OPERATOR,
    *verify.OPERATORS,
)
