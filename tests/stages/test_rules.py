import pytest

from skillqg.models.generator import Text
from skillqg.records import Passage
from skillqg.skills import Skill
from skillqg.stages.candidate import Candidate
from skillqg.stages.checks import is_usable_answer, question_fault
from skillqg.stages.questions import by_consensus, keep_surest
from skillqg.stages.select import select
from skillqg.stages.skills import allot
from skillqg.text.evidence import find_evidence
from skillqg.text.locate import as_written
from skillqg.text.sentences import Span

PASSAGE = (
    "Tobin saw a boat. Mara sailed to Port\nEllen in 1902. It rained. She sold the boat there."
)


@pytest.mark.parametrize(
    ("question", "fault"),
    [
        ("Where did Mara sail in 1902?", None),
        ("Where did Mara's boat go?", None),
        ("Where did Mara sail", "question not well formed"),
        ("Mara sailed far?", "question not well formed"),
        ("Where did Mara sail to the?", "question not well formed"),
        ("Where did the boat and the boat and the boat go?", "question not well formed"),
        ("Which port was called Ellen?", "question gives the answer away"),
        ("Where did Marta sail?", "name not in the passage"),
        ("Where did Mara sail in 1920?", "name not in the passage"),
    ],
)
def test_question_faults(question, fault):
    assert question_fault(question, "Port Ellen", Skill.REMEMBER, PASSAGE) == fault


@pytest.mark.parametrize(
    ("question", "skill", "fault"),
    [
        ("Why did Mara sell it?", "analyze", None),
        ("What did Mara do after she landed?", "understand", None),
        ("What did she do?", "understand", "unclear reference"),
        ("What did Mara give him?", "understand", None),
        ("Who gave their name to the port?", "remember", None),
        ("Who helped them?", "remember", "unclear reference"),
        ("Which boat is in the passage?", "remember", "unclear reference"),
        ("Which boats are mentioned?", "remember", "unclear reference"),
        ("Who voted in the passage of the law?", "remember", None),
        ("What did Mara ask of Mara?", "understand", "question repeats itself"),
        ("What happened after the rain fell?", "analyze", "answer repeats the question"),
        ("What did Mara sell?", "analyze", "question of another skill"),
        ("How did Mara feel?", "remember", "question of another skill"),
        ("What did Mara do?", "create", "question of another skill"),
    ],
)
def test_pair_faults(question, skill, fault):
    assert (
        question_fault(question, "rain fell all day on the harbour", Skill(skill), PASSAGE) == fault
    )


def test_usable_answers():
    assert all(map(is_usable_answer, ["Charles I", "the miller's boat", "gave up", "the US army"]))
    unusable = [
        "",
        "him",
        "went to the",
        "my boat",
        "Well, I left",
        'said: "Go',
        "He left. She wept",
    ]
    assert not any(map(is_usable_answer, unusable))


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("Mara's boat.", "Mara’s boat"),
        ("port ellen", "Port\nEllen"),
        ("$5", "$5"),
        ("-3", "-3"),
        ("12%", "12%"),
        ('"C++",', "C++"),
        ("a tax (VAT)", "a tax (VAT)"),
        ("The Fox", "The Fox"),
        ("a cart", None),
    ],
)
def test_answers_come_in_the_characters_of_the_passage(phrase, expected):
    text = "Mara’s boat cost $5 at -3 degrees in Port\nEllen, with 12% as a tax (VAT) for the fox. The Fox paid in C++."
    assert as_written(phrase, text) == expected


def test_evidence_is_where_question_and_answer_meet():
    assert (
        find_evidence(PASSAGE, "Where did Mara sail?", "Port Ellen").of(PASSAGE)
        == "Mara sailed to Port\nEllen in 1902."
    )
    assert (
        find_evidence(PASSAGE, "What was sold?", "the boat").of(PASSAGE)
        == "She sold the boat there."
    )


def test_consensus_passes_over_a_lone_favourite():
    texts = [
        "Who came?",
        "Where did Mara sail?",
        "Where did Mara sail to?",
        "Where did Mara sail first?",
    ]
    beams = [Text(text, -1 - rank / 10, 5, True) for rank, text in enumerate(texts)]
    assert by_consensus(beams)[0].text == "Where did Mara sail?"


@pytest.mark.parametrize(
    ("confidences", "kept"), [([0.1], [0.1]), ([0.5, 0.9, 0.2, 0.7, 0.6], [0.9, 0.7, 0.6])]
)
def test_only_the_surer_questions_go_on(confidences, kept):
    passage = Passage("p", "d", PASSAGE)
    asked = [Candidate(passage, Skill.REMEMBER, confidence=each) for each in confidences]
    keep_surest(asked)
    assert [each.confidence for each in asked if not each.dropped] == kept


def test_attempts_reach_every_skill_and_follow_the_probabilities():
    allotted = allot({Skill.ANALYZE: 0.8, Skill.REMEMBER: 0.4, Skill.CREATE: 0.01}, 10)
    assert [allotted.count(skill) for skill in (Skill.ANALYZE, Skill.REMEMBER, Skill.CREATE)] == [
        6,
        3,
        1,
    ]


def test_selection_drops_repeats_and_spreads_over_skills_and_text():
    def candidate(question, answer, skill, start, score):
        return Candidate(
            Passage("p", "d", PASSAGE),
            skill,
            answer,
            question,
            evidence=Span(start, start + 9),
            score=score,
        )

    best = candidate("Where did Mara sail?", "Port Ellen", Skill.REMEMBER, 20, 0.9)
    repeat = candidate("Which town was reached?", "to Port Ellen", Skill.UNDERSTAND, 0, 0.89)
    crowded = candidate("When was the voyage?", "1902", Skill.REMEMBER, 20, 0.8)
    other = candidate("Why was the boat sold?", "It rained", Skill.ANALYZE, 10, 0.6)
    assert select([repeat, crowded, other, best], 2) == ([other, best], [repeat])
