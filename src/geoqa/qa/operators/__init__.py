"""One module for each family of questions: how a parse is read, and how the reading runs."""

from geoqa.qa.operators import attribute, chain, compare, contrast, describe, entity, select, verify

OPERATORS = (
    *entity.OPERATORS,
    attribute.OPERATOR,
    chain.OPERATOR,
    select.OPERATOR,
    *compare.OPERATORS,
    contrast.OPERATOR,
    describe.OPERATOR,
    *verify.OPERATORS,
)
