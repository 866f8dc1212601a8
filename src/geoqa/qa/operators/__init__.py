"""One module for each family of questions: how a parse is read, and how the reading runs."""

from geoqa.qa.operators import attribute, chain, compare, contrast, entity, passage, select, verify

OPERATORS = (
    passage.OPERATOR,
    *entity.OPERATORS,
    attribute.OPERATOR,
    *chain.OPERATORS,
    *select.OPERATORS,
    *compare.OPERATORS,
    contrast.OPERATOR,
    *verify.OPERATORS,
)
