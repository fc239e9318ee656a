import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillqg.corpus import duplicates
from skillqg.corpus.duplicates import DuplicateFinder, signature
from skillqg.records import Passage, stable_id


def text(seed, length=120):
    return [f"w{n}" for n in random.Random(seed).choices(range(5000), k=length)]


def verdicts(texts, near=True, doc_ids=None):
    """Each duplicate's place, and that of the passage that is kept instead."""
    named = zip(doc_ids or range(len(texts)), texts, strict=True)
    passages = [Passage(stable_id(name, each), "d", " ".join(each)) for name, each in named]
    ids = [passage.id for passage in passages]
    with DuplicateFinder(near) as finder:
        finder.add(map(signature, passages))
        return {each.place: ids.index(each.kept_id) for each in finder.duplicates()}


def test_copies_and_light_edits_go_but_overlapping_chunks_stay():
    first = text(0)
    edited, overlapping = [*first[:60], "changed", *first[61:], "more"], first[60:] + text(1, 60)
    shouted = [f"{word.upper()}," for word in first]
    assert verdicts([text(2), first, overlapping, edited, shouted, edited]) == {3: 1, 4: 1, 5: 1}


def test_short_texts_that_differ_in_one_fact_stay():
    facts = [
        "Refunds take five days",
        "Refunds take ten days",
        "Refunds take five weeks",
        "Refunds take five days",
    ]
    assert verdicts([each.split() for each in facts]) == {3: 0}


def test_with_duplicates_kept_only_a_repeated_id_goes():
    assert verdicts([text(0)] * 3, near=False, doc_ids="aba") == {2: 0}


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 60)), max_size=30), st.integers(0, 30))
def test_verdicts_name_kept_passages_and_depend_on_neither_memory_nor_later_ones(windows, cut):
    texts = [text(seed, 180)[start : start + 120] for seed, start in windows]
    found = verdicts(texts)
    assert not set(found) & set(found.values())
    assert verdicts(texts[:cut]) == {place: kept for place, kept in found.items() if place < cut}
    assert len({tuple(each) for n, each in enumerate(texts) if n not in found}) == len(texts) - len(
        found
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(duplicates, "_PAIRS_IN_MEMORY", 100)
        assert verdicts(texts) == found
