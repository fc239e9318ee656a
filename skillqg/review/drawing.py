"""Drawing a study's items from the systems' outputs, by seed."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache
from heapq import nsmallest
from itertools import pairwise

from skillqg.errors import SkillQGError
from skillqg.records import stable_id
from skillqg.review.items import Item, Origin, Shown, Side
from skillqg.review.systems import Output
from skillqg.review.tasks import Task
from skillqg.text.sentences import sentence_spans
from skillqg.text.words import words

Pair = tuple[Output, Output]

# Within a passage, questions are paired by the first of these on which they agree.
_LIKENESSES: tuple[Callable[[Output], Hashable], ...] = (
    lambda output: (_wording(output.answer), output.skill),
    lambda output: _wording(output.answer),
    lambda output: output.skill,
    lambda output: None,
)
_NOTHING_FOR = {
    Task.COMPARE: "it needs two inputs that ask different questions about the same passages",
    Task.KNOWLEDGE: "no row has a 'knowledge' column with text in it",
}


def _wording(text: str) -> str:
    """Other tools change a text's case, spacing and punctuation."""
    return " ".join(words(text)) or text


class Draw:
    """Up to `sample` items for each system and task. The first system is the baseline."""

    def __init__(self, outputs: Mapping[str, Sequence[Output]], sample: int, seed: int) -> None:
        # Answers that only some systems give would tell the systems apart.
        answered = all(any(each.answer for each in rows) for rows in outputs.values())
        self._outputs = {
            name: rows if answered else [each._replace(answer="") for each in rows]
            for name, rows in outputs.items()
        }
        self._sample, self._seed = sample, seed
        self._passage_key = cache(lambda passage: stable_id(_wording(passage)))
        # Each system's pairs with the baseline, before sampling.
        self.different_pairs: Counter[str] = Counter()
        self.identical_pairs: Counter[str] = Counter()

    def items(self, tasks: Sequence[Task] | None) -> list[Item]:
        """Of `tasks`, or of every task that the outputs allow."""
        has_skills = any(each.skill for rows in self._outputs.values() for each in rows)
        items = []
        for task in tasks or [task for task in Task if has_skills or task is not Task.SKILL]:
            drawn = list(self._comparisons()) if task is Task.COMPARE else self._singles(task)
            if tasks and not drawn:
                raise SkillQGError(f"nothing to judge in the task {task}: {_NOTHING_FOR[task]}")
            random.Random(f"{self._seed} {task}").shuffle(drawn)
            items += drawn
        return items

    def _rank(self, output: Output) -> str:
        """Systems that were given the same passages and answers get the same sample of them."""
        topic = _wording(output.answer or output.question)
        return stable_id(self._seed, self._passage_key(output.passage), topic)

    def _singles(self, task: Task) -> list[Item]:
        items: dict[str, Item] = {}
        for system, outputs in self._outputs.items():
            usable = (each for each in outputs if each.knowledge or task is not Task.KNOWLEDGE)
            for output in nsmallest(self._sample, dict.fromkeys(usable), key=self._rank):
                shown = _shown([output], output.knowledge if task is Task.KNOWLEDGE else "")
                blank = Item(task=task, shown=shown, origins=[])
                items.setdefault(shown.model_dump_json(), blank).origins.append(
                    Origin(system=system, skill=output.skill, evidence=_evidence(output))
                )
        return list(items.values())

    def _comparisons(self) -> Iterator[Item]:
        baseline, *others = self._outputs
        for system in others:
            pairs = self._pairs(self._outputs[baseline], self._outputs[system])
            different = [pair for pair in pairs if _side(pair[0]) != _side(pair[1])]
            self.different_pairs[system] = len(different)
            self.identical_pairs[system] = len(pairs) - len(different)
            chosen = nsmallest(self._sample, different, key=lambda pair: self._rank(pair[0]))
            # Raters lean to one side, so each system gets each side equally often.
            sides = random.Random(f"{self._seed} sides {others.index(system)}")
            sides.shuffle(chosen)
            for turn, (ours, theirs) in enumerate(chosen, sides.randrange(2)):
                step = 1 if turn % 2 else -1
                shown = _shown([ours, theirs._replace(passage=ours.passage)][::step])
                origins = [Origin(system=name) for name in (baseline, system)][::step]
                yield Item(task=Task.COMPARE, shown=shown, origins=origins)

    def _pairs(self, ours: Sequence[Output], theirs: Sequence[Output]) -> list[Pair]:
        """Each output is in one pair at most."""
        pairs = []
        ours, theirs = list(dict.fromkeys(ours)), list(dict.fromkeys(theirs))
        for likeness in _LIKENESSES:
            waiting: dict[Hashable, list[Output]] = defaultdict(list)
            for output in reversed(theirs):
                waiting[self._passage_key(output.passage), likeness(output)].append(output)
            unpaired = []
            for output in ours:
                if alike := waiting.get((self._passage_key(output.passage), likeness(output))):
                    pairs.append((output, alike.pop()))
                else:
                    unpaired.append(output)
            ours, theirs = unpaired, [each for left in waiting.values() for each in reversed(left)]
        return pairs


def _side(output: Output) -> Side:
    return Side(question=output.question, answer=output.answer)


def _shown(outputs: Sequence[Output], knowledge: str = "") -> Shown:
    passage = outputs[0].passage
    spans = sentence_spans(passage)
    cuts = [*(span.start for span in spans), spans[-1].end]
    sentences = [passage[start:end] for start, end in pairwise(cuts)]
    return Shown(sentences=sentences, sides=list(map(_side, outputs)), knowledge=knowledge)


def _evidence(output: Output) -> list[int]:
    start, end = output.evidence or (0, 0)
    spans = enumerate(sentence_spans(output.passage))
    return [number for number, span in spans if max(start, span.start) < min(end, span.end)]
