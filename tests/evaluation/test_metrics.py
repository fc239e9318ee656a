"""Each metric against its reference implementation, or against a case worked out on paper."""

import math

import numpy as np
import pytest
import sacrebleu
import torch
import transformers

from skillqg import Skill, SkillQGError
from skillqg.datasets.example import Example
from skillqg.evaluation import learned, overlap
from skillqg.evaluation.bootstrap import resample
from skillqg.evaluation.catalogue import EvaluationTask
from skillqg.evaluation.items import Prediction, pair_up
from skillqg.evaluation.meteor import meteor, wordnet
from skillqg.evaluation.metric import Item, mean_of
from tests.conftest import STORY

CPU = torch.device("cpu")
PAIRS = [
    ("Why did Mara light the old lamp?", "Why did Mara light the lamp at night?"),
    ("Who rang the bell?", "Who was sent to ring the church bell?"),
    ("what did the boats do", "What did the boats do next?"),
]
ITEMS = [Item(STORY[: 90 * n], p, (r,), Skill.ANALYZE) for n, (p, r) in enumerate(PAIRS, 1)]
EMPTY = ITEMS[0]._replace(prediction="")


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_bleu_is_that_of_sacrebleu(order):
    metric, items = overlap.corpus_bleu(order), [*ITEMS, EMPTY]
    expected = sacrebleu.BLEU(lowercase=True, max_ngram_order=order).corpus_score(
        [item.prediction for item in items], [[item.references[0] for item in items]]
    )
    found = metric.figure(metric.statistics(items).sum(0, keepdims=True))
    assert found == pytest.approx([expected.score / 100])


def test_rouge_l_by_hand():
    # "who ... the bell" is shared: precision 3/4 and recall 3/8.
    assert overlap.rouge_l(*PAIRS[1]) == pytest.approx(0.5)
    assert overlap.rouge_l("Who rings bells?", "who ringing bell") == 1


def test_q_bleu_by_hand():
    prediction, reference = "Why did Mara light the lamp?", "When did Mara light the big lamp?"
    # Entities and function words agree, question words do not, and content words have F 0.8.
    answerability = 0.41 + 0.36 * 0.8 + 0.03
    # With "?", 6/7 of the unigrams, 4/6, 2/5 and 1/4 of the longer n-grams; 7 tokens against 8.
    bleu = math.exp(1 - 8 / 7) * (6 / 7 * 4 / 6 * 2 / 5 * 1 / 4) ** 0.25
    assert overlap.q_bleu_4(prediction, reference) == pytest.approx(
        0.66 * answerability + 0.34 * bleu
    )
    assert overlap.q_bleu_4(reference, reference) == pytest.approx(1)
    assert overlap.q_bleu_4("", reference) == 0


def test_answers_compare_as_in_squad():
    assert overlap.exact_match("The  harbour.", "harbour") == overlap.word_f1("", "") == 1
    assert overlap.word_f1("a small harbour", "the harbour") == pytest.approx(2 / 3)


def test_meteor_by_hand():
    try:
        wordnet()
    except SkillQGError as error:
        pytest.skip(str(error))
    # A synonym and a stem match too, so all five words align in one chunk.
    assert meteor("who bought the auto ?", "who bought the car ?") == pytest.approx(1 - 0.5 / 5**3)
    # Precision 2/2 and recall 2/4, in two chunks.
    assert meteor("cats sleep", "cat often must sleep") == pytest.approx(0.5 / 0.95 * 0.5)


def vectors(folder, text):
    encoded = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(folder)(
            **encoded, output_hidden_states=True
        )
    return torch.nn.functional.normalize(states.hidden_states[1][0], dim=1)


def test_bert_score_and_ctc_follow_their_definitions(tiny_bases):
    folder, f1s, consistencies = str(tiny_bases["distilbert"]), [], []
    for item in ITEMS:
        own = vectors(folder, item.prediction)
        cosines = own @ vectors(folder, item.references[0]).T
        precision, recall = cosines[1:-1].amax(1).mean(), cosines[:, 1:-1].amax(0).mean()
        f1s.append(float(2 * precision * recall / (precision + recall)))
        consistencies.append(
            float((own[1:-1] @ vectors(folder, item.passage)[1:-1].T).amax(1).mean())
        )
    items = [*ITEMS, EMPTY]
    assert learned.bert_score(items, CPU, folder, 1) == pytest.approx([*f1s, 0], abs=1e-5)
    assert learned.ctc(items, CPU, folder, 1) == pytest.approx([*consistencies, 0], abs=1e-5)
    past_the_limit = ITEMS[0]._replace(passage="so " * 2000 + ITEMS[0].prediction)
    assert learned.ctc([past_the_limit], CPU, folder, 1)[0] > 0.4


def test_bart_score_is_minus_the_loss_of_transformers(tiny_bases):
    folder = str(tiny_bases["bart"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    expected = [
        -model(
            **tokenizer(" ".join(i.passage.split()), text_target=i.prediction, return_tensors="pt")
        ).loss.item()
        for i in ITEMS
    ]
    assert learned.bart_score(ITEMS, CPU, folder) == pytest.approx(expected, abs=1e-4)


def test_the_bundled_classifier_tells_plain_questions_apart():
    questions = {
        Skill.REMEMBER: "Where did the miller live?",
        Skill.UNDERSTAND: "What did the miller do with the key?",
        Skill.ANALYZE: "Why did the miller hide the key?",
        Skill.CREATE: "What will the miller do when he finds the key?",
        Skill.EVALUATE: "How did the miller feel when he lost the key?",
    }
    items = [Item("", text, (), skill) for text in questions.values() for skill in questions]
    assert np.reshape(learned.skill_hits(items, CPU), (5, 5)).tolist() == np.eye(5).tolist()


def test_intervals_have_the_width_of_the_standard_error_and_pairing_narrows_them():
    scores = np.random.default_rng(1).normal(0.5, 0.2, 400)
    first, second = (
        resample(mean_of("", list), np.column_stack([scores + gain, np.ones(400)]))
        for gain in (0, 0.005)
    )
    estimate, gain = first.estimate(), second.minus(first)
    assert estimate.value == pytest.approx(scores.mean())
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * scores.std() / 20, rel=0.1)
    assert (gain.low, gain.high) == pytest.approx((0.005, 0.005))
    assert gain.p_value < 0.01
    assert first.minus(first).p_value == 1


def test_matching_is_one_to_one_and_best_overall():
    references = ["a b c d", "a b x y"]
    examples = [Example("P", text, "", Skill.REMEMBER) for text in references]
    examples.append(Example("unasked", "a b", "", Skill.REMEMBER))
    # Both predictions are closest to the first reference, and only one can have it.
    predictions = [Prediction("P", text) for text in ("a b c z", "c d q r", "w w w w")]
    items = pair_up(EvaluationTask.QUESTIONS, examples, predictions)
    assert [(item.prediction, *item.references) for item in items] == [
        ("a b c z", "a b x y"),
        ("c d q r", "a b c d"),
        ("", "a b"),
    ]
