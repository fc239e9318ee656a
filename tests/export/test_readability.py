import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillqg.text.readability import reading_grade, syllables

BY_SYLLABLES = {
    1: "the make makes walked league eyes don’t Tom’s 1984 whale",
    2: "table wanted horses lately giant being didn't something nation people prism",
    3: "beautiful video area happier created",
    5: "evaporation photosynthesis",
}


@pytest.mark.parametrize("count", BY_SYLLABLES)
def test_syllables(count):
    words = BY_SYLLABLES[count].split()
    assert {word: syllables(word) for word in words} == dict.fromkeys(words, count)


def test_the_grade_follows_flesch_and_kincaid():
    # 8 words and 16 syllables: 0.39 * 8 + 11.8 * 2 - 15.59.
    question = "Why does evaporation lower the water's heat rapidly?"
    assert reading_grade(question) == reading_grade(f"{question} {question}") == 11.1
    assert reading_grade("Who ran?") == reading_grade("?!") == reading_grade("") == 0


@given(st.text())
def test_any_text_has_a_grade(text):
    assert reading_grade(text) >= 0
