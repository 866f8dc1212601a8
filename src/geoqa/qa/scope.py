"""The reason for a refusal. Scope follows the loaded graph, so the classifier alone cannot tell it."""

from geoqa.intent.labels import OUT_OF_SCOPE
from geoqa.qa import linking
from geoqa.qa.operators.attribute import absent
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Refusal, Tools, UnreadableError
from geoqa.qa.wording import say


def out_of_scope() -> Refusal:
    return Refusal(intent=None, status="out_of_scope", text=say(OUT_OF_SCOPE))


def refusal_for(likeliest: Refusal | None, parse: Parse, tools: Tools) -> Refusal:
    """`likeliest` is the beam's, if any operator could say why it failed."""
    knowledge, subjects = tools.knowledge, linking.subjects(parse)
    if likeliest is None and subjects:
        try:
            likeliest = absent(linking.entity(subjects[0], knowledge), say("absent:asked"))
        except UnreadableError as error:
            likeliest = error.refusal
    said = parse.playing("predicate")
    if likeliest is None:
        asks_back = any(mention.predicates for mention in said)
        return Refusal(status="ambiguous", text=say("no_subject")) if asks_back else out_of_scope()
    if likeliest.status == "unknown_entity":
        # 黄铜矿 is missing from a graph of minerals; a singer's birthday is simply not its business.
        unknown = next(mention for mention in parse.mentions if mention.typed == likeliest.mention)
        if unknown.is_term or knowledge.sounds_like_a_name(unknown.text) or any(each.known for each in parse.mentions):
            return likeliest
        if parse.labels["End2Rel"] > 0.5:
            ranked = tools.chooser.rank(parse.sides([unknown]), knowledge.predicates, said)
            return likeliest if ranked and ranked[0].share > 0.5 else out_of_scope()
        return (
            likeliest
            if parse.labels["definition"] + parse.labels["same"] < 0.5 or unknown.text != parse.text
            else out_of_scope()
        )
    if likeliest.status == "no_data" and not any(mention.known for mention in parse.mentions):
        return out_of_scope()
    return likeliest
