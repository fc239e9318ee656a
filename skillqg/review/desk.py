"""What one rater may see and do. Nothing that it returns has a place for an item's origin."""

from pydantic import BaseModel

from skillqg.errors import SkillQGError
from skillqg.review.items import Item, Shown
from skillqg.review.store import Store
from skillqg.review.tasks import EVIDENCE, FORMS, Answer, Task
from skillqg.review.verdicts import Verdict, verdicts


class Entry(BaseModel):
    """An item's place in a rater's list."""

    id: int
    task: Task
    done: bool


class Sheet(BaseModel):
    """An item with the rater's answers, or with the settled ones."""

    id: int
    task: Task
    shown: Shown
    answers: dict[str, Answer]
    missing: list[str]
    locked: bool = False
    # When settling: the raters' answers by disputed aspect, and the sentences that each marked.
    votes: dict[str, dict[str, str]] = {}
    evidence: dict[str, list[int]] = {}


class Desk:
    def __init__(self, store: Store, rater: str) -> None:
        self._store, self._rater = store, rater

    def entries(self) -> list[Entry]:
        done = {number for number, rater in self._finished() if rater == self._rater}
        items = self._store.items.items()
        return [Entry(id=number, task=item.task, done=number in done) for number, item in items]

    def sheet(self, number: int) -> Sheet:
        item = self._item(number)
        answers = self._store.judgements(number)[number].get(self._rater, {})
        return Sheet(
            id=number,
            task=item.task,
            shown=item.shown,
            answers=answers,
            missing=FORMS[item.task].missing(answers),
            locked=self._store.is_locked(number, self._rater),
        )

    def judge(self, number: int, aspect: str, answer: Answer) -> Sheet:
        checked = _checked(self._item(number), aspect, answer)
        if not self._store.judge(number, self._rater, aspect, checked):
            raise SkillQGError("settling has begun on this item, so your answers to it are final")
        return self.sheet(number)

    def begin_settling(self) -> list[Entry]:
        """The disputed items that this rater has finished.

        It locks the finished answers to them: a change of mind after seeing another's answer
        would count as independent agreement.
        """
        finished, entries = self._finished(), dict[int, Entry]()
        for verdict in verdicts(self._store):
            if verdict.is_disputed and (verdict.number, self._rater) in finished:
                blank = Entry(id=verdict.number, task=verdict.item.task, done=True)
                entries.setdefault(verdict.number, blank).done &= verdict.settled is not None
        self._store.lock(each for each in finished if each[0] in entries)
        return list(entries.values())

    def dispute(self, number: int) -> Sheet:
        item, disputed = self._item(number), self._disputed(number)
        return Sheet(
            id=number,
            task=item.task,
            shown=item.shown,
            answers={each.aspect: each.settled for each in disputed if each.settled},
            missing=[each.aspect for each in disputed if not each.settled],
            votes={each.aspect: each.votes for each in disputed},
            evidence=disputed[0].evidence if disputed else {},
        )

    def settle(self, number: int, aspect: str, answer: Answer) -> Sheet:
        checked = _checked(self._item(number), aspect, answer)
        if aspect not in (each.aspect for each in self._disputed(number)):
            raise SkillQGError(f"there is no disagreement on {aspect} to settle")
        self._store.settle(number, self._rater, aspect, str(checked))
        return self.dispute(number)

    def _item(self, number: int) -> Item:
        if number not in self._store.items:
            raise SkillQGError("the study has no such item")
        return self._store.items[number]

    def _finished(self) -> set[tuple[int, str]]:
        return {
            (number, rater)
            for number, by_rater in self._store.judgements().items()
            for rater, answers in by_rater.items()
            if not FORMS[self._store.items[number].task].missing(answers)
        }

    def _disputed(self, number: int) -> list[Verdict]:
        if not self._store.is_locked(number, self._rater):
            raise SkillQGError("finish this item and begin settling to see the others' answers")
        return [each for each in verdicts(self._store, number) if each.is_disputed]


def _checked(item: Item, aspect: str, answer: Answer) -> Answer:
    form = FORMS[item.task]
    if aspect == EVIDENCE and form.asks_for_evidence:
        count = len(item.shown.sentences)
        if isinstance(answer, str) or not all(0 <= each < count for each in answer):
            raise SkillQGError(f"the evidence is a list of sentence numbers from 0 to {count - 1}")
        return sorted(set(answer))
    options = {each.name: [option.value for option in each.options] for each in form.aspects}
    if aspect not in options:
        raise SkillQGError(f"this item's aspects are {', '.join(options)}")
    if answer not in options[aspect]:
        raise SkillQGError(f"the answers to {aspect} are {', '.join(options[aspect])}")
    return answer
