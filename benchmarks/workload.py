"""Distinct questions for every intent and operator, on the starter graph and on a generated one with hubs."""

import csv
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random

from benchmarks import load
from geoqa.core import limits
from geoqa.kg.starter import starter_facts

Triple = tuple[str, str, str]
Asked = list[tuple[str, str]]  # a kind, and a question

COURSE = Path(__file__).parent / "questions/course/development.jsonl"
HUBS = 10
EXTREMES = ("hub: triple", "hub: reverse", "hub: End2End", "longest: names", "longest: conditions")

_ABOUT_ONE = {
    "definition": "{}的简介是什么",
    "label": "{}有哪些属性",
    "type": "{}属于哪一类",
    "relation": "{}可能有什么关系",
    "entity": "{}的相关实体",
    "reasoning": "{}的知识推理是什么",
    "triple": "{}的三元组",
    "chain": "{}所属大类的定义",
    "shortest: a name": "{}",
    "no_data": "{}的注册资本是多少",
}
_SMALL_TALK = ("帮我订{}张去上海的机票", "给我讲{}个笑话", "明天{}点会下雨吗")


def generated_graph(path: Path, count: int) -> list[Triple]:
    """That of `benchmarks.load`, with every entity 位于 one of a few hubs. It is written to `path` as CSV."""
    facts = list(load.facts(count * 5 // 6))
    entities = [subject for subject, predicate, _ in facts if predicate == "属于"]
    facts += [(name, "位于", entities[-1 - n % HUBS]) for n, name in enumerate(entities)]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("subject", "predicate", "object"), *facts])
    return facts


def starter_questions(each: int) -> Asked:
    facts = [(fact.subject, fact.predicate, fact.object) for fact in starter_facts()]
    course = [json.loads(line)["question"] for line in COURSE.read_text("utf-8").splitlines()]
    return questions(facts, "密度", each, [("course questions", question) for question in course[: 4 * each]])


def questions(facts: list[Triple], measure: str, each: int, more: Iterable[tuple[str, str]] = ()) -> Asked:
    """Up to `each` of a kind, shuffled, and none twice. `measure` is a predicate whose values are quantities."""
    rng = Random(0)
    under: dict[str, dict[str, str]] = defaultdict(dict)
    for subject, predicate, value in facts:
        under[predicate].setdefault(subject, value)
    classes, defined, measured = under["属于"], list(under["定义"]), list(under[measure])
    names = list(classes)
    short = [fact for fact in facts if len(fact[2]) <= 12 and fact[1] not in ("定义", "别名", "属于", "位于")]
    hubs = [name for name, _ in Counter(value for _, _, value in facts if value in classes).most_common(HUBS)]
    hub_links = {value: predicate for _, predicate, value in facts if value in hubs}
    pick = rng.choice

    def upper_class() -> str:
        nearest = classes.get(pick(measured), pick(names))
        return classes.get(nearest, nearest) if rng.random() < 0.5 else nearest

    makers: dict[str, Callable[[], str]] = {
        "End2Rel": lambda: "{}的{}是什么".format(*pick(short)),
        **{kind: lambda form=form: form.format(pick(names)) for kind, form in _ABOUT_ONE.items()},
        "End2End": lambda: f"{pick(names)}与{pick(names)}存在什么关系",
        "reverse": lambda: "{1}是{2}的是什么".format(*pick(short)),
        "describe": lambda: f"{under['定义'][pick(defined)][:30].rstrip('。')}叫什么",
        "compare": lambda: f"{pick(measured)}和{pick(measured)}哪个{measure}大",
        "contrast": lambda: f"{pick(defined)}和{pick(defined)}有什么区别",
        "superlative": lambda: f"{measure}最{pick('大小高低')}的{upper_class()}是什么",
        "filter": lambda: f"{measure}大于{under[measure][pick(measured)].split('-')[-1]}的{upper_class()}有哪些",
        "count": lambda: f"{classes[pick(names)]}有几种",
        "verify": lambda: f"{(name := pick(names))}是{classes.get(classes[name], classes[name])}吗",
        "unknown_entity": lambda: f"{''.join(rng.sample(load.CHARACTERS, 2))}石的{measure}是多少",
        "out_of_scope": lambda: pick(_SMALL_TALK).format(rng.randrange(1000)),
        "hub: triple": lambda: f"{pick(hubs)}的三元组",
        "hub: reverse": lambda: f"哪些东西{hub_links[(hub := pick(hubs))]}{hub}",
        "hub: End2End": lambda: f"{pick(hubs)}与{pick(names)}存在什么关系",
        "longest: names": lambda: "".join(rng.sample(names, 100)),
        "longest: conditions": lambda: "".join(f"{measure}是{rng.randrange(10)}" for _ in range(50)),
    }
    asked = {question: kind for kind, question in more}
    for kind, make in makers.items():
        count = min(each, HUBS) if kind in EXTREMES else 4 * each if kind == "End2Rel" else each
        asked |= dict.fromkeys((make()[: limits.QUESTION_CHARS] for _ in range(count)), kind)
    return rng.sample([(kind, question) for question, kind in asked.items()], len(asked))


def usual(asked: Asked) -> list[str]:
    return [question for kind, question in asked if kind not in EXTREMES]
