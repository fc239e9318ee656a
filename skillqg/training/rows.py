"""Examples to token rows. A row is one encoder input with everything that is learned from it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TypedDict

import pyarrow as pa

from skillqg.datasets.example import Example
from skillqg.engine.batching import runs_within
from skillqg.engine.prompts import Prompt
from skillqg.models.folder import Kind
from skillqg.models.layouts import MAX_SERIES_TOKENS, Layout, Tokens, load_layout
from skillqg.models.tokenizer import Tokenizer
from skillqg.models.verifier import Claim, reading_of
from skillqg.skills import Skill
from skillqg.training.plan import Plan
from skillqg.training.recipe import Recipe


class Row(TypedDict):
    context: Sequence[int]
    # A generator's decoder sequences, and the loss weight of each token but a sequence's first.
    # A verifier's one sequence holds the places of its answer's first and last token.
    sequences: Sequence[Sequence[int]]
    weights: Sequence[float]
    # For a classifier, whether the text has, or is, a question of each skill.
    # For a verifier, whether the pair is good.
    labels: Sequence[bool]


ROW_SCHEMA = pa.schema(
    {
        "context": pa.list_(pa.int32()),
        "sequences": pa.list_(pa.list_(pa.int32())),
        "weights": pa.list_(pa.float32()),
        "labels": pa.list_(pa.bool_()),
    }
)


def row_tokens(row: Row) -> int:
    return len(row["context"]) + len(row["weights"])


def row_weight(row: Row) -> float:
    """The row's part in the denominator of the mean loss."""
    return sum(row["weights"]) + len(row["labels"])


def make_rows(examples: Sequence[Example], plan: Plan) -> list[Row]:
    if plan.recipe.kind == "generator":
        return _generator_rows(examples, plan)
    if plan.recipe.kind == "verifier":
        return list(_verifier_rows(examples, plan))
    skills = skills_by_text(examples, plan.recipe.kind)
    contexts = Tokenizer(plan.weights).encode_framed(list(skills), plan.recipe.max_passage_tokens)
    return [
        Row(context=context, sequences=[], weights=[], labels=[each in present for each in Skill])
        for context, present in zip(contexts, skills.values(), strict=True)
    ]


def skills_by_text(examples: Sequence[Example], kind: Kind) -> dict[str, set[Skill]]:
    """A skill extractor reads passages, and a question classifier reads questions."""
    skills = defaultdict(set)
    for example in examples:
        if example.answer:
            text = example.passage if kind == "skill-extractor" else example.question
            skills[text].add(example.skill)
    return skills


def _verifier_rows(examples: Sequence[Example], plan: Plan) -> Iterator[Row]:
    tokenizer = Tokenizer(plan.weights)
    for each in examples:
        claim = Claim(each.passage, each.question, each.answer, each.skill)
        if reading := reading_of(claim, tokenizer, plan.recipe.max_passage_tokens):
            tokens, *places = reading
            yield Row(context=tokens, sequences=[places], weights=[], labels=[each.sound])


def _generator_rows(examples: Sequence[Example], plan: Plan) -> list[Row]:
    layout = load_layout(plan.recipe.layout, plan.weights)
    by_context: dict[Tokens, list[tuple[Tokens, list[float]]]] = defaultdict(list)
    for prompt, target, weight in chain(
        _lessons(examples, layout, plan.recipe), _free_lessons(examples, layout, plan.recipe)
    ):
        sequence = prompt.prefix + layout.field(target)
        weights = [weight * (i >= len(prompt.prefix)) for i in range(1, len(sequence))]
        taught = by_context[prompt.context]
        # A sequence that continues the one before it takes over that one's loss.
        if taught and prompt.prefix[: len(taught[-1][0])] == taught[-1][0]:
            _, earlier = taught.pop()
            weights[: len(earlier)] = earlier
        taught.append((sequence, weights))
    return [
        Row(
            context=context,
            sequences=[sequence for sequence, _ in taught],
            weights=[weight for _, weights in taught for weight in weights],
            labels=[],
        )
        for context, taught in by_context.items()
    ]


# A prompt, its target and its weight.
_Lesson = tuple[Prompt, str, float]


def _lessons(examples: Sequence[Example], layout: Layout, recipe: Recipe) -> Iterator[_Lesson]:
    """Those of the tasks that involve an answer."""
    tasks = recipe.tasks
    passages = layout.tokenizer.encode_around(
        [example.passage for example in examples],
        [example.answer or example.question for example in examples],
        recipe.max_passage_tokens,
    )
    for example, passage in zip(examples, passages, strict=True):
        question, answer = example.question, example.answer
        if "propose" in tasks and answer:
            yield layout.propose(passage, example.skill), answer, tasks["propose"]
        if "ask" in tasks and answer:
            prompt = layout.ask(passage, answer, example.skill, example.knowledge)
            yield prompt, question, tasks["ask"]
        # An unanswerable question teaches refusal.
        if "answer" in tasks:
            yield layout.answer(passage, question), answer, tasks["answer"]


def _free_lessons(examples: Sequence[Example], layout: Layout, recipe: Recipe) -> Iterator[_Lesson]:
    """Those of asking from the passage alone."""
    tasks, tokenizer = recipe.tasks, layout.tokenizer
    asked: dict[str, list[str]] = defaultdict(list)
    for example in examples:
        if example.answer and not tasks.keys().isdisjoint(("ask-one", "ask-all")):
            asked[example.passage].append(example.question.rstrip("?. ") + "?")
    passages = tokenizer.encode_around(list(asked), [""] * len(asked), recipe.max_passage_tokens)
    for passage, questions in zip(passages, asked.values(), strict=True):
        if "ask-one" in tasks:
            for question in questions:
                yield layout.ask_freely(passage, many=False), question, tasks["ask-one"]
        if "ask-all" in tasks:
            # Whole questions only, so that the model learns to end in time.
            fitting = next(runs_within(tokenizer.count(questions), MAX_SERIES_TOKENS - 1))
            series = " ".join(questions[fitting])
            yield layout.ask_freely(passage, many=True), series, tasks["ask-all"]
