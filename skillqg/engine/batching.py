"""Dividing prompts into batches that a token budget bounds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from skillqg.engine.prompts import Prompt

Context = tuple[int, ...]
# For each context of a batch, the indexes of its prompts.
Batch = dict[Context, list[int]]


def batches(prompts: Sequence[Prompt], costs: Sequence[int], budget: int) -> Iterator[Batch]:
    """A batch costs its contexts' tokens once, and its dearest prompt's for every prompt.

    A context's prompts stay together where they fit, and contexts of like length are neighbours.
    """
    by_context: Batch = defaultdict(list)
    for index, prompt in enumerate(prompts):
        by_context[prompt.context].append(index)
    batch: Batch = {}
    context_tokens = count = dearest = 0
    for context in sorted(by_context, key=len):
        for index in by_context[context]:
            added = 0 if context in batch else len(context)
            if batch and context_tokens + added + (count + 1) * max(dearest, costs[index]) > budget:
                yield batch
                batch, context_tokens, count, dearest, added = {}, 0, 0, 0, len(context)
            batch.setdefault(context, []).append(index)
            context_tokens, count = context_tokens + added, count + 1
            dearest = max(dearest, costs[index])
    if batch:
        yield batch


def runs_within(lengths: Sequence[int], budget: int) -> Iterator[slice]:
    """Consecutive runs whose lengths add up to at most `budget`, or that hold a single item."""
    start = total = 0
    for index, length in enumerate(lengths):
        if index > start and total + length > budget:
            yield slice(start, index)
            start, total = index, 0
        total += length
    if lengths:
        yield slice(start, len(lengths))
