"""A value or quantity in a question, and the predicate that it is said of."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from geoqa.core.quantity import Quantity, parse_quantity
from geoqa.core.text import fold
from geoqa.intent.content import content
from geoqa.intent.labels import THING, UNSAID, VALUE
from geoqa.qa import linking
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.mentions import Mention
from geoqa.qa.parse import Parse
from geoqa.qa.predicates import CERTAIN, SPELT_OUT, Choice
from geoqa.qa.reading import Tools
from geoqa.qa.wording import say

SELF_EVIDENT, UNRIVALLED = 0.9, 0.6
_HEAD = re.compile(say("pattern:head"))


@dataclass(frozen=True)
class Condition:
    predicates: tuple[str, ...]  # several only if the question left it unsaid
    text: str
    entity: str = ""
    unsaid: bool = False
    typed: str = field(default="", compare=False)

    def quantity(self, predicate: str) -> Quantity | None:
        return None if self.entity else parse_quantity(self.text, predicate)

    def spellings(self, predicate: str, knowledge: Knowledge) -> list[str]:
        """The stored values that say this. 玻璃, said of 光泽, is 玻璃光泽."""
        name = fold(predicate)
        forms = [self.text, self.text + name, self.text + name[-1], self.text + name[-2:], fold(self.entity)]
        return [value for form in dict.fromkeys(forms) for value in knowledge.spelt(form, "values")]


def read_condition(
    mention: Mention,
    parse: Parse,
    subjects: Collection[Mention],
    values: Sequence[Mention],
    held: Sequence[str],
    tools: Tools,
    *,
    alone: bool,
) -> tuple[float, Condition]:
    """`held` are the predicates that it could be said of. Unless `alone`, each value follows its own predicate."""
    knowledge, said = tools.knowledge, parse.playing("predicate")
    text = parse.sides(subjects, values)
    if not subjects:  # a class word that the tagger passed over
        text = _HEAD.sub(f"的{THING}", text)
    if not alone:
        after = max((each.end for each in values if each.end <= mention.start), default=0)
        said = [each for each in said if after <= each.start < mention.start][-1:]
        text = f"哪些{THING}的{said[0].text}是{VALUE}" if said else f"{VALUE}的{THING}有哪些"
    entity = linking.entity(mention, knowledge) if mention.names else ""
    stored = {*knowledge.incoming(entity), *(each for value in mention.values for each in knowledge.holding(value))}
    holding = tuple(each for each in held if each in stored)
    if len(holding) == 1 and not said and not content(text):  # the stored value says it all
        return SELF_EVIDENT, Condition(holding, mention.text, entity, True, mention.typed)
    rank = tools.chooser.rank_measures if parse_quantity(mention.text) else tools.chooser.rank
    ranked = rank(text, [*held, UNSAID], said)
    named = [each for each in ranked if each.predicate != UNSAID]
    unsaid = next((each for each in ranked if each.predicate == UNSAID), Choice(UNSAID, -CERTAIN))
    if not named:
        return 0.0 if said else unsaid.share, Condition((), mention.text, entity, True, mention.typed)
    best = named[0]
    share, stated = (best.share, True) if said or best.odds > min(unsaid.odds, 0) else (unsaid.share, False)
    # One predicate has the value, and the words point to no other: 谁是从南京大学出来的.
    sole = holding == (best.predicate,) and best.odds > (-3 if said else -5 if entity else -CERTAIN)
    if sole and share < UNRIVALLED and tools.chooser.rank(text, knowledge.predicates, said)[0].odds < SPELT_OUT:
        share = UNRIVALLED
    if entity and f"{VALUE}{fold(best.predicate)}哪" in text:  # 中生代包括哪些纪: it is the subject
        share = 0.0
    predicates = (best.predicate,) if stated else tuple(each.predicate for each in named)
    return share, Condition(predicates, mention.text, entity, not stated, mention.typed)
