"""How a task becomes encoder and decoder tokens. Training and inference both use these.

Fields are separated by the end token, which no text can encode to, so no text can forge a field.
"""

from abc import ABC, abstractmethod
from functools import cache

from skillqg.engine.prompts import Prompt
from skillqg.models.folder import LayoutName
from skillqg.models.pretrained import load_config
from skillqg.models.tokenizer import Tokenizer
from skillqg.skills import Skill

Tokens = tuple[int, ...]

# A question or an answer is cut here when it is part of a prompt or a training target.
MAX_FIELD_TOKENS = 128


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

    @abstractmethod
    def propose(self, passage: Tokens, skill: Skill) -> Prompt: ...

    @abstractmethod
    def ask(self, passage: Tokens, answer: str, skill: Skill) -> Prompt: ...

    @abstractmethod
    def answer(self, passage: Tokens, question: str) -> Prompt: ...


class EncodeOnce(Layout):
    """The encoder sees only the passage, so one pass serves all of its tasks.

    Asking continues the sequence that proposed the answer, so training covers both in one.
    """

    def _prompt(self, passage: Tokens, task: Tokens) -> Prompt:
        return Prompt(self._opening + passage + self._end, self._start + task)

    def propose(self, passage: Tokens, skill: Skill) -> Prompt:
        return self._prompt(passage, self._cue(skill))

    def ask(self, passage: Tokens, answer: str, skill: Skill) -> Prompt:
        return self._prompt(passage, self._cue(skill) + self.field(answer) + self._cue(skill))

    def answer(self, passage: Tokens, question: str) -> Prompt:
        task = self._cue("Question") + self.field(question) + self._cue("Answer")
        return self._prompt(passage, task)


class Paper(Layout):
    """SkillQG's layout: everything goes into the encoder, which runs once for each question."""

    def _prompt(self, passage: Tokens, task: Tokens) -> Prompt:
        context = self._opening + self._cue("[CXT]") + passage + self._end + task + self._end
        return Prompt(context, self._start)

    def propose(self, passage: Tokens, skill: Skill) -> Prompt:
        return self._prompt(passage, self._cue(f"[SKL] {skill} Propose an answer:"))

    def ask(self, passage: Tokens, answer: str, skill: Skill) -> Prompt:
        task = self._cue("[ANS]") + self.field(answer) + self._cue(f"[SKL] {skill} Ask a question:")
        return self._prompt(passage, task)

    def answer(self, passage: Tokens, question: str) -> Prompt:
        task = self._cue("[QST]") + self.field(question) + self._cue("Answer the question:")
        return self._prompt(passage, task)


def load_layout(name: LayoutName, weights: str) -> Layout:
    start = load_config(weights, "generator").decoder_start_token_id
    return (EncodeOnce if name == "encode-once" else Paper)(Tokenizer(weights), start)
