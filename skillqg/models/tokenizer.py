"""Text to tokens and back. Users' text never becomes a control token."""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from skillqg.engine.prompts import Hypothesis
from skillqg.models.pretrained import load_tokenizer
from skillqg.storage.s3 import SCHEME
from skillqg.text.cutting import window

# The training data has straight quotes, and byte-level vocabularies spend two tokens on curly ones.
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Text(NamedTuple):
    text: str
    log_prob: float
    tokens: int
    # False when the text was cut off at the length limit.
    complete: bool

    @property
    def mean_log_prob(self) -> float:
        return self.log_prob / self.tokens


class Tokenizer:
    def __init__(self, name: str) -> None:
        pretrained = load_tokenizer(name)
        self._backend = pretrained.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True
        added = self._backend.get_added_tokens_decoder()
        self.control = frozenset(token for token, entry in added.items() if entry.special)
        self._forbidden = self.control - {pretrained.unk_token_id}
        # GPT-2 frames a text with nothing.
        *opening, self.end = self._backend.encode("").ids or [pretrained.eos_token_id]
        self.opening = tuple(opening)

    def encode_all(self, texts: Sequence[str], spaced: bool = True) -> list[tuple[int, ...]]:
        """With a leading space, a word has the same tokens at the start of a text as inside it."""
        joined = (" ".join(text.split()).translate(_STRAIGHT_QUOTES) for text in texts)
        encodings = self._backend.encode_batch_fast(
            [f" {text}" if text and spaced else text for text in joined], add_special_tokens=False
        )
        return [self._spell_out_controls(encoding.ids) for encoding in encodings]

    def _spell_out_controls(self, tokens: list[int]) -> tuple[int, ...]:
        """T5's control tokens are also pieces of its vocabulary, so text can match them."""
        if self._forbidden.isdisjoint(tokens):
            return tuple(tokens)
        spelled: list[int] = []
        for token in tokens:
            if token in self._forbidden:
                letters = map(self._backend.model.tokenize, self._backend.id_to_token(token))
                spelled += [piece.id for pieces in letters for piece in pieces]
            else:
                spelled.append(token)
        return tuple(spelled)

    def encode(self, text: str) -> tuple[int, ...]:
        return self.encode_all([text])[0]

    def encode_framed(
        self, texts: Sequence[str], limit: int, spaced: bool = True
    ) -> list[tuple[int, ...]]:
        """The first `limit` tokens of each text, between the model's opening and end tokens."""
        return [
            (*self.opening, *tokens[:limit], self.end) for tokens in self.encode_all(texts, spaced)
        ]

    def count(self, texts: Sequence[str]) -> list[int]:
        # In pieces, since a whole book's encodings take many times its size.
        pieces = (texts[start : start + 1024] for start in range(0, len(texts), 1024))
        return [len(tokens) for piece in pieces for tokens in self.encode_all(piece)]

    def encode_around(
        self, passages: Sequence[str], focuses: Sequence[str], limit: int
    ) -> list[tuple[int, ...]]:
        """Encode each passage or, where it is too long, the part that holds its focus."""
        distinct = list(dict.fromkeys(passages))
        whole = dict(zip(distinct, self.encode_all(distinct), strict=True))
        return [
            whole[passage]
            if len(whole[passage]) <= limit
            else self.encode(window(passage, focus, self.count, limit).of(passage))[:limit]
            for passage, focus in zip(passages, focuses, strict=True)
        ]

    def decode(self, tokens: Sequence[int]) -> str:
        text: str = self._backend.decode([token for token in tokens if token not in self.control])
        return text.strip()

    def text_of(self, hypothesis: Hypothesis, stops: Collection[int] = ()) -> Text:
        tokens, log_prob = hypothesis
        complete = tokens[-1] == self.end or tokens[-1] in stops
        return Text(self.decode(tokens), log_prob, len(tokens), complete)

    @cached_property
    def vocabulary(self) -> list[str]:
        """The text of every token, by id."""
        singles = [[token] for token in range(self._backend.get_vocab_size())]
        return list(self._backend.decode_batch(singles))


_named = lru_cache(4)(Tokenizer)


def shared_tokenizer(name: str) -> Tokenizer:
    """Loading one takes a quarter of a second. A folder's is loaded anew, since it may change."""
    return Tokenizer(name) if name.startswith(SCHEME) or Path(name).exists() else _named(name)
