"""Where a question's first hop ends, and whether the rest asks for a second."""

from math import exp

from geoqa.intent.content import content
from geoqa.intent.labels import THING
from geoqa.intent.vectors import shipped_vectors
from geoqa.kg.model import DEFINITION, IS_A
from geoqa.ner.lexicon import PREDICATE
from geoqa.qa.mentions import Mention
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Tools
from geoqa.qa.words import WORDS, asks

LEAD = 3.0  # log-odds by which a second predicate must fit the rest better than the first does


def first_hop_end(parse: Parse, subject: Mention) -> int | None:
    """After the first predicate or class word, or before the next 的; but 发源的那座山 is one phrase."""
    text, later = parse.text, [each for each in parse.mentions if each.start >= subject.end]
    ends = [each.end for each in later if each.type == PREDICATE or parse.role(each) == "class"]
    ends += [index for index in range(subject.end + 1, len(text)) if text[index] == "的"]
    inside = {index for each in later for index in range(each.start + 1, each.end)}
    heads = {each.start: each.end for each in later if parse.role(each) == "class"}
    end = min((each for each in ends if each not in inside and each not in heads), default=None)
    if end is None or not text.startswith("的", end):
        return end
    noun = end + 1 + max(len(each) for each in ("", *WORDS["that"]) if text.startswith(each, end + 1))
    if noun in heads:
        return heads[noun]
    if noun == end + 1:
        return next((noun + len(each) for each in WORDS["heads"] if text.startswith(each, noun)), end)
    known = (each.end for each in later if each.start == noun)
    return next(known, noun + 1 + (text[noun : noun + 2] in shipped_vectors().words))


def asks_more(rest: str) -> bool:
    """在哪里 after 产地 asks nothing more. 有多长 after 边界断裂 may."""
    return asks(rest, "number", "when") or (bool(content(rest)) and asks(rest, "what", "who", "where", "why"))


def second_hop(rest: str, predicate: str, tools: Tools) -> float:
    """How likely it is that the rest of a question asks about the predicate's objects."""
    onward = [each for each in tools.knowledge.onward(predicate) if each not in (IS_A, DEFINITION)]
    ranked = tools.chooser.rank(THING + rest, [predicate, *onward]) if onward else []
    if not ranked or (ranked[0].predicate in WORDS["transitive"] and not asks(rest, "number", "when")):
        return 0.0
    own = next(each for each in ranked if each.predicate == predicate)
    return min(1.5 * ranked[0].share, 1) / (1 + exp(2 * min(own.odds + LEAD - ranked[0].odds, 20)))
