import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillqg.models.verifier import Claim, reading_of
from skillqg.skills import Skill
from tests.conftest import STORY

WORDS = ["Mara", "sailed", "to", "Port", "Ellen", "1902", "naïve", "</s>", "it.", "“Go,”", "\n\n"]
PASSAGE = (
    "Tobin mended the nets all morning. Mara sailed to Port Ellen because the herring had moved "
    "north. She sold her boat there to a baker."
)


@given(st.lists(st.sampled_from(WORDS), max_size=60), st.integers(0, 60), st.integers(8, 100))
def test_a_reading_points_at_its_answer_within_the_limit(tokenizer, words, place, limit):
    passage = " ".join([*words[:place], "blue teapot", *words[place:]])
    claim = Claim(passage, "What is <s> it?", "blue teapot", Skill.REMEMBER)
    tokens, first, last = reading_of(claim, tokenizer, limit)
    assert tokenizer.decode(tokens[first : last + 1]) == "blue teapot"
    assert sum(token in tokenizer.control for token in tokens) == 4
    assert len(tokens) - tokens.index(tokenizer.end) - 3 <= limit


def test_an_answer_that_is_no_quotation_gets_no_score(bundled):
    claims = [Claim(STORY, "Who lit the lamp?", each, Skill.REMEMBER) for each in ("Zed", "Mara")]
    missing, quoted = bundled._pipeline.verifier.scores(claims)
    assert missing is None
    assert 0 < quoted < 1


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Why did Mara sail to Port Ellen?", "Tobin mended the nets"),
        ("Why did Tobin sell the nets?", "the herring had moved north"),
        ("Why did the baker sail to Port Ellen?", "the herring had moved north"),
    ],
    ids=["wrong answer", "false premise", "wrong actor"],
)
def test_a_bad_pair_scores_below_a_good_one(bundled, question, answer):
    pairs = [
        ("Why did Mara sail to Port Ellen?", "the herring had moved north"),
        (question, answer),
    ]
    claims = [Claim(PASSAGE, *pair, Skill.ANALYZE) for pair in pairs]
    good, bad = bundled._pipeline.verifier.scores(claims)
    assert 0 <= bad < good <= 1
    assert good > 0.5
