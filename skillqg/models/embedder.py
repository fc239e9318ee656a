"""A pretrained encoder's token vectors, for metrics and for matching knowledge."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from skillqg.engine.batching import runs_within
from skillqg.engine.hardware import forward_tokens
from skillqg.models.pretrained import load_encoder
from skillqg.models.tokenizer import Tokenizer

# BERT's and RoBERTa's limit, less their two control tokens.
_WINDOW = 510


class Embedder:
    """Runs in fp32 everywhere, so that figures do not depend on the machine."""

    def __init__(self, name: str, device: torch.device, layers: int | None = None) -> None:
        self._model = load_encoder(name, layers).eval().to(device)
        self._tokenizer, self._device = Tokenizer(name), device

    @torch.inference_mode()
    def token_vectors(self, texts: Sequence[str]) -> list[Tensor]:
        """[tokens, features] for each text. The first and last rows are the control tokens'.

        A text that is too long is read in windows.
        """
        tokenizer = self._tokenizer
        windows = [
            [
                (*tokenizer.opening, *tokens[start : start + _WINDOW], tokenizer.end)
                for start in range(0, len(tokens) or 1, _WINDOW)
            ]
            for tokens in tokenizer.encode_all(texts)
        ]
        distinct = sorted({window for own in windows for window in own}, key=lambda w: (len(w), w))
        vectors = {}
        for run in runs_within([len(each) for each in distinct], forward_tokens(self._device)):
            rows = [torch.tensor(each, device=self._device) for each in distinct[run]]
            mask = pad_sequence([torch.ones_like(row) for row in rows], True)
            padded = pad_sequence(rows, True, self._model.config.pad_token_id or 0)
            states = self._model(padded, attention_mask=mask).last_hidden_state
            for window, state in zip(distinct[run], states, strict=True):
                vectors[window] = state[: len(window)]
        return [_rejoined([vectors[window] for window in own]) for own in windows]

    def text_vectors(self, texts: Sequence[str]) -> Tensor:
        """[texts, features] of length 1, pooled as sentence-transformers' models are."""
        means = [vectors.mean(0) for vectors in self.token_vectors(texts)]
        return torch.nn.functional.normalize(torch.stack(means), dim=1)


def _rejoined(windows: Sequence[Tensor]) -> Tensor:
    return torch.cat([windows[0][:1], *(each[1:-1] for each in windows), windows[-1][-1:]])
