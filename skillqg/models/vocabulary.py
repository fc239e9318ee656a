"""A generator's shortlist: the tokens that it may write, given what it reads."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from skillqg.engine.shortlist import Shortlist
from skillqg.models.tokenizer import Tokenizer
from skillqg.text.words import stem, stems

SHORTLIST_FILE = "shortlist.json"


class WordForms:
    """Groups the tokens that spell one word in another case, spacing or inflection."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._keys = [stem(text.strip().lower()) for text in tokenizer.vocabulary]
        self._tokens = defaultdict(list)
        for token, key in enumerate(self._keys):
            if token not in tokenizer.control:
                self._tokens[key].append(token)

    def __call__(self, tokens: Sequence[int]) -> set[int]:
        # "Refunds" is two tokens, and neither is a form of the one token "refund".
        lowered = self._tokenizer.decode(tokens).lower()
        keys = {self._keys[token] for token in (*tokens, *self._tokenizer.encode(lowered))}
        keys.update(stems(lowered))
        return {form for key in keys for form in self._tokens.get(key, ())}


def capitalized_tokens(tokenizer: Tokenizer) -> dict[int, int]:
    """For each token of a lower-case word, that of the same word with a capital."""
    token_of = {text: token for token, text in enumerate(tokenizer.vocabulary)}
    return {
        token: token_of[text.title()]
        for text, token in token_of.items()
        if text.islower() and text.title() in token_of
    }


def save_shortlist(common: Iterable[int], folder: Path) -> None:
    text = json.dumps(sorted(common), separators=(",", ":"))
    (folder / SHORTLIST_FILE).write_text(text + "\n", encoding="utf-8")


def stored_shortlist(folder: Path) -> frozenset[int]:
    path = folder / SHORTLIST_FILE
    return frozenset(json.loads(path.read_bytes()) if path.exists() else ())


def load_shortlist(folder: Path, tokenizer: Tokenizer) -> Shortlist | None:
    common = stored_shortlist(folder)
    return Shortlist(common | {tokenizer.end}, WordForms(tokenizer)) if common else None
