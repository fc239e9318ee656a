"""The stages, chained."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from skillqg.models.generator import AnswerRequest, AskRequest
from skillqg.options import GenerateOptions
from skillqg.records import Passage, Question, question_about
from skillqg.skills import Skill
from skillqg.stages.answers import answer_source, drop_repeated_answers, taken_answers
from skillqg.stages.candidate import Candidate, Order, alive
from skillqg.stages.choices import MIN_SCORE_FOR_CHOICES, add_choices
from skillqg.stages.knowledge import informer
from skillqg.stages.questions import ask_questions, best_questions, by_consensus, keep_surest
from skillqg.stages.select import select
from skillqg.stages.skills import SkillMix, allot, choose_skills, draw
from skillqg.stages.toolkit import Toolkit
from skillqg.stages.unprompted import ask_unprompted, supply_answers
from skillqg.stages.verify import hold_to, round_trip, score_pairs
from skillqg.tally import Tally
from skillqg.text.locate import as_written

__all__ = ["Order", "Pipeline", "combined"]

# A passage that is still short of questions gets another round of attempts.
_ROUNDS = 3
_ATTEMPTS_PER_QUESTION = 2
# So that a passage's only question is also the best of several.
_FEWEST_FIRST_ATTEMPTS = 6


class Pipeline(Toolkit):
    def generate(
        self, passages: Sequence[Passage], options: GenerateOptions
    ) -> tuple[list[Question], Tally]:
        return combined(self.fulfil([Order(passage, options) for passage in passages]))

    def fulfil(self, orders: Sequence[Order]) -> list[tuple[list[Question], Tally]]:
        """Each order's questions and counts. All are worked on in one batch."""
        tried = self.candidates(orders)
        wanting_choices = []
        for order, own in zip(orders, tried, strict=True):
            chosen, repeats = select(alive(own), order.options.per_passage)
            for candidate in alive(own):
                if candidate not in chosen:
                    candidate.dropped = "repeat" if candidate in repeats else "more than asked for"
            if count := order.options.choices:
                wanting_choices += [(c, count) for c in chosen if c.score >= MIN_SCORE_FOR_CHOICES]
        if wanting_choices:
            add_choices(self.able_to("answer"), wanting_choices, self.options.seed)
        return list(map(_outcome, orders, tried))

    def candidates(self, orders: Sequence[Order]) -> list[list[Candidate]]:
        """Every attempt on each passage, verified or dropped."""
        if not orders:
            return []
        if "ask" not in self.generator.folder.info.tasks:
            asked = ask_unprompted(self.generator, orders, self.options)
            supply_answers(self.able_to("ask"), alive(each for own in asked for each in own))
            self._judge(orders, asked)
            return asked
        undecided = [(each.passage, each.options.skills) for each in orders if each.mix is None]
        decided = iter(choose_skills(self, undecided))
        mixes = [order.mix or next(decided) for order in orders]
        seed, inform = self.options.seed, informer(self)
        find_answers = answer_source(self, [order.passage for order in orders])
        tried: list[list[Candidate]] = [[] for _ in orders]
        for round_number in range(_ROUNDS):
            fresh = list(map(_attempts, orders, mixes, tried))
            everything = [each for own in fresh for each in own]
            find_answers(everything, seed * _ROUNDS + round_number)
            for own in fresh:
                drop_repeated_answers(alive(own))
            ask_questions(self.askers, inform, alive(everything), self.options.candidate_beams)
            for own in fresh:
                keep_surest(alive(own))
            round_trip(self.able_to("answer"), alive(everything))
            self._judge(orders, fresh)
            for own, earlier in zip(fresh, tried, strict=True):
                earlier += own
        return tried

    def _judge(self, orders: Sequence[Order], candidates: Sequence[Sequence[Candidate]]) -> None:
        if unscored := alive(each for own in candidates for each in own):
            score_pairs(self.verifier, unscored)
        for order, own in zip(orders, candidates, strict=True):
            hold_to(order, alive(own))

    def overgenerate(
        self, passages: Sequence[Passage], answers: int
    ) -> list[tuple[AskRequest, str]]:
        """Every beam's question for up to `answers` answers a passage. Nothing is checked."""
        mixes = choose_skills(self, [(passage, list(Skill)) for passage in passages])
        tried = [
            Candidate(passage, skill)
            for passage, mix in zip(passages, mixes, strict=True)
            for skill in draw(mix, answers, f"{self.options.seed} {passage.id}")
        ]
        answer_source(self, passages)(tried, self.options.seed)
        wanted = dict.fromkeys(AskRequest(c.passage.text, c.answer, c.skill) for c in alive(tried))
        requests = informer(self)(list(wanted))
        found = self.generator.ask(requests, self.options.search_beams)
        return [(r, beam.text) for r, beams in zip(requests, found, strict=True) for beam in beams]

    def with_skills(self, requests: Sequence[tuple[str, str, Skill | None]]) -> list[AskRequest]:
        """For each passage, answer and skill. The model picks a skill that is `None`."""
        unlabelled = [(passage, answer) for passage, answer, skill in requests if skill is None]
        guessed = iter(self.able_to("propose").likeliest_skills(unlabelled) if unlabelled else ())
        return [
            AskRequest(passage, answer, skill or next(guessed))
            for passage, answer, skill in requests
        ]

    def ask(self, requests: Sequence[AskRequest]) -> list[str]:
        found = best_questions(self.askers, informer(self)(requests), self.options.search_beams)
        return [question.text for question, _ in found]

    def answer(self, requests: Sequence[AnswerRequest]) -> list[str]:
        found = self.generator.answer(requests, self.options.search_beams)
        answers = [by_consensus(beams)[0].text for beams in found]
        return [
            as_written(answer, request.passage) or answer
            for request, answer in zip(requests, answers, strict=True)
        ]


def combined(outcomes: Iterable[tuple[list[Question], Tally]]) -> tuple[list[Question], Tally]:
    questions, total = list[Question](), Tally()
    for own, tally in outcomes:
        questions += own
        total.add(tally)
        total.notes += tally.notes
    return questions, total


def _attempts(order: Order, mix: SkillMix, tried: Sequence[Candidate]) -> list[Candidate]:
    chosen, _ = select(alive(tried), order.options.per_passage)
    attempts = (order.options.per_passage - len(chosen)) * _ATTEMPTS_PER_QUESTION
    if not tried:
        attempts = max(attempts, _FEWEST_FIRST_ATTEMPTS)
    return [
        Candidate(order.passage, skill, taken=order.avoid + taken_answers(skill, tried))
        for skill in allot(mix, attempts)
    ]


def _outcome(order: Order, tried: Sequence[Candidate]) -> tuple[list[Question], Tally]:
    chosen, passage = sorted(alive(tried), key=lambda each: each.evidence), order.passage
    tally = Tally(processed=1, short_passages=int(len(chosen) < order.options.per_passage))
    tally.kept.update(str(each.skill) for each in chosen)
    for each in tried:
        if each.dropped:
            pair = {"skill": each.skill, "question": each.question or None, "answer": each.answer}
            tally.drop(each.dropped, doc_id=passage.doc_id, passage_id=passage.id, **pair)
    return list(map(_record, chosen)), tally


def _record(pair: Candidate) -> Question:
    knowledge = pair.knowledge or None
    record = question_about(
        pair.passage, pair.question, pair.answer, pair.skill, pair.evidence, pair.score, knowledge
    )
    return replace(record, choices=pair.choices)
