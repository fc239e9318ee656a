from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillqg.errors import SkillQGError
from skillqg.export.splits import SPLITS, Splitter, parse_shares


def placed(documents, seed=0):
    splitter = Splitter(parse_shares("80,10,10"), seed)
    for each in documents:
        splitter.note(each)
    splitter.fill()
    return {each: splitter.split_of(each) for each in documents}


@pytest.mark.parametrize("given", ["75,25", "0.75, 0.25", "75,0,25"])
def test_shares(given):
    assert parse_shares(given) == {"train": 0.75, "test": 0.25}


@pytest.mark.parametrize(
    "given", ["", "80", "80,10", "80/10/10", "110,-10", "nan,1", "inf,0", "25,25,25,25"]
)
def test_bad_shares(given):
    with pytest.raises(SkillQGError, match="as in 80,10,10"):
        parse_shares(given)


def test_documents_fall_in_proportion_and_stay_put_as_the_corpus_grows():
    documents = [f"doc-{number}" for number in range(3000)]
    whole = placed(documents)
    counts = Counter(whole.values())
    assert [counts[name] / 3000 for name in SPLITS] == pytest.approx([0.8, 0.1, 0.1], abs=0.02)
    assert placed(documents[::7]).items() <= whole.items()
    assert placed(documents, seed=1) != whole


@given(st.lists(st.text(max_size=3), min_size=3, max_size=12, unique=True), st.integers(0, 99))
def test_no_split_is_empty_whatever_the_order(documents, seed):
    splits = placed(documents, seed)
    assert set(splits.values()) == set(SPLITS)
    assert placed(documents[::-1] * 2, seed) == splits


def test_too_few_documents_are_refused():
    with pytest.raises(SkillQGError, match="come from 2"):
        placed(["a", "b", "a"])
