import re

import pytest

from skillqg.models.parser import parse
from skillqg.records import Passage
from skillqg.skills import Skill
from skillqg.stages.candidate import Candidate
from skillqg.stages.choices import MIN_SCORE_FOR_CHOICES, add_choices
from skillqg.text.evidence import find_evidence
from skillqg.text.lookalikes import lookalikes
from skillqg.text.sentences import Span
from tests.conftest import STORY

PEOPLE = "Dr Amara Obi led it. Obi was 40. Tom Reed paid for it, and Sara Lund wrote the report. Later, Ivan Petrov sold it."


def choices(bundled, text, question, answer, count, seed=0):
    pair = Candidate(Passage("p", "d", text), Skill.REMEMBER, answer, question)
    pair.evidence = find_evidence(text, question, answer)
    add_choices(bundled._pipeline.generator, [(pair, count)], seed)
    return pair.choices


def test_options_are_of_one_kind_without_an_alias_in_seeded_order(bundled):
    orders = [
        choices(bundled, PEOPLE, "Who led it?", "Amara Obi", 4, seed) for seed in (0, 0, 1, 2)
    ]
    assert set(orders[0]) == {"Amara Obi", "Tom Reed", "Sara Lund", "Ivan Petrov"}
    assert orders[0] == orders[1]
    assert len(set(orders)) > 1


def test_without_enough_distractors_a_question_stays_open(bundled):
    assert (
        choices(bundled, "Dr Amara Obi led it. Obi was 40.", "Who led it?", "Amara Obi", 2) is None
    )


@pytest.mark.parametrize(
    ("text", "answer", "never"),
    [
        ("The farm grows wheat and barley. Rats eat corn.", "wheat", "barley"),
        ("The keeper, a sailor, lit the lamp. A baker slept.", "The keeper", "A sailor"),
    ],
)
def test_what_may_be_right_too_is_no_lookalike(text, answer, never):
    found = lookalikes(parse([text])[0], answer, Span(0, text.index(".")))
    assert found
    assert never.lower() not in map(str.lower, found)


@pytest.mark.parametrize(
    ("answer", "pattern"),
    [
        ("in 1866", r"in 18[5-7]\d"),
        ("$2,500", r"\$[\d,]{3,5}"),
        ("95%", r"\d\d%"),
        ("nine boats", r"[a-z]+ boats"),
    ],
)
def test_amounts_keep_their_form(answer, pattern):
    found = lookalikes(parse([f"It was {answer} then."])[0], answer, Span(0, 5))[:3]
    assert len({answer, *found}) == 4
    assert all(re.fullmatch(pattern, each) for each in found)


def test_generated_choices_hold_the_answer_once(bundled):
    found = [each for each in bundled.generate(STORY, choices=3) if each.choices]
    assert min(each.score for each in found) >= MIN_SCORE_FOR_CHOICES
    assert all(len(set(each.choices)) == 3 and each.answer in each.choices for each in found)
