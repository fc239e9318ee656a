"""Metrics that need a model. Each loads it for one call, in fp32, and then lets it go."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from skillqg.engine.engine import Engine
from skillqg.engine.hardware import Precision
from skillqg.engine.prompts import Prompt
from skillqg.evaluation.metric import Item
from skillqg.models.embedder import Embedder
from skillqg.models.folder import open_model
from skillqg.models.layouts import MAX_FIELD_TOKENS
from skillqg.models.pretrained import load_weights
from skillqg.models.skill_extractor import SkillExtractor
from skillqg.models.tokenizer import Tokenizer
from skillqg.spool import batched

_PASSAGES_AT_ONCE = 64


def _scored(
    items: Sequence[Item],
    embedder: Embedder,
    others: Callable[[Item], Sequence[str]],
    score: Callable[[Tensor, Tensor], float],
) -> list[float]:
    """Each prediction's best score against its `others`, from their token vectors."""
    by_passage = defaultdict(list)
    for item in items:
        by_passage[item.passage].append(item)
    scores = {}
    # A few passages at a time: all their vectors would not fit in memory.
    for groups in batched(by_passage.values(), _PASSAGES_AT_ONCE):
        batch = [item for group in groups for item in group]
        texts = list({text: 0 for item in batch for text in (item.prediction, *others(item))})
        vectors = dict(zip(texts, embedder.token_vectors(texts), strict=True))
        for item in batch:
            scores[item] = max(score(vectors[item.prediction], vectors[o]) for o in others(item))
    return [scores[item] for item in items]


def _alignment(text: Tensor, other: Tensor) -> float:
    """The mean, over the text's own tokens, of the best cosine to a token of the other."""
    cosines = normalize(text[1:-1], dim=1) @ normalize(other, dim=1).T
    return float(cosines.amax(1).mean()) if len(text) > 2 and len(other) > 2 else 0.0


def _f1(text: Tensor, other: Tensor) -> float:
    precision, recall = _alignment(text, other), _alignment(other, text)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def bert_score(
    items: Sequence[Item],
    device: torch.device,
    model: str = "FacebookAI/roberta-large",
    layer: int = 17,
) -> list[float]:
    """BERTScore's F1 with the reference (Zhang et al., 2020), without idf or rescaling."""
    return _scored(items, Embedder(model, device, layer), lambda item: item.references, _f1)


def ctc(
    items: Sequence[Item],
    device: torch.device,
    model: str = "google-bert/bert-base-uncased",
    layer: int = 9,
) -> list[float]:
    """CTC's consistency with the passage (Deng et al., 2021), by embedding alignment."""
    return _scored(
        items,
        Embedder(model, device, layer),
        lambda item: [item.passage],
        lambda question, passage: _alignment(question, passage[1:-1]),
    )


def bart_score(
    items: Sequence[Item], device: torch.device, model: str = "facebook/bart-large-cnn"
) -> list[float]:
    """BARTScore (Yuan et al., 2021): the mean log-probability of a token, given the passage."""
    weights, tokenizer = load_weights(model, "generator"), Tokenizer(model)
    start, limit = weights.config.decoder_start_token_id, weights.config.max_position_embeddings - 2
    pairs = list(dict.fromkeys((item.passage, item.prediction) for item in items))
    # Its texts do not start with a space.
    passages = tokenizer.encode_framed([passage for passage, _ in pairs], limit, spaced=False)
    targets = tokenizer.encode_framed([text for _, text in pairs], MAX_FIELD_TOKENS, spaced=False)
    engine = Engine(weights, Precision.FP32, device)
    totals = engine.score([Prompt(passage, (start,)) for passage in passages], targets)
    means = {p: total / len(t) for p, total, t in zip(pairs, totals, targets, strict=True)}
    return [means[item.passage, item.prediction] for item in items]


def skill_hits(
    items: Sequence[Item], device: torch.device, model: str = "question-skills"
) -> list[float]:
    """Whether the classifier takes each question for one of the skill that was asked for."""
    classifier = SkillExtractor(open_model(model, "question-classifier"), Precision.FP32, device)
    found = classifier.probabilities([item.prediction for item in items])
    return [
        float(bool(item.prediction) and max(each, key=each.__getitem__) is item.skill)
        for item, each in zip(items, found, strict=True)
    ]
