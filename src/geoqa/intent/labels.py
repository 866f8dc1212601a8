"""What the classifier can say of a question, and the symbols that stand for masked spans."""

# Private-use characters: folding removes any that a user types.
THING, CLASS, PREDICATE, VALUE, QUANTITY, START, STOP, UNSAID = map(chr, range(0xE000, 0xE008))
MASKS = (THING, CLASS, PREDICATE, VALUE, QUANTITY)

INTENTS = ("definition", "label", "type", "relation", "entity", "reasoning", "End2End", "End2Rel", "triple")
OUT_OF_SCOPE = "out_of_scope"
MISREAD = "misread"  # the masks are in the wrong places, as when they cover only part of a name
# Operator -> the intent that it refines.
OPERATORS = dict.fromkeys(
    (
        *("members", "reverse", "than", "count", "chain", "compare", "exceeds"),
        *("contrast", "superlative", "verify", "choice", "same", "unsupported"),
    ),
    "End2Rel",
) | {"describe": "definition"}
LABELS = (*INTENTS, *OPERATORS, OUT_OF_SCOPE, MISREAD)

# What a character or mask does in the question.
ROLES = ("none", "subject", "class", "value", "degree", "description")


def intent_of(label: str) -> str | None:
    return label if label in INTENTS else OPERATORS.get(label)
