"""The stages, chained."""

from collections.abc import Sequence

from skillqg.models.generator import AnswerRequest, AskRequest
from skillqg.options import GenerateOptions
from skillqg.records import Passage, Question, question_about
from skillqg.skills import Skill
from skillqg.stages.answers import answer_source, drop_repeated_answers
from skillqg.stages.candidate import Candidate, alive
from skillqg.stages.knowledge import informer
from skillqg.stages.questions import ask_questions, best_questions, by_consensus
from skillqg.stages.select import select
from skillqg.stages.skills import allot, choose_skills, draw
from skillqg.stages.toolkit import Toolkit
from skillqg.stages.unprompted import ask_unprompted, supply_answers
from skillqg.stages.verify import verify
from skillqg.tally import Tally
from skillqg.text.locate import as_written

# A passage that is still short of questions gets another round of attempts.
_ROUNDS = 3
_ATTEMPTS_PER_QUESTION = 4


class Pipeline(Toolkit):
    def generate(
        self, passages: Sequence[Passage], options: GenerateOptions
    ) -> tuple[list[Question], Tally]:
        tally = Tally(processed=len(passages))
        questions: list[Question] = []
        for tried in self.candidates(passages, options):
            chosen, repeats = select(alive(tried), options.per_passage)
            for candidate in alive(tried):
                if candidate not in chosen:
                    candidate.dropped = "repeat" if candidate in repeats else "more than asked for"
            tally.dropped.update(each.dropped for each in tried if each.dropped)
            tally.kept.update(str(each.skill) for each in chosen)
            tally.short_passages += len(chosen) < options.per_passage
            questions += map(_record, chosen)
        return questions, tally

    def candidates(
        self, passages: Sequence[Passage], options: GenerateOptions
    ) -> list[list[Candidate]]:
        """Every attempt on each passage, verified or dropped."""
        if "ask" not in self.generator.folder.info.tasks:
            asked = ask_unprompted(self.generator, passages, options, self.options)
            everything = alive(each for own in asked for each in own)
            supply_answers(self.able_to("ask"), everything, options.min_score)
            return asked
        mixes = choose_skills(self, passages, options.skills)
        find_answers = answer_source(self.generator, passages, self.options.seed)
        inform = informer(self)
        tried: dict[str, list[Candidate]] = {passage.id: [] for passage in passages}
        for round_number in range(_ROUNDS):
            fresh = []
            for passage, mix in zip(passages, mixes, strict=True):
                chosen, _ = select(alive(tried[passage.id]), options.per_passage)
                attempts = (options.per_passage - len(chosen)) * _ATTEMPTS_PER_QUESTION
                fresh += [Candidate(passage, skill) for skill in allot(mix, attempts)]
            earlier = [candidate for each in tried.values() for candidate in each]
            find_answers(fresh, self.options.seed * _ROUNDS + round_number)
            drop_repeated_answers(alive(fresh), earlier)
            ask_questions(self.generator, inform, alive(fresh), self.options.beams)
            verify(self.able_to("answer"), alive(fresh), options.min_score)
            for candidate in fresh:
                tried[candidate.passage.id].append(candidate)
        return list(tried.values())

    def overgenerate(
        self, passages: Sequence[Passage], answers: int
    ) -> list[tuple[AskRequest, str]]:
        """Every beam's question for up to `answers` answers a passage. Nothing is checked."""
        mixes = choose_skills(self, passages, list(Skill))
        tried = [
            Candidate(passage, skill)
            for passage, mix in zip(passages, mixes, strict=True)
            for skill in draw(mix, answers, f"{self.options.seed} {passage.id}")
        ]
        answer_source(self.generator, passages, self.options.seed)(tried, self.options.seed)
        wanted = dict.fromkeys(AskRequest(c.passage.text, c.answer, c.skill) for c in alive(tried))
        requests = informer(self)(list(wanted))
        found = self.generator.ask(requests, self.options.beams)
        return [(r, beam.text) for r, beams in zip(requests, found, strict=True) for beam in beams]

    def ask(self, requests: Sequence[tuple[str, str, Skill | None]]) -> list[str]:
        """A question for each passage, answer and skill. The model picks a skill that is `None`."""
        unlabelled = [(passage, answer) for passage, answer, skill in requests if skill is None]
        guessed = iter(self.able_to("propose").likeliest_skills(unlabelled) if unlabelled else ())
        labelled = [
            AskRequest(passage, answer, skill or next(guessed))
            for passage, answer, skill in requests
        ]
        found = best_questions(self.generator, informer(self)(labelled), self.options.beams)
        return [question.text for question, _ in found]

    def answer(self, requests: Sequence[AnswerRequest]) -> list[str]:
        found = self.generator.answer(requests, self.options.beams)
        answers = [by_consensus(beams)[0].text for beams in found]
        return [
            as_written(answer, request.passage) or answer
            for request, answer in zip(requests, answers, strict=True)
        ]


def _record(pair: Candidate) -> Question:
    knowledge = pair.knowledge or None
    return question_about(
        pair.passage, pair.question, pair.answer, pair.skill, pair.evidence, pair.score, knowledge
    )
