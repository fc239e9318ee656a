"""The bundled models, through the Python interface."""

import pytest

from skillqg import QuestionGenerator, SkillQGError
from skillqg.models.generator import ProposeRequest
from skillqg.skills import Skill
from skillqg.text.locate import as_written
from skillqg.text.words import content_stems
from tests.conftest import STORY

FILLER = "The rain fell on the hills and the sheep stood still. "


@pytest.fixture(scope="module")
def pairs(bundled):
    return bundled.generate({"story": STORY})


def test_a_story_gives_varied_pairs_with_evidence(pairs):
    assert len(pairs) == len({pair.id for pair in pairs}) == 5
    assert len({pair.skill for pair in pairs}) >= 3
    assert len({pair.evidence for pair in pairs}) >= 3
    for pair in pairs:
        assert (pair.doc_id, pair.passage) == ("story", STORY)
        assert 0 < pair.score <= 1
        assert set(content_stems(pair.evidence)) & set(content_stems(pair.question))


def test_a_passage_gives_the_same_questions_among_others(bundled, pairs):
    together = bundled.generate(
        {"other": FILLER, "story": STORY, "last": "Refunds take five days."}
    )
    assert [pair.id for pair in together if pair.doc_id == "story"] == [pair.id for pair in pairs]
    assert any(pair.doc_id == "last" for pair in together)


def test_a_cause_is_asked_with_why(bundled):
    found = bundled.generate("The dam burst because nobody had cleared its spillway.", "analyze")
    assert any(
        pair.question.startswith("Why") and "nobody had cleared its spillway" in pair.answer.lower()
        for pair in found
    )


def test_a_short_text_is_not_padded_with_repeats(bundled):
    found = bundled.generate("Mara sailed to Port\nEllen. She sold her boat there.", per_passage=15)
    assert 0 < len(found) == len({pair.question for pair in found}) < 8
    assert bundled.tally.short_passages == 1
    assert bundled.tally.dropped["repeat"] > 0


def test_a_long_passage_is_read_where_the_answer_is(bundled):
    passage = FILLER * 300 + "The baker hid the key in a blue teapot. " + FILLER * 20
    assert "key" in bundled.ask(passage, "in a blue teapot", "remember")
    assert "teapot" in bundled.answer(passage, "Where did the baker hide the key?")


def test_the_skill_steers_the_question(bundled):
    assert "feel" in bundled.ask(STORY, "relieved", "evaluate")
    assert "will" in bundled.ask(STORY, "buy a new lamp", "create")
    assert "feel" in bundled.ask(STORY, "relieved")


def test_no_input_gives_no_output(bundled):
    assert bundled.generate([]) == bundled.generate("") == bundled.ask_rows([]) == []


def test_wrong_arguments_are_explained(bundled):
    with pytest.raises(SkillQGError, match="text 1 is NoneType"):
        bundled.generate([STORY, None])
    with pytest.raises(SkillQGError, match="the passage or the answer is empty"):
        bundled.ask(STORY, " ")
    with pytest.raises(SkillQGError, match="beams: "):
        QuestionGenerator(beams=0)


def test_a_taken_answer_is_not_proposed_again(bundled):
    generator, request = bundled._pipeline.generator, ProposeRequest(STORY, Skill.REMEMBER)
    taken = {as_written(each.text, STORY) for each in generator.propose([request] * 8, 0)} - {None}
    again = generator.propose([request._replace(taken=tuple(taken))] * 8, 0)
    assert taken
    assert taken.isdisjoint(as_written(each.text, STORY) for each in again)


def test_best_asks_about_the_answers_that_the_default_proposes():
    text = "The dam burst because nobody had cleared its spillway."
    found = QuestionGenerator("best").generate(text, "analyze", per_passage=2)
    assert any(p.question.startswith("Why") and "cleared its spillway" in p.answer for p in found)
