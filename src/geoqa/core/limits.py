"""Every stated limit. Input past one is refused at once."""

QUESTION_CHARS = 200
MENTIONS = 16  # names, predicates and values in one question that an operator reads
ASK_BODY_BYTES = 64 * 1024
BATCH_QUESTIONS = 1_000
BATCH_BODY_BYTES = 2 * 1024 * 1024
BATCH_REPLY_BYTES = 64 * 1024 * 1024
OTHER_BODY_BYTES = 1024 * 1024  # any other request that is not an upload
VALUES = 200  # in one reply; more sets `truncated`
QUERY_ROWS = 20_000
QUERY_SECONDS = 2.5
PASSAGES = 100_000  # of one source are searched as text; below 2**20
PATH_HOPS = 6
SHORT_VALUE_CHARS = 32  # attribute values up to this long join the lexicon

UPLOAD_BYTES = 256 * 1024 * 1024  # the files of one load, together
UNPACKED_BYTES = 256 * 1024 * 1024  # what a zipped file, such as a workbook, holds
STORED_BYTES = 512 * 1024 * 1024  # one version, as the JSON that the store keeps
DOCUMENT_BYTES = 128 * 1024 * 1024  # a JSON document is parsed whole; JSON Lines is not
DOCUMENT_VALUES = 6_000_000
LINE_CHARS = 4_000_000
SOURCE_FACTS = 2_000_000  # and rows
DICTIONARY_TERMS = 2_000_000
COLUMNS = 1_000
CELL_CHARS = 20_000
NAME_CHARS = 1_000  # an entity, predicate or type; Neo4j cannot index a key above 8 kB
TERM_CHARS = 100
COLLECTIONS = 200  # sources, and likewise dictionaries
COLLECTION_NAME_CHARS = 100
