"""How a task becomes encoder and decoder tokens. Training and inference both use these.

Fields are separated by the end token, which no text can encode to, so no text can forge a field.
"""

from abc import ABC, abstractmethod
from functools import cache
from typing import NamedTuple

from skillqg.engine.prompts import Prompt
from skillqg.models.folder import LayoutName
from skillqg.models.pretrained import load_config
from skillqg.models.tokenizer import Tokenizer, shared_tokenizer
from skillqg.skills import Skill

Tokens = tuple[int, ...]

# A question or an answer is cut here when it is part of a prompt or a training target.
MAX_FIELD_TOKENS = 128
MAX_KNOWLEDGE_TOKENS = 128
# A passage's questions in a row, as Binte et al. (2024) limit them.
MAX_SERIES_TOKENS = 64


class Layout(ABC):
    def __init__(self, tokenizer: Tokenizer, decoder_start: int) -> None:
        self.tokenizer = tokenizer
        self._opening = tokenizer.opening
        self._start = (decoder_start, *tokenizer.opening)
        self._end = (tokenizer.end,)
        self._cue = cache(tokenizer.encode)

    def field(self, text: str) -> Tokens:
        """A question or an answer, closed by the end token."""
        return self.tokenizer.encode(text)[:MAX_FIELD_TOKENS] + self._end

    def _augmented(self, passage: Tokens, knowledge: str) -> Tokens:
        """The paper's Aug(c, f, k). Knowledge has a limit of its own, so it crowds nothing out."""
        return (
            passage + self.tokenizer.encode(knowledge)[:MAX_KNOWLEDGE_TOKENS]
            if knowledge
            else passage
        )

    @abstractmethod
    def propose(self, passage: Tokens, skill: Skill) -> Prompt: ...

    @abstractmethod
    def ask(self, passage: Tokens, answer: str, skill: Skill, knowledge: str = "") -> Prompt: ...

    @abstractmethod
    def answer(self, passage: Tokens, question: str) -> Prompt: ...

    @abstractmethod
    def ask_freely(self, passage: Tokens, many: bool) -> Prompt: ...


class EncodeOnce(Layout):
    """The encoder sees only the passage, so one pass serves all of its tasks.

    Asking continues the sequence that proposed the answer, so training covers both in one.
    """

    def _prompt(self, passage: Tokens, task: Tokens) -> Prompt:
        return Prompt(self._opening + passage + self._end, self._start + task)

    def propose(self, passage: Tokens, skill: Skill) -> Prompt:
        return self._prompt(passage, self._cue(skill))

    def ask(self, passage: Tokens, answer: str, skill: Skill, knowledge: str = "") -> Prompt:
        task = self._cue(skill) + self.field(answer) + self._cue(skill)
        return self._prompt(self._augmented(passage, knowledge), task)

    def answer(self, passage: Tokens, question: str) -> Prompt:
        task = self._cue("Question") + self.field(question) + self._cue("Answer")
        return self._prompt(passage, task)

    def ask_freely(self, passage: Tokens, many: bool) -> Prompt:
        return self._prompt(passage, self._cue("Questions:" if many else "Ask:"))


class Cues(NamedTuple):
    """What comes before each field of the paper layout, and whether the task is spelled out."""

    context: str
    answer: str
    skill: str
    question: str
    instructed: bool


_PAPER_CUES: dict[LayoutName, Cues] = {
    "paper": Cues("[CXT]", "[ANS]", "[SKL]", "[QST]", True),
    # The paper's ablations M1, M2 and M3.
    "concat-only": Cues("", "", "", "", False),
    "symbol-only": Cues("[CXT]", "[ANS]", "[SKL]", "[QST]", False),
    "prompt-only": Cues("Context:", "Answer:", "Skill:", "Question:", True),
}


class Paper(Layout):
    """SkillQG's layout: everything goes into the encoder, which runs once for each question."""

    def __init__(self, tokenizer: Tokenizer, decoder_start: int, cues: Cues) -> None:
        super().__init__(tokenizer, decoder_start)
        self._cues = cues
        # The end token is a symbol too, so the layouts without symbols go without it.
        self._separator = self._end if cues.context.startswith("[") else ()

    def _prompt(self, passage: Tokens, task: Tokens, instruction: str) -> Prompt:
        opening = self._opening + self._cue(self._cues.context)
        closing = self._cue(instruction * self._cues.instructed) + self._end
        return Prompt(opening + passage + self._separator + task + closing, self._start)

    def _given(self, cue: str, text: str) -> Tokens:
        return self._cue(cue) + self.field(text)[:-1] + self._separator

    def _skill(self, skill: Skill) -> Tokens:
        return self._cue(f"{self._cues.skill} {skill}")

    def propose(self, passage: Tokens, skill: Skill) -> Prompt:
        return self._prompt(passage, self._skill(skill), "Propose an answer:")

    def ask(self, passage: Tokens, answer: str, skill: Skill, knowledge: str = "") -> Prompt:
        task = self._given(self._cues.answer, answer) + self._skill(skill)
        return self._prompt(self._augmented(passage, knowledge), task, "Ask a question:")

    def answer(self, passage: Tokens, question: str) -> Prompt:
        task = self._given(self._cues.question, question)
        return self._prompt(passage, task, "Answer the question:")

    def ask_freely(self, passage: Tokens, many: bool) -> Prompt:
        return self._prompt(passage, (), "Ask questions:" if many else "Ask a question:")


def load_layout(name: LayoutName, weights: str) -> Layout:
    tokenizer = shared_tokenizer(weights)
    start = load_config(weights, "generator").decoder_start_token_id
    if name == "encode-once":
        return EncodeOnce(tokenizer, start)
    return Paper(tokenizer, start, _PAPER_CUES[name])
