"""What the judge of passages trains on: the course questions put to the starter graph."""

from pathlib import Path
from random import Random

from geoqa.core.text import fold
from geoqa.intent.labels import OUT_OF_SCOPE
from geoqa.kg.starter import starter_files
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.operators.passage import Passage
from geoqa.qa.passages import candidates, leaves_open
from geoqa.qa.reader import Reader
from geoqa.training.grading import scratch_store
from geoqa.training.phrasebook import course_questions, quiz_questions, split_of
from geoqa.training.questions import Generator
from geoqa.training.train_judge import Judged

UNANSWERABLE = 2_000


async def passage_examples(out: Path, seed: int) -> tuple[list[Judged], list[Judged]]:
    with scratch_store(starter_files()) as store:
        graph = await store.graph()
        reader, knowledge = Reader(out if any(out.glob("*.onnx")) else None), Knowledge(graph.catalog)
        asked = [(each.text, each.key if each.predicate != "!" else "") for each in course_questions()]
        asked += [(text, key) for text, key in quiz_questions() if key not in ("是", "否")]
        # A random predicate of a random entity is hardly ever in the graph's prose.
        generator, rng = Generator(knowledge, "train"), Random(seed)
        shares = {"End2Rel": 4, OUT_OF_SCOPE: 2, "reverse": 1, "superlative": 0.5, "definition": 0.5}
        asked += [(generator.draw(rng, shares, natural=0).text, "") for _ in range(UNANSWERABLE)]
        train: list[Judged] = []
        dev: list[Judged] = []
        for text, key in asked:
            tools = reader.tools(graph, knowledge)
            found = reader.understand(text, {}, tools)
            # The judge sees only what the operators refuse or doubt. Those have trained on many of these very questions
            # and refuse too few, so a share of the others stays.
            if not leaves_open(found, await found.reading.run(tools)) and not (key and rng.random() < 0.15):
                continue
            readings, features = candidates(found.parse, tools)
            right = [_fit(each, key.split("|") if key else [], text, knowledge) for each in readings]
            if readings:
                (train if split_of(text) == "train" else dev).append(Judged(features, right))
        await store.aclose()
    return train, dev


def _fit(reading: Passage, keys: list[str], question: str, knowledge: Knowledge) -> float:
    (name,) = reading.subjects
    is_the_answer = any(name in knowledge.called(key) or (key in name and 2 * len(key) >= len(name)) for key in keys)
    if reading.described:
        return is_the_answer
    if is_the_answer and name not in question:  # the name itself is the better answer
        return 0.2
    return any(fold(key) in fold(reading.text) for key in keys)
