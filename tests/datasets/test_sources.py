import json
from collections import Counter

import datasets
import pytest

from skillqg.datasets.example import Example
from skillqg.datasets.sources import Source
from skillqg.errors import SkillQGError
from skillqg.skills import Skill
from tests.conftest import write_rows

PASSAGE = "The dam burst because nobody had cleared it."
SQUAD_ROWS = [
    {"question": "What burst?", "answers": [{"text": "The dam", "answer_start": 0}]},
    {
        "question": "Why did it burst?",
        "answers": [{"text": "nobody had cleared it", "answer_start": 22}],
    },
    {"question": "Who built it?", "answers": [], "is_impossible": True},
]
EXAMPLES = [
    Example(PASSAGE, "What burst?", "The dam", Skill.REMEMBER),
    Example(PASSAGE, "Why did it burst?", "nobody had cleared it", Skill.ANALYZE),
    Example(PASSAGE, "Who built it?", "", Skill.REMEMBER),
]


def test_squad_with_unanswerable_questions_and_an_exclusion(tmp_path):
    paragraphs = [{"context": text, "qas": SQUAD_ROWS} for text in (PASSAGE, "Held  out.")]
    (tmp_path / "squad.json").write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}))
    (tmp_path / "rated.csv").write_text("paragraph\nheld out\n")
    exclude = {"path": "rated.csv", "column": "paragraph"}
    assert Source(format="squad", path="squad.json", exclude=exclude).read(tmp_path) == EXAMPLES


def test_fairytaleqa_joins_the_cited_sections(tmp_path):
    files = {
        "section-stories/val/Fox-story.csv": 'section,text\n1,"One\r\nline."\n2,Two.\n3,Three.\n3,More.\n',
        "questions/val/Fox-questions.csv": "cor_section,question,attribute1,answer1,answer4\n"
        '"1, 3",How did he feel?,feeling,none,sad\n',
    }
    for name, content in files.items():
        path = tmp_path / "data-by-train-split" / name
        path.parent.mkdir(parents=True)
        path.write_bytes(content.encode())
    assert Source(format="fairytaleqa", path=".", split="val").read(tmp_path) == [
        Example("One line. Three. More.", "How did he feel?", "none", Skill.EVALUATE, ("sad",))
    ]
    with pytest.raises(SkillQGError, match="the splits are train, val and test"):
        Source(format="fairytaleqa", path=".", split="dev").read(tmp_path)


@pytest.mark.parametrize("saved", [True, False], ids=["save_to_disk", "data files"])
def test_hugging_face_folders(tmp_path, monkeypatch, saved):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    rows = datasets.Dataset.from_list(
        [
            {
                "context": e.passage,
                "query": e.question,
                "answers": {"text": [e.answer] if e.answer else []},
            }
            for e in EXAMPLES
        ]
    )
    if saved:
        datasets.DatasetDict(train=rows).save_to_disk(tmp_path / "set")
    else:
        rows.to_parquet(tmp_path / "set" / "train.parquet")
    assert (
        Source(format="huggingface", path="set", columns={"question": "query"}).read(tmp_path)
        == EXAMPLES
    )


def test_own_rows_keep_their_skills_and_name_a_wrong_one(tmp_path):
    row = {"Passage": PASSAGE, "question": "What next?", "answer": 42, "skill": "Create"}
    source = Source(format="rows", path="rows.jsonl")
    write_rows(tmp_path / "rows.jsonl", [row])
    assert source.read(tmp_path) == [Example(PASSAGE, "What next?", "42", Skill.CREATE)]
    write_rows(tmp_path / "rows.jsonl", [row, row | {"skill": "guess"}])
    with pytest.raises(SkillQGError, match="line 2: unknown skill 'guess'"):
        source.read(tmp_path)


def test_the_real_fairytaleqa_has_the_counts_of_the_paper(public_data):
    examples = [
        example
        for split in ("train", "val", "test")
        for example in Source(format="fairytaleqa", path="fairytaleqa", split=split).read(
            public_data
        )
    ]
    assert all(example.passage and example.answer for example in examples)
    assert len(examples) == 8548 + 1025 + 1007
    # The published files differ from the paper's Table 2 by two labels.
    in_paper = dict(zip(Skill, (1802, 3342, 3926, 486, 1024), strict=True))
    assert Counter(example.skill for example in examples) == pytest.approx(in_paper, abs=1)
