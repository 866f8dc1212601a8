"""Follow-ups. Each is rewritten as a whole question, with what the last reply's `context` remembers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from geoqa.core import limits
from geoqa.core.text import Folded, fold
from geoqa.intent.content import content
from geoqa.intent.labels import OUT_OF_SCOPE
from geoqa.intent.vectors import shipped_vectors
from geoqa.ner.lexicon import PREDICATE
from geoqa.qa import linking
from geoqa.qa.beam import Found
from geoqa.qa.knowledge import Knowledge, bare
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Outcome, Refusal
from geoqa.qa.words import WORDS, asks

REMEMBERED = 8
_PRONOUNS = ("one", "person", "several", "former", "latter", "demonstrative")
_THAT = re.compile("|".join(sorted(WORDS["that"], key=len, reverse=True)))
_ORDINALS = {"former": 0, "second": 1, "third": 2, "latter": -1}


@dataclass(frozen=True)
class Context:
    before: str = ""  # the last question, around its subject
    after: str = ""
    subjects: Sequence[str] = ()
    earlier: Sequence[str] = ()  # the subjects of the turns before
    answers: Sequence[str] = ()  # the entities among the last values
    choices: Sequence[str] = ()


@dataclass(frozen=True)
class Rewrite:
    text: str
    pinned: Mapping[str, str] = field(default_factory=dict)
    tentative: bool = False  # a guess, kept only if it is answered
    least: float = 0.0  # and only by a reading of this weight


def _about(before: str, names: Sequence[str], after: str, *, tentative: bool = False) -> Rewrite:
    return Rewrite(before + "和".join(names) + after, {fold(name): name for name in names}, tentative)


def rewrites(alone: Found, context: Context, knowledge: Knowledge) -> Iterator[Rewrite]:
    """What the question may stand for, likeliest first, given how it reads `alone`. Nothing if the subject changed."""
    parse = alone.parse
    text = parse.text
    refused = isinstance(alone.reading, Refusal)
    if (refused or alone.reading.intent == "definition" or len(text) < 8) and (
        choice := _picked(text, context.choices, knowledge)
    ):
        yield _about(context.before, [choice], context.after)
        return
    if pointed := _pointed_at(parse, context, knowledge):
        yield pointed
    if pronoun := find_pronoun(parse.question, knowledge):
        kind, start, end = pronoun
        if refused or not any(each.names and each.end <= start for each in parse.playing("subject")):
            first, last = parse.question.offsets(start, end)
            before, after = parse.question.original[:first], parse.question.original[last:]
            after = "这种" + after if kind == "demonstrative" else after
            referents = _referents(kind, context)
            yield from (_about(before, names, after, tentative=True) for names in referents[1:] and referents)
            yield from (_about(before, names, after, tentative=not refused) for names in referents[:1])
        return
    things = [each for each in parse.mentions if each.is_thing]
    brief = len(parse.mentions) == 1 and (parse.labels["same"] > 0.4 or text.rstrip("?呢") == parse.mentions[0].text)
    doubled = len(parse.mentions) == len(things) == 1 and _may_be_predicate(things[0].text, context, knowledge)
    if doubled and not brief and asks(text, "number", "whether") and not content(parse.sides(things)):  # 硬度是多少
        yield _about("", context.subjects, "的" * (things[0].start == 0) + parse.question.original, tentative=True)
    if (
        linking.joined(parse, things)
        and text.endswith(("呢", "呢?"))
        and not content(parse.sides(things))
        and context.after
    ):
        first, last = parse.question.offsets(things[0].start, things[-1].end)
        yield Rewrite(context.before + parse.question.original[first:last] + context.after)
    elif brief and things and things[0].names and not _may_be_predicate(things[0].text, context, knowledge):
        if parse.labels["same"] > 0.4 and context.after + context.before:
            yield Rewrite(context.before + things[0].typed + context.after)
    elif context.subjects and (brief or (refused and not _has_own_subject(parse))):
        rest = f"的{parse.mentions[0].typed}" if brief else parse.question.original.lstrip("那么")
        rest = "的" + rest if not brief and parse.playing("subject") else rest
        sure = (
            any(each.type == PREDICATE for each in parse.mentions) and not things and parse.labels[OUT_OF_SCOPE] < 0.5
        )
        # A word that is tagged as a thing, and is neither a predicate nor in common use, is a new name.
        new_name = brief and things and not _may_be_predicate(things[0].text, context, knowledge)
        new_name = new_name and things[0].text not in shipped_vectors().words
        if not new_name:
            off_topic = parse.labels[OUT_OF_SCOPE] > 0.9 and len(text) > 5
            yield replace(_about("", context.subjects, rest, tentative=not sure), least=0.7 * off_topic)
        if len(context.subjects) == 1 and context.earlier and parse.degree():
            yield _about("", _referents("several", context)[0], rest, tentative=True)
        if brief and things and parse.labels["same"] > 0.4:
            yield Rewrite(context.before + things[0].typed + context.after)


def _pointed_at(parse: Parse, context: Context, knowledge: Knowledge) -> Rewrite | None:
    """这个组 is the one thing of the last turn that is a 组."""
    for match in _THAT.finditer(parse.text):
        if any(each.names and each.start <= match.start() < each.end for each in parse.mentions):
            continue
        for end in range(min(match.end() + 4, len(parse.text)), match.end(), -1):
            noun = parse.text[match.end() : end]
            for names in context.subjects, context.answers:
                if len(fitting := [each for each in names if _is_called(each, noun, knowledge)]) == 1:
                    first, last = parse.question.offsets(match.start(), end)
                    original = parse.question.original
                    return _about(original[:first], fitting, original[last:], tentative=True)
    return None


def _is_called(name: str, noun: str, knowledge: Knowledge) -> bool:
    return any(bare(each).endswith(noun) for each in (name, knowledge.type_of(name), *knowledge.ancestors(name)))


def _has_own_subject(parse: Parse) -> bool:
    """An unknown word alone may be a predicate of the last subject. With something asked of it, it is a new subject."""
    named = parse.playing("subject")
    return any(each.names for each in named) or bool(named and content(parse.sides(named)))


def _may_be_predicate(word: str, context: Context, knowledge: Knowledge) -> bool:
    """解理 is an entity, but after a question on 石英 it asks for 石英's."""
    return len(word) > 1 and any(word in fold(each) for name in context.subjects for each in knowledge.outgoing(name))


def find_pronoun(question: Folded, knowledge: Knowledge) -> tuple[str, int, int] | None:
    """The first pronoun that is not part of a longer word, as 其 is of 土耳其."""
    text = question.text
    found = [(start, -len(word), kind) for kind in _PRONOUNS for word in WORDS[kind] if (start := text.find(word)) >= 0]
    words = knowledge.scan(text) if found else {}
    for start, negative, kind in sorted(found):
        end = start - negative
        covering = (
            meanings
            for (first, last), meanings in words.items()
            if first <= start and end <= last and last - first > end - start
        )
        if not any(meanings or (end - start == 1 and text[start] != "它") for meanings in covering):
            return kind, start, end
    return None


def _referents(kind: str, context: Context) -> list[Sequence[str]]:
    subjects, answers = context.subjects, context.answers
    recent = subjects if len(subjects) > 1 else [*context.earlier[-1:], *subjects]
    if kind == "several":
        options = [subjects if len(subjects) > 1 else answers if len(answers) > 1 else recent, recent]
    elif kind in _ORDINALS:
        options = [[recent[_ORDINALS[kind]]] if len(recent) > 1 else []]
    else:
        options = [
            each for each in ((answers, subjects) if kind == "person" else (subjects, answers)) if len(each) == 1
        ]
    return [list(each) for each in dict.fromkeys(map(tuple, options)) if each]


def _picked(text: str, choices: Sequence[str], knowledge: Knowledge) -> str | None:
    """By its place in the list, its name, or words that only one choice's name, class or 定义 has."""
    if not choices:
        return None
    for kind, place in _ORDINALS.items():
        if any(word in text for word in WORDS[kind]) and place < len(choices):
            return choices[place]
    if text.isdecimal() and 0 < int(text) <= len(choices):
        return choices[int(text) - 1]
    pairs = {text[index : index + 2] for index in range(len(text) - 1)} - WORDS["one"]
    for describe in (
        lambda name: name,
        lambda name: "".join(knowledge.ancestors(name)),
        knowledge.definition,
    ):
        counts = [sum(pair in fold(describe(name)) for pair in pairs) for name in choices]
        if counts.count(max(counts)) == 1:
            return choices[counts.index(max(counts))]
    return None


def remember(found: Found, outcome: Outcome, last: Context | None, knowledge: Knowledge) -> Context | None:
    reading, parse = found.reading, found.parse
    if outcome.status == OUT_OF_SCOPE:
        return None
    choices = reading.choices if isinstance(reading, Refusal) else ()
    named = [each for each in parse.mentions if each.is_thing and choices and each.names == choices]
    slots = named or parse.playing("subject")[-1:] or parse.playing("value") or linking.subjects(parse)
    before = after = ""
    if slots:
        start, end = parse.question.offsets(slots[0].start, slots[0].end)
        before, after = parse.question.original[:start], parse.question.original[end:]
    answers = [value for value in outcome.values if knowledge.has(value)]
    subjects = [name for name in reading.subjects if knowledge.has(name)]
    earlier = [name for name in dict.fromkeys([*last.earlier, *last.subjects]) if name not in subjects] if last else []
    return Context(
        before[-limits.QUESTION_CHARS :],
        after[: limits.QUESTION_CHARS],
        subjects[:REMEMBERED],
        earlier[-2:],
        answers if len(answers) <= REMEMBERED else [],
        choices[:REMEMBERED],
    )
