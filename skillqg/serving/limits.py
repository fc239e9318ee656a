"""The most that one request may hold."""

BODY_BYTES = 2 << 20
# For an uploaded document, and for the records of an export.
LARGE_BODY_BYTES = 20 << 20
BODY_SECONDS = 120

# About 130 passages.
TEXT_CHARACTERS = 200_000
# A novel.
DOCUMENT_CHARACTERS = 1_000_000
DOCUMENT_SECTIONS = 5_000
PARSING_SECONDS = 60
# For `ask` and `answer`, which read only the part of a passage that fits the model.
PASSAGE_CHARACTERS = 20_000
# A question, an answer, a name or a title.
LINE_CHARACTERS = 1_000
AVOIDED_ANSWERS = 200
EXPORTED_QUESTIONS = 5_000
