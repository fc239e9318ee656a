import gzip
import json

import pytest
import torch

from skillqg import QuestionGenerator, Skill, SkillQGError
from skillqg.knowledge.conceptnet import EMBEDDER, ConceptNet
from skillqg.knowledge.pieces import Piece, knowledge_for, ranked
from skillqg.knowledge.stored import KNOWLEDGE_SCHEMA, text_id
from skillqg.knowledge.templates import TEMPLATES
from skillqg.models.embedder import Embedder
from skillqg.models.layouts import MAX_KNOWLEDGE_TOKENS, load_layout
from skillqg.models.parser import download_parser
from skillqg.stages.extraction import extract_answers
from skillqg.training import informing
from skillqg.training.data import TrainingData
from skillqg.training.plan import make_plan
from skillqg.training.recipe import Recipe
from tests.conftest import BASES, ROOT, STORY, read_rows
from tests.training.recipes import tiny_recipe

CPU = torch.device("cpu")


def piece(knowledge, score, focus="the reef"):
    return Piece("", focus, knowledge, f"The purpose of {focus} is to {knowledge}.", score)


def assertion(relation, start, end, weight=1.0, language="en"):
    nodes = f"/c/{language}/{start}/n\t/c/{language}/{end}"
    return f"/a/[]\t/r/{relation}\t{nodes}\t{json.dumps({'weight': weight})}\n"


def test_the_templates_are_the_eighteen_of_the_paper():
    assert [len(TEMPLATES[skill]) for skill in Skill] == [3, 5, 4, 4, 2]
    assert sum(each.is_cloze for own in TEMPLATES.values() for each in own) == 4
    definition, feeling = TEMPLATES[Skill.REMEMBER][0], TEMPLATES[Skill.ANALYZE][0]
    assert definition.focus_prompt == "What is the definition of"
    assert definition.knowledge_prompt("a reef") == (
        "What is the definition of a reef? The definition of a reef is"
    )
    assert feeling.knowledge_prompt("the keeper") == (
        "How would the keeper feel afterwards? The keeper felt"
    )


def test_ranking_drops_repeats_echoes_and_empty_samples():
    good, better = piece("shelter the harbour", 0.2), piece("wreck boats", 0.3)
    others = [piece("wreck the boat", 0.25), piece("be the reef", 0.9), piece("", 0.8)]
    assert ranked([good, *others, better]) == [better, good]
    assert knowledge_for("the harbour", [better, good], 1) == good.statement
    assert knowledge_for("Mara", [better, good], 2) == f"{better.statement} {good.statement}"


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("paper", " [CXT] It rained. So wet.</s> [ANS] rain</s> [SKL] create Ask a question:"),
        ("concat-only", " It rained. So wet. rain create"),
        ("symbol-only", " [CXT] It rained. So wet.</s> [ANS] rain</s> [SKL] create"),
        ("prompt-only", " Context: It rained. So wet. Answer: rain Skill: create Ask a question:"),
    ],
)
def test_the_layouts_of_the_paper_and_its_ablations(layout, expected):
    subject = load_layout(layout, BASES["bart"])
    passage = subject.tokenizer.encode("It rained.")
    short = subject.ask(passage, "rain", Skill.CREATE, "So wet.").context
    assert subject.tokenizer._backend.decode(short, False) == f"<s>{expected}</s>"
    long = subject.ask(passage, "rain", Skill.CREATE, "wet " * 999).context
    assert len(long) == len(short) - 3 + MAX_KNOWLEDGE_TOKENS
    assert long[-3:] == short[-3:]


def test_elicit_covers_every_skill_with_the_passage_ids_of_generate(skillqg, tmp_path, bundled):
    error, printed = skillqg(
        "elicit", ROOT / "examples" / "lighthouse.txt", "-o", "k.jsonl", "--preset", "quick"
    )
    assert error is None
    rows = read_rows(tmp_path / "k.jsonl")
    assert f"{len(rows)} piece(s) from 1 passage(s)" in printed.err
    assert list(rows[0]) == KNOWLEDGE_SCHEMA.names
    assert {row["skill"] for row in rows} == set(Skill)
    for row in rows:
        assert row["template"] in [each.asking for each in TEMPLATES[Skill(row["skill"])]]
        assert row["focus"] in row["statement"]
        assert row["statement"].endswith(f" {row['knowledge']}.")
    assert {row["focus"] for row in rows if row["template"].endswith("?")} == {"Mara Quill"}
    pair = bundled.generate({"lighthouse.txt": STORY.replace("\n", " ")}, "remember", 1)[0]
    assert {row["text_id"] for row in rows} == {text_id(pair.passage)}
    assert (
        "did you mean 'quick'" in skillqg("elicit", "a.txt", "-o", "b.csv", "--preset", "quik")[0]
    )
    wrong = skillqg("elicit", ROOT / "examples", "-o", "b.csv", "--model", BASES["bart"])[0]
    assert "must be a gpt2 model" in wrong


def test_the_paper_model_shows_the_knowledge_that_it_used():
    generator = QuestionGenerator("paper")
    pairs = generator.generate(STORY, skills=["remember", "analyze"], per_passage=2)
    assert pairs
    assert all("? " in pair.knowledge and pair.question.endswith("?") for pair in pairs)
    assert generator.ask(STORY, "Mara").startswith("Who")


def test_training_reuses_stored_knowledge_and_elicits_the_rest(tiny_bases, tmp_path, monkeypatch):
    values = tiny_recipe(base=str(tiny_bases["bart"]), layout="paper", tasks={"ask": 1})
    stored, elicited = tmp_path / "stored.csv", []
    recipe = Recipe(**values, knowledge={"pieces": 1}, stored_knowledge=[stored])
    data = TrainingData(make_plan(recipe))
    first = data.examples[0]
    stored.write_text(
        "text_id;skill;template;focus;knowledge;statement;score\n"
        f"{text_id(first.passage)};{first.skill};t;f;k;Quokkas are worse.;0.1\n"
        f"{text_id(first.passage)};{first.skill};t;f;k;Quokkas smile.;0.5\n"
    )

    def run_job(job, options, requests, address):
        elicited.extend((each.passage.text, skill) for each in requests for skill in each.skills)
        return []

    monkeypatch.setattr(informing, "run_job", run_job)
    for _ in ("the first attempt", "a resumed one"):
        inform = informing.gather_knowledge(
            data.examples, recipe, tmp_path / "k.parquet", None, str
        )
        assert inform(first).knowledge == "Quokkas smile."
    topics = {(each.passage, each.skill) for each in data.examples}
    assert sorted(elicited) == sorted(topics - {(first.passage, first.skill)})
    assert data.tables(inform)["train"] != data.tables()["train"]


def test_conceptnet_gives_the_closest_assertions_about_the_passage(tmp_path):
    lines = [
        assertion("UsedFor", "lighthouse", "guiding_ships_at_sea"),
        assertion("HasProperty", "boat", "a_synonym_in_poker_slang"),
        assertion("UsedFor", "piano", "music"),
        assertion("Synonym", "lighthouse", "beacon"),
        assertion("UsedFor", "lighthouse", "guider", language="fr"),
    ]
    path, embedder = tmp_path / "assertions.csv.gz", Embedder(EMBEDDER, CPU)
    path.write_bytes(gzip.compress("".join(lines).encode()))
    topics = [("The lighthouse led the boats home.", Skill.CREATE), ("Nothing.", Skill.CREATE)]
    found, nothing = ConceptNet(path, embedder).find(topics)
    assert [each.statement for each in found] == [
        "Lighthouse is used for guiding ships at sea.",
        "Boat is a synonym in poker slang.",
    ]
    assert nothing == []
    with pytest.raises(SkillQGError, match="holds no English ConceptNet assertions"):
        ConceptNet(ROOT / "README.md", embedder)


def test_answers_are_entities_feelings_and_events():
    text = (
        "The old miller, who was very poor, walked into the forest. He met Anna Holt and gave her "
        "a golden key. Anna was delighted, but she was not proud."
    )
    (answers,) = extract_answers([text], seed=0)
    assert {"the old miller", "the forest", "Anna Holt"} <= set(answers[Skill.REMEMBER])
    assert answers[Skill.EVALUATE] == ["delighted", *answers[Skill.REMEMBER]]
    events = {"The old miller walked into the forest", "He gave her a golden key"}
    for skill in (Skill.UNDERSTAND, Skill.ANALYZE, Skill.CREATE):
        assert events <= set(answers[skill])


def test_a_parser_download_with_the_wrong_checksum_leaves_nothing(tmp_path):
    with pytest.raises(OSError, match="checksum"):
        download_parser((ROOT / "README.md").as_uri(), "0" * 64, tmp_path / "cache" / "parser")
    assert not any(tmp_path.iterdir())
