import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from skillqg.text.cutting import cut, window
from skillqg.text.locate import find_phrase
from skillqg.text.sentences import sentence_spans
from skillqg.text.words import stem, subsequence_f1

PROSE = st.lists(
    st.sampled_from(
        ["Mara", "sailed", "far.", "Why?", "é中", '"Go!"', "Dr.", " ", " ", "\n", "\n\n", "x" * 90]
    ),
    max_size=200,
).map("".join)


def count_words(texts):
    return [len(text.split()) for text in texts]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Obi met Mr. J. R. Hale in St. Ives.", "They talked."],
        ['"Who is it?" she asked.', "“Nobody.”", "He left!"],
        ["It cost 3.5 million, e.g. in the U.S. Army.", "So did I.", "Nobody minded."],
    ],
)
def test_sentences(sentences):
    text = " ".join(sentences)
    assert [span.of(text) for span in sentence_spans(text)] == sentences


def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not():
    text = "A title\n\nmara sailed to Port\nEllen."
    assert [span.of(text) for span in sentence_spans(text)] == [
        "A title",
        "mara sailed to Port\nEllen.",
    ]


@given(text=PROSE, limit=st.integers(8, 60))
def test_cutting_loses_nothing_and_keeps_to_the_limit(tokenizer, text, limit):
    pieces = [span.of(text) for span in cut(text, tokenizer.count, limit)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < tokens <= limit for tokens in tokenizer.count(pieces))


def test_cuts_fall_at_sentence_ends_and_leave_no_scrap():
    text = " ".join(f"Sentence {n} has five words." for n in range(21))
    pieces = [span.of(text) for span in cut(text, count_words, 100)]
    assert all(piece.endswith("words.") for piece in pieces)
    assert sorted(count_words(pieces)) == [50, 55]


def test_text_without_any_full_stop_is_cut_between_words(tokenizer):
    text = " ".join(f"word{n}" for n in range(3000))
    pieces = [span.of(text) for span in cut(text, tokenizer.count, 384)]
    assert " ".join(pieces) == text
    assert max(tokenizer.count(pieces)) <= 384


@pytest.mark.parametrize("separator", [". ", " "])
@pytest.mark.parametrize("place", [0, 250, 499])
def test_the_window_holds_the_answer(separator, place):
    text = separator.join(
        "The key is in Port Ellen" if n == place else "Nothing happened here" for n in range(500)
    )
    part = window(text, "port ellen", count_words, 60).of(text)
    assert "Port Ellen" in part
    assert 40 < len(part.split()) <= 60


def test_the_window_finds_a_paraphrase():
    text = "It rained. " * 200 + "The miller wept for his daughters. " + "It rained. " * 200
    assert "miller" in window(text, "He was weeping for a daughter.", count_words, 20).of(text)


def test_a_phrase_is_found_across_a_line_break_but_not_inside_a_word():
    text = "An airport. Mara sailed to Port\nEllen."
    assert [span.of(text) for span in find_phrase(text, "port ellen")] == ["Port\nEllen"]
    assert [span.of(text) for span in find_phrase(text, "port")] == ["Port"]
    # In lower case, this capital becomes two characters.
    assert find_phrase("She left İzmir.", "İzmir") == [(9, 14)]


@pytest.mark.parametrize(
    "forms",
    [
        "carry carried carries",
        "hope hoped hoping",
        "stop stopped",
        "weep wept",
        "kiss kisses",
        "tie tied ties",
        "use used",
    ],
)
def test_inflections_share_a_stem(forms):
    assert len({stem(form) for form in forms.split()}) == 1


@given(*[st.lists(st.sampled_from("abcd"), max_size=12)] * 2)
def test_subsequence_f1_is_rouge_l(first, second):
    expected = RougeScorer(["rougeL"]).score(" ".join(first), " ".join(second))["rougeL"].fmeasure
    assert subsequence_f1(first, second) == pytest.approx(expected)
