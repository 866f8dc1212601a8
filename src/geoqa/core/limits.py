"""Every stated limit. Input past one is refused at once."""

QUESTION_CHARS = 200
ASK_BODY_BYTES = 64 * 1024
VALUES = 200  # in one reply; more sets `truncated`
QUERY_ROWS = 20_000
QUERY_SECONDS = 2.5
PATH_HOPS = 6
SHORT_VALUE_CHARS = 32  # attribute values up to this long join the lexicon
