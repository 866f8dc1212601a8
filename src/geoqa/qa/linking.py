"""Turning a parse's mentions into the graph's entities, for the operators."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from geoqa.core.text import fold
from geoqa.kg.model import IS_A
from geoqa.ner.lexicon import PREDICATE
from geoqa.qa.knowledge import RESERVED, Knowledge, bare
from geoqa.qa.mentions import Mention
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Refusal, UnreadableError
from geoqa.qa.wording import listed, say
from geoqa.qa.words import WORDS


def entity(mention: Mention, knowledge: Knowledge) -> str:
    """The one entity that a mention names. Raises the refusal if it names none, or several."""
    if not mention.names:
        raise UnreadableError(
            Refusal(status="unknown_entity", text=say("unknown", name=mention.typed), mention=mention.typed)
        )
    if len(mention.names) > 1:
        described = [
            say("choice", name=name, kind=kinds[0]) if (kinds := knowledge.parents(name)) else name
            for name in mention.names
        ]
        text = say("ambiguous", name=mention.typed, choices=listed(described))
        raise UnreadableError(Refusal(status="ambiguous", text=text, mention=mention.typed, choices=mention.names))
    return mention.names[0]


def subjects(parse: Parse) -> list[Mention]:
    """The mentions that the question is about; failing any, the best other thing that it names."""
    named = parse.playing("subject")
    others = [each for role in ("value", "class", "none") for each in parse.playing(role) if each.is_thing]
    return named or sorted(others, key=lambda mention: not mention.names)[:1]


def joined(parse: Parse, mentions: Sequence[Mention]) -> bool:
    """Whether they are the items of one list."""
    return len(mentions) > 1 and all(parse.between(*pair) in WORDS["and"] for pair in pairwise(mentions))


def class_hint(parse: Parse, besides: Collection[Mention] = ()) -> Mention | None:
    """The last class word, which in Chinese is the head of its phrase."""
    return next((each for each in reversed(parse.playing("class")) if each not in besides), None)


def class_of(hint: Mention | None, knowledge: Knowledge) -> str:
    """The class that a hint names, or "" if the graph has no such class."""
    return next((name for name in hint.names if knowledge.is_class(name)), "") if hint else ""


def resembles(name: str, word: str, knowledge: Knowledge) -> bool:
    """For a class word that the graph lacks: 塔里木盆地 is a 盆地, and so is what belongs to 沉积盆地."""
    kinds = (each for each in map(bare, (name, *knowledge.ancestors(name))) if f"非{word}" not in each)
    if any(word in each[-len(word) - min(len(word), 2) :] for each in kinds):
        return True
    if knowledge.parents(name):
        return False
    # With no class, it is what it is described like.
    own = set(knowledge.outgoing(name)) - RESERVED
    return len(own) > 1 and 3 * len(own & knowledge.predicates_of_kind(word)) > 2 * len(own)


def coverage(
    parse: Parse,
    used: Collection[Mention],
    names: Sequence[str],
    predicates: Sequence[str],
    knowledge: Knowledge,
    aside: float = 0.7,
) -> float:
    """How much of a reading's weight is left, given the mentions that it ignores. They may change the question.

    `aside` is what a name leaves that plays no role in the question.
    """
    left = 1.0
    for mention in parse.mentions:
        if (
            mention in used
            or mention.text in WORDS["everywhere"]
            or any(mention.text in fold(each) for each in predicates)
        ):
            continue
        role = parse.role(mention)
        if mention.type == PREDICATE:
            left *= 0.25
        elif any(other == name or knowledge.is_a(name, other) for name in names for other in mention.names):
            continue
        elif role == "class":
            # Straight after a name and not its class, it is more likely the rest of the name: 黄山松 is not 黄山.
            touches = any(each.end == mention.start and each.is_thing for each in used)
            left *= 0.2 if touches and not any(resembles(name, mention.text, knowledge) for name in names) else 1
        elif any(_may_contain(place, name, knowledge) for name in names for place in mention.names):
            left *= 0.7
        else:
            left *= aside if role == "none" else 0.25
    return left


def _may_contain(place: str, name: str, knowledge: Knowledge) -> bool:
    if knowledge.places(name):
        return knowledge.lies_in(name, fold(place)) or place in knowledge.definition(name)
    return bool((WORDS["transitive"] - {IS_A}) & set(knowledge.incoming(place)) & set(knowledge.outgoing(name)))
