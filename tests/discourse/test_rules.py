import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillqg.discourse.finder import find_relations
from skillqg.discourse.relations import AnnotatedText, Relation, Signal, text_of
from skillqg.discourse.why import why_questions
from skillqg.records import Passage
from skillqg.text.sentences import Span

CAUSE = "The river rose."


def ask(effect, before=""):
    """The question about an annotated effect, or the reason for having none."""
    start = len(f"{CAUSE} {before}")
    text = AnnotatedText("doc", f"{CAUSE} {before}{effect}")
    spans = (Span(start, start + len(effect)),), (Span(0, len(CAUSE)),), ()
    questions, tally = why_questions([text.relation(*spans, Signal.IMPLICIT)])
    return questions[0].question if questions else next(iter(tally.dropped))


@pytest.mark.parametrize(
    ("effect", "question"),
    [
        (
            "Frequently, clients express interest in paintings.",
            "Why do clients frequently express interest in paintings?",
        ),
        ("The mayor was shocked by the decision.", "Why was the mayor shocked by the decision?"),
        (
            "The symptoms were not related to the carpet.",
            "Why were the symptoms not related to the carpet?",
        ),
        ("The town needs a new bridge.", "Why does the town need a new bridge?"),
        (
            "The farmers left the valley and sold their cattle.",
            "Why did the farmers leave the valley and sell their cattle?",
        ),
        ("Nadia has a boat.", "Why does Nadia have a boat?"),
        ("The bridge has been closed for a week.", "Why has the bridge been closed for a week?"),
        ("Visitors must wear boots.", "Why must visitors wear boots?"),
        ("We can't cross the ford.", "Why can't we cross the ford?"),
        ("They won't open the gates.", "Why won't they open the gates?"),
        ("She didn't go home.", "Why didn't she go home?"),
        ("It’s even more dangerous.", "Why is it even more dangerous?"),
        ("He's lost his boots.", "Why has he lost his boots?"),
        ("It's uncontrolled.", "Why is it uncontrolled?"),
        ("I'm not happy.", "Why am I not happy?"),
        ("There were no trains.", "Why were there no trains?"),
        ("And so, however, the school therefore closed early.", "Why did the school close early?"),
        (
            "As a result, in 1947 the French army built a dam (see below) [12].",
            "Why did the French army build a dam in 1947?",
        ),
        (
            "The mill, which was new, stopped working; nobody minded.",
            "Why did the mill stop working?",
        ),
        ('"The road is unsafe," the engineer said.', "Why is the road unsafe?"),
        ("That's why the herons live here.", "Why do the herons live here?"),
        ("The event was well attended.", "Why was the event well attended?"),
        ("The crew did so at once.", "Why did the crew do so at once?"),
    ],
)
def test_an_effect_becomes_a_question(effect, question):
    assert ask(effect) == question


def test_a_joined_verb_borrows_its_subject():
    assert ask("and flooded the cellar.", "The water broke a window ") == (
        "Why did the water flood the cellar?"
    )


@pytest.mark.parametrize(
    ("effect", "reason"),
    [
        ("Stay indoors.", "the effect has no subject"),
        ("The costs of the war is high.", "the subject and the verb disagree"),
        ("We, uh, sold the the boat.", "the effect is not fluent"),
        ('His mother wrote, "He is in love with her."', "the effect is not one plain clause"),
        ("The officials have not said.", "the effect is not a whole clause"),
        ("What a day!", "the effect has no finite verb"),
        ("Should we leave?", "the effect is a question"),
        (
            "We counted " + "the goats of the farmers of " * 7 + "the valley.",
            "the effect is too long",
        ),
    ],
)
def test_what_cannot_be_grammatical_is_counted(effect, reason):
    assert ask(effect) == reason


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        (
            "The dam burst because nobody had cleared its spillway.",
            "Why did the dam burst?",
            "nobody had cleared its spillway",
        ),
        (
            "Because the well was dry, the family\nmoved north.",
            "Why did the family move north?",
            "the well was dry",
        ),
        ("We stayed inside since it was raining.", "Why did we stay inside?", "it was raining"),
        (
            "The shop closed, as it had no customers.",
            "Why did the shop close?",
            "it had no customers",
        ),
        (
            "The road was icy, so the driver slowed down.",
            "Why did the driver slow down?",
            "The road was icy",
        ),
        (
            "The crop failed. As a result, prices rose sharply.",
            "Why did prices rise sharply?",
            "The crop failed",
        ),
        (
            "The match was cancelled due to heavy snow.",
            "Why was the match cancelled?",
            "heavy snow",
        ),
        (
            "She sold her car in order to pay the rent.",
            "Why did she sell her car?",
            "in order to pay the rent",
        ),
        (
            "He stood up so that he could see the stage.",
            "Why did he stand up?",
            "so that he could see the stage",
        ),
        (
            "The ice stays on top. This is because it is less dense.",
            "Why does the ice stay on top?",
            "it is less dense",
        ),
        (
            "The pass was blocked; the army therefore turned south.",
            "Why did the army turn south?",
            "The pass was blocked",
        ),
    ],
)
def test_plain_text_gives_the_effect_as_question_and_the_cause_as_answer(text, question, answer):
    (found,), _ = why_questions([Passage("id", "doc", text)])
    assert (found.question, found.answer, found.skill) == (question, answer, "analyze")
    assert answer in " ".join(found.evidence.split())


@pytest.mark.parametrize(
    "text",
    [
        "She has lived here since the war ended.",
        "It has been ten years since he left.",
        "As he opened the door, the phone rang.",
        "The tower is as tall as the church is.",
        "As the report says, prices rose.",
        "He works as a baker.",
        "The soup was so hot.",
        "So, you are the new teacher.",
        "She left not because she was tired.",
        "The train is due to arrive at noon.",
        "The delay was due to fog.",
        "Thus far we have seen nothing.",
    ],
)
def test_other_senses_are_not_causes(text):
    found = find_relations([Passage("id", "doc", text)])
    assert [text_of(each.connective, text) for each in found] == []


_SALAD = """because since as so that due to in order thus therefore a result of this it is was 's n't
not the dam rain burst left said why who and , . ? ( ) " — : he can do have""".split()


@given(st.lists(st.lists(st.sampled_from(_SALAD), min_size=1, max_size=14), max_size=10))
def test_any_text_gives_whole_questions_or_none(texts):
    items = []
    for text in map(" ".join, texts):
        whole = (Span(0, len(text)),)
        items.append(Passage("id", "doc", text))
        items.append(Relation(items[-1], whole, whole, (), Signal.IMPLICIT))
    questions, tally = why_questions(items)
    assert len(questions) + tally.dropped.total() >= len(texts)
    for each in questions:
        assert re.fullmatch(r"Why [^?]+\?", each.question)
        assert 0 <= each.evidence_start < each.evidence_end <= len(each.passage)
