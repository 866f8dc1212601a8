"""Rankings that the graph states in a sentence, and not in numbers."""

import re
from collections.abc import Sequence

from geoqa.core.text import fold
from geoqa.intent.content import content
from geoqa.kg.model import Triple
from geoqa.qa import linking
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.mentions import Mention
from geoqa.qa.parse import Parse
from geoqa.qa.wording import say
from geoqa.qa.words import WORDS


def says_ahead(parse: Parse, pair: Sequence[Mention], knowledge: Knowledge) -> Triple | None:
    """The sentence that puts one of two ahead of the other, in the question's own words: 传播速度比横波快."""
    word = (parse.degree() or [parse.unclosed.partition("更")[2]])[0]
    if not word or any(len(each.names) != 1 for each in pair):
        return None
    asked = content(parse.sides(pair).replace(word, " "))
    measure = [each for each in asked if len(each) > 1 and each not in WORDS["comparing"]]
    found = [
        sentence
        for one, other in (pair, pair[::-1])
        for sentence in knowledge.prose(one.names)
        for match in re.finditer(
            say("pattern:ahead", other=re.escape(fold(other.names[0])), word=re.escape(word)), fold(sentence[2])
        )
        if all(each in match[0] for each in measure) and (measure or word not in WORDS["vague"] or not match[1])
    ]
    return found[0] if len({name for name, _, _ in found}) == 1 else None


def says_first(parse: Parse, hint: Mention, word: str, knowledge: Knowledge) -> Triple | None:
    """The sentence that calls one member of the class the first, in the question's own scope and measure."""
    places = [
        each for each in parse.mentions if each.is_thing and each is not hint and each.text not in WORDS["everywhere"]
    ]
    if len(places) > 1:
        return None
    scopes = [form for each in places for form in (each.text, *map(fold, each.names))] or sorted(WORDS["everywhere"])
    opening = parse.text[: parse.text.find(f"最{word}")]
    for each in parse.mentions:
        opening = opening.replace(each.text, " ") if each.is_thing else opening
    measure = "".join(each for each in content(opening) if each not in WORDS["everywhere"] | WORDS["listing"])
    claim = re.compile(
        say(
            "pattern:first",
            scope="|".join(map(re.escape, scopes)),
            measure=re.escape(measure) or say("pattern:any_measure"),
            word=word,
            kind=re.escape(hint.text) + "?" * (len(hint.text) == 2),  # 湖泊 is often just 湖
        )
    )
    members = knowledge.members(linking.class_of(hint, knowledge))
    found = [each for each in knowledge.prose(members) if f"最{word}" in each[2] and claim.search(fold(each[2]))]
    return found[0] if len({name for name, _, _ in found}) == 1 else None
