"""Questions to export, the awkward ones among them."""

from skillqg.export.catalogue import export_bytes
from skillqg.export.output import OutputFile
from skillqg.records import QUESTION_SCHEMA, Question, stable_id
from skillqg.skills import Skill

AWKWARD = "a=b {1:2} ~ #3 <x> &"
FORMULA = "=SUM(A1:A2) is what, in <b>short</b>?"
STORY = (
    "Mara kept the lighthouse at Port Ellen. One night the lamp failed because salt had eaten "
    "the wire.\n\nShe climbed the tower with a lantern. Mara’s brother watched from the café, "
    "and Mara waved."
)
CODE = f"- The rule was {AWKWARD} until May. Nobody liked C:\\new or [sound:x.mp3]."


def record(passage, question, answer, skill="remember", evidence=None, doc_id="story.txt", **more):
    start = passage.index(evidence := evidence or passage)
    passage_id = stable_id(doc_id, passage)
    fields = (passage, question, answer, Skill(skill), start, start + len(evidence), 0.75)
    return Question(stable_id(passage_id, question), doc_id, passage_id, *fields, **more)


KEPT, FAILED = (
    "Mara kept the lighthouse at Port Ellen.",
    "One night the lamp failed because salt had eaten the wire.",
)
CHOICE = record(
    STORY,
    "Where was the lighthouse?",
    "Port Ellen",
    evidence=KEPT,
    location="page 3",
    choices=("Oban", "Port Ellen", "Tobermory", "Mallaig"),
)
SHORT = record(STORY, "What did Mara keep?", "the lighthouse", evidence=KEPT, location="page 3")
WHY = record(
    STORY, "Why did the lamp fail?", "salt had eaten the wire", "analyze", FAILED, location="page 3"
)
PREDICTION = record(
    STORY,
    "What will Mara do after she reaches the unlit lantern room?",
    "She will mend it.",
    "create",
    "She climbed the tower with a lantern.",
    location="page 3",
)
RULE = f"- The rule was {AWKWARD} until May."
AWKWARD_OPEN = record(
    CODE, FORMULA, AWKWARD, evidence=RULE, doc_id="007", metadata={"n": 1, "tags": ["é"]}
)
AWKWARD_CHOICE = record(
    CODE,
    "@Which rule held?",
    AWKWARD,
    evidence=RULE,
    doc_id="007",
    choices=("%50% -> half", "[html]<i>", AWKWARD, "C:\\new"),
)
QUESTIONS = [CHOICE, SHORT, WHY, PREDICTION, AWKWARD_OPEN, AWKWARD_CHOICE]


def corpus(documents, per_document=2):
    return [
        record(
            f"Ship {d} carried {n} crates.",
            f"What did ship {d} carry?",
            f"{n} crates",
            doc_id=f"log-{d}",
        )
        for d in range(documents)
        for n in range(per_document)
    ]


def saved(path, questions=QUESTIONS):
    """As `generate` would write them."""
    OutputFile(path, overwrite=True).write([[each.to_row() for each in questions]], QUESTION_SCHEMA)
    return path


def exported(folder, name, questions=QUESTIONS, title="Lighthouses"):
    download = export_bytes(questions, name, title)
    (path := folder / download.filename).write_bytes(download.content)
    return path
