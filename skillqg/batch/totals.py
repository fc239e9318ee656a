"""`--total`: a number of questions, spread evenly over a corpus."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from skillqg.batch.jobs import QuestionJob
from skillqg.records import Passage, Question
from skillqg.stages.pipeline import Order, Pipeline, combined
from skillqg.stages.skills import SkillMix, choose_skills, draw
from skillqg.tally import Tally

NOT_NEEDED = "not needed for the total"
_SPARES = 3
_ROUNDS = 6


class Share(NamedTuple):
    """A stretch of the corpus, and how many questions it owes."""

    passage: Passage
    # Its neighbours, which are tried if it gives too few.
    spares: list[Passage]
    questions: int


def shares(passages: Iterable[Passage], count: int, total: int, tally: Tally) -> Iterator[Share]:
    """`count` is the number of passages."""
    remaining, stretches = iter(passages), min(count, total)

    def part(whole: int, index: int) -> int:
        return whole * (index + 1) // stretches - whole * index // stretches

    for index in range(stretches):
        size = part(count, index)
        # From the middle, since a corpus often opens with a title page or a preface.
        start = max(0, min(size // 2, size - 1 - _SPARES))
        stretch = islice(remaining, size)
        first, *spares = [each for n, each in enumerate(stretch) if start <= n <= start + _SPARES]
        tally.skipped[NOT_NEEDED] += size - 1 - len(spares)
        yield Share(first, spares, part(total, index))


class TotalJob(QuestionJob[Share]):
    """What one share lacks, its spares make up, and then the shard's other passages."""

    divisible = False

    def run(self, pipeline: Pipeline, shard: Sequence[Share]) -> tuple[list[Question], Tally]:
        owed, most = sum(share.questions for share in shard), self.options.per_passage
        passages = {p.id: p for share in shard for p in (share.passage, *share.spares)}
        asked: dict[str, int] = {}
        done: dict[str, tuple[list[Question], Tally]] = {}
        wanted = {share.passage.id: min(share.questions, most) for share in shard}
        mixes = self._first_mixes(pipeline, shard)
        for _ in range(_ROUNDS):
            orders = [
                Order(
                    passages[key],
                    self.options.model_copy(update={"per_passage": count}),
                    mixes.pop(key, None),
                )
                for key, count in wanted.items()
            ]
            for key, outcome in zip(wanted, pipeline.fulfil(orders), strict=True):
                done[key] = max(outcome, done.get(key, outcome), key=lambda each: len(each[0]))
            asked |= wanted
            got = {key: len(questions) for key, (questions, _) in done.items()}
            if not (wanted := _further(shard, asked, got, owed - sum(got.values()), most)):
                break
        questions, tally = combined(done[key] for key in passages if key in done)
        tally.skipped[NOT_NEEDED] += len(passages) - len(done)
        return questions, tally

    def _first_mixes(self, pipeline: Pipeline, shard: Sequence[Share]) -> dict[str, SkillMix]:
        """Left to its best score, a passage's only question would nearly always be recall."""
        lone = [share.passage for share in shard if share.questions == 1 and share.spares]
        mixes = choose_skills(pipeline, [(passage, self.options.skills) for passage in lone])
        return {
            passage.id: dict.fromkeys(draw(mix, 1, f"{pipeline.options.seed} {passage.id}"), 1.0)
            for passage, mix in zip(lone, mixes, strict=True)
        }


def _further(
    shard: Sequence[Share], asked: dict[str, int], got: dict[str, int], missing: int, most: int
) -> dict[str, int]:
    """The passages to ask next, and how many questions each should have by then."""
    wanted: dict[str, int] = {}
    for share in shard:
        lacks = share.questions - sum(got.get(p.id, 0) for p in (share.passage, *share.spares))
        spare = next((each.id for each in share.spares if each.id not in asked), None)
        if spare and (count := min(lacks, missing, most)) > 0:
            wanted[spare] = count
            missing -= count
    willing = {key: count for key, count in got.items() if count == asked[key]}
    for _ in range(missing):
        key = min(willing, key=willing.__getitem__, default=None)
        if key is None or willing[key] >= most:
            break
        wanted[key] = willing[key] = willing[key] + 1
    return wanted
