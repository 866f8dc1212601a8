"""What the judge of passages trains on: the course questions put to the starter graph."""

from pathlib import Path
from random import Random

from geoqa.core.text import fold
from geoqa.intent.labels import OUT_OF_SCOPE
from geoqa.kg.starter import starter_files
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.passages import candidates
from geoqa.qa.reader import Reader
from geoqa.training.grading import scratch_store
from geoqa.training.phrasebook import course_questions, split_of
from geoqa.training.questions import Generator
from geoqa.training.train_judge import Judged

UNANSWERABLE = 2_500


async def passage_examples(out: Path, seed: int) -> tuple[list[Judged], list[Judged]]:
    with scratch_store(starter_files()) as store:
        graph = await store.graph()
        reader, knowledge = Reader(out if any(out.glob("*.onnx")) else None), Knowledge(graph.catalog)
        asked = [(each.text, each.key if each.predicate != "!" else "") for each in course_questions()]
        # A random predicate of a random entity is hardly ever in the graph's prose.
        generator, rng = Generator(knowledge, "train"), Random(seed)
        shares = {"End2Rel": 4, OUT_OF_SCOPE: 2, "reverse": 1, "superlative": 0.5, "definition": 0.5}
        asked += [(generator.draw(rng, shares, natural=0).text, "") for _ in range(UNANSWERABLE)]
        train: list[Judged] = []
        dev: list[Judged] = []
        for text, key in asked:
            tools = reader.tools(graph, knowledge)
            found = reader.understand(text, {}, tools)
            # The judge sees only what the operators refuse. Those have trained on these very questions and refuse too
            # few, so a share of the answered ones stays.
            if (await found.reading.run(tools)).status == "answered" and not (key and rng.random() < 0.25):
                continue
            readings, features = candidates(found.parse, tools)
            answers = [each.subjects[0] if each.described else each.text for each in readings]
            right = [
                bool(key) and (answer in (key, *knowledge.called(key)) if each.described else fold(key) in fold(answer))
                for each, answer in zip(readings, answers, strict=True)
            ]
            if readings:
                (train if split_of(text) == "train" else dev).append(Judged(features, right))
        await store.aclose()
    return train, dev
