"""The metrics of each task, by name."""

from collections.abc import Sequence
from enum import StrEnum
from functools import partial

import torch

from skillqg.errors import SkillQGError
from skillqg.evaluation import learned, overlap
from skillqg.evaluation.meteor import meteor, wordnet
from skillqg.evaluation.metric import Metric, mean_of, mean_of_best
from skillqg.settings import suggestion

SKILL_ACCURACY = "Skill accuracy"


class EvaluationTask(StrEnum):
    ASK = "ask"
    ANSWER = "answer"
    QUESTIONS = "questions"


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def choose_metrics(
    task: EvaluationTask, names: Sequence[str], device: torch.device
) -> list[Metric]:
    """The task's metrics that `names` lists, or all of them."""
    rouge = mean_of_best("ROUGE-L", overlap.rouge_l)
    available = {
        EvaluationTask.ASK: [
            overlap.corpus_bleu(4),
            rouge,
            mean_of_best("Q-BLEU-4", overlap.q_bleu_4),
            mean_of("BERTScore", partial(learned.bert_score, device=device)),
            mean_of("CTC", partial(learned.ctc, device=device)),
            mean_of("BARTScore", partial(learned.bart_score, device=device)),
            mean_of(SKILL_ACCURACY, partial(learned.skill_hits, device=device)),
        ],
        EvaluationTask.ANSWER: [
            rouge,
            mean_of_best("F1", overlap.word_f1),
            mean_of_best("Exact match", overlap.exact_match),
        ],
        EvaluationTask.QUESTIONS: [
            *map(overlap.corpus_bleu, (1, 2, 3, 4)),
            rouge,
            mean_of_best("METEOR", meteor),
        ],
    }[task]
    by_key = {_key(metric.label): metric for metric in available}
    for name in names:
        if _key(name) not in by_key:
            known = [metric.label.lower().replace(" ", "-") for metric in available]
            raise SkillQGError(f"{task} has no metric {name!r}; {suggestion(name.lower(), known)}")
    chosen = {key: metric for key, metric in by_key.items() if not names or key in map(_key, names)}
    if "meteor" in chosen:
        # Its absence should stop the run before any model has worked.
        wordnet()
    return list(chosen.values())
