"""What a model folder gains after training: a generator's shortlist, an extractor's thresholds."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa

from skillqg.engine.hardware import choose_device, choose_precision
from skillqg.models.folder import open_model
from skillqg.models.skill_extractor import SkillExtractor
from skillqg.models.tokenizer import Tokenizer
from skillqg.models.vocabulary import WordForms, save_shortlist, stored_shortlist
from skillqg.skills import Skill
from skillqg.training.plan import Plan
from skillqg.training.rows import Row, skills_by_text

# BART's and T5's vocabularies are ordered by frequency.
_MOST_FREQUENT_TOKENS = 2000
# With less training data than this, a shortlist would lack words that the model needs.
_FEWEST_TARGET_TOKENS = 200_000


def finish_model(folder: Path, plan: Plan, training_rows: pa.Table) -> None:
    if plan.recipe.kind == "generator":
        rows = (row for batch in training_rows.to_batches(1024) for row in batch.to_pylist())
        _write_shortlist(folder, plan, rows)
    elif plan.recipe.kind == "skill-extractor":
        _write_thresholds(folder, plan)


def _write_shortlist(folder: Path, plan: Plan, rows: Iterable[Row]) -> None:
    """The frequent tokens, and every token that a target had and its passage did not."""
    tokenizer = Tokenizer(plan.weights)
    forms = WordForms(tokenizer)
    inherited = stored_shortlist(plan.earlier.path) if plan.earlier else frozenset()
    common = set(inherited).union(range(min(_MOST_FREQUENT_TOKENS, len(tokenizer.vocabulary))))
    seen, target_tokens = set(), 0
    for row in rows:
        if (key := hash(tuple(row["context"]))) not in seen:
            seen.add(key)
            tokens = [token for sequence in row["sequences"] for token in sequence[1:]]
            targets = [
                token for token, weight in zip(tokens, row["weights"], strict=True) if weight
            ]
            common |= set(targets) - forms(row["context"])
            target_tokens += len(targets)
    if inherited or target_tokens >= _FEWEST_TARGET_TOKENS:
        save_shortlist(common - tokenizer.control, folder)


def _write_thresholds(folder: Path, plan: Plan) -> None:
    recipe, model = plan.recipe, open_model(folder, "skill-extractor")
    present = skills_by_text(
        [each for source in recipe.validation for each in source.read(recipe.data_dir)], recipe.kind
    )
    device = choose_device("auto")
    found = SkillExtractor(model, choose_precision("auto", device), device).probabilities(
        list(present)
    )
    thresholds = {
        skill: round(
            best_threshold(
                [each[skill] for each in found], [skill in each for each in present.values()]
            ),
            4,
        )
        for skill in Skill
    }
    model.info.model_copy(update={"thresholds": thresholds}).save(folder)


def best_threshold(probabilities: Sequence[float], labels: Sequence[bool]) -> float:
    """The threshold with the best F1. For a rare skill it lies far below one half."""
    ranked = sorted(zip(probabilities, labels, strict=True), reverse=True)
    positives, hits, best_f1, best = sum(labels), 0, 0.0, 0.5
    for taken, (probability, label) in enumerate(ranked, 1):
        hits += label
        following = ranked[taken][0] if taken < len(ranked) else 0.0
        if following < probability and (f1 := 2 * hits / (taken + positives)) > best_f1:
            best_f1, best = f1, (probability + following) / 2
    return best
