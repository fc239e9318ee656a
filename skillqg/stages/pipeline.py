"""The stages, chained."""

from collections.abc import Sequence
from functools import cached_property

from skillqg.engine.hardware import choose_device, choose_precision
from skillqg.models.folder import open_model
from skillqg.models.generator import AnswerRequest, AskRequest, Generator
from skillqg.models.skill_extractor import SkillExtractor
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import Passage, Question, stable_id
from skillqg.skills import Skill
from skillqg.stages.answers import propose_answers
from skillqg.stages.candidate import Candidate, alive
from skillqg.stages.questions import ask_questions, best_questions, by_consensus
from skillqg.stages.select import select
from skillqg.stages.skills import allot, choose_skills
from skillqg.stages.verify import verify
from skillqg.tally import Tally
from skillqg.text.locate import as_written

# A passage that is still short of questions gets another round of attempts.
_ROUNDS = 3
_ATTEMPTS_PER_QUESTION = 4


class Pipeline:
    """Loads each model on first use. Load them before calling from several threads."""

    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        self.device = choose_device(options.device)
        self.precision = choose_precision(options.precision, self.device)

    @cached_property
    def generator(self) -> Generator:
        return Generator(open_model(self.options.model, "generator"), self.precision, self.device)

    @cached_property
    def extractor(self) -> SkillExtractor:
        folder = open_model(self.options.skill_model, "skill-extractor")
        return SkillExtractor(folder, self.precision, self.device)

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
        mixes = choose_skills(self.extractor, passages, options.skills)
        tried: dict[str, list[Candidate]] = {passage.id: [] for passage in passages}
        for round_number in range(_ROUNDS):
            fresh = []
            for passage, mix in zip(passages, mixes, strict=True):
                chosen, _ = select(alive(tried[passage.id]), options.per_passage)
                attempts = (options.per_passage - len(chosen)) * _ATTEMPTS_PER_QUESTION
                fresh += [Candidate(passage, skill) for skill in allot(mix, attempts)]
            earlier = [candidate for each in tried.values() for candidate in each]
            propose_answers(
                self.generator, fresh, earlier, self.options.seed * _ROUNDS + round_number
            )
            ask_questions(self.generator, alive(fresh), self.options.beams)
            verify(self.generator, alive(fresh), options.min_score)
            for candidate in fresh:
                tried[candidate.passage.id].append(candidate)
        return list(tried.values())

    def ask(self, requests: Sequence[tuple[str, str, Skill | None]]) -> list[str]:
        """A question for each passage, answer and skill. The model picks a skill that is `None`."""
        unlabelled = [(passage, answer) for passage, answer, skill in requests if skill is None]
        guessed = iter(self.generator.likeliest_skills(unlabelled))
        labelled = [
            AskRequest(passage, answer, skill or next(guessed))
            for passage, answer, skill in requests
        ]
        return [
            each.text for each, _ in best_questions(self.generator, labelled, self.options.beams)
        ]

    def answer(self, requests: Sequence[AnswerRequest]) -> list[str]:
        found = self.generator.answer(requests, self.options.beams)
        answers = [by_consensus(beams)[0].text for beams in found]
        return [
            as_written(answer, request.passage) or answer
            for request, answer in zip(requests, answers, strict=True)
        ]


def _record(candidate: Candidate) -> Question:
    passage = candidate.passage
    return Question(
        id=stable_id(passage.id, candidate.question),
        doc_id=passage.doc_id,
        passage_id=passage.id,
        passage=passage.text,
        question=candidate.question,
        answer=candidate.answer,
        skill=candidate.skill,
        evidence_start=candidate.evidence.start,
        evidence_end=candidate.evidence.end,
        score=round(candidate.score, 4),
        location=passage.location,
        metadata=passage.metadata,
    )
