"""Other ways to run our models: CTranslate2, and `transformers.generate`."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2
import torch
import transformers

from benchmarks.measuring import CORES, CPU
from skillqg.engine.families import Model
from skillqg.engine.hardware import has_fast_bf16
from skillqg.engine.prompts import Prompt
from skillqg.models.folder import ModelFolder
from skillqg.models.generator import MAX_NEW_TOKENS, AskRequest
from skillqg.models.layouts import Tokens, load_layout
from skillqg.models.pretrained import load_merged, load_tokenizer

PAPER_LAYOUT = str(Path(__file__).parent / "paper-layout")

# Takes prompts and CTranslate2's search settings, and gives each prompt's hypotheses.
Translate = Callable[..., list[list[Tokens]]]


def converted(model: Model, tokenizer_name: str, scratch: Path) -> str:
    """A folder under `scratch` with CTranslate2's int8 form of the model."""
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    folder = Path(tempfile.mkdtemp(dir=scratch))
    model.save_pretrained(folder)
    load_tokenizer(tokenizer_name).save_pretrained(folder)
    converter = ctranslate2.converters.TransformersConverter(str(folder))
    return str(converter.convert(str(folder / "int8"), quantization="int8"))


def thread_settings() -> Iterator[tuple[str, dict[str, Any]]]:
    for workers in sorted({1, max(1, CORES // 2), CORES}):
        threads = CORES // workers
        name = f"CTranslate2 int8, {workers} × {threads} threads"
        yield name, {"compute_type": "int8", "inter_threads": workers, "intra_threads": threads}


class PaperLayoutPeers:
    def __init__(self, folder: ModelFolder, scratch: Path) -> None:
        self._limit = folder.info.max_passage_tokens
        self.layout = load_layout(folder.info.layout, folder.weights)
        self._tokenizer = load_tokenizer(folder.weights)
        self._model = load_merged(folder).eval()
        # CTranslate2's converter reads this key, which transformers no longer writes.
        self._model.config.normalize_before = False
        self._converted = converted(self._model, folder.weights, scratch)

    def passages(self, texts: Sequence[str], focuses: Sequence[str]) -> list[Tokens]:
        return self.layout.tokenizer.encode_around(texts, focuses, self._limit)

    def ask_prompts(self, requests: Sequence[AskRequest]) -> list[Prompt]:
        passages, answers, skills, _ = zip(*requests, strict=True)
        return list(map(self.layout.ask, self.passages(passages, answers), answers, skills))

    def ctranslate2_settings(self, warm_up: Sequence[Prompt]) -> Iterator[tuple[str, Translate]]:
        for name, threads in thread_settings():
            translator = ctranslate2.Translator(self._converted, **threads)
            self._translate(translator, 1, warm_up)
            for batch in (8, 16, 32):
                yield f"{name}, batches of {batch}", partial(self._translate, translator, batch)

    def _translate(
        self, translator: Any, batch: int, prompts: Sequence[Prompt], **search: Any
    ) -> list[list[Tokens]]:
        spell, number = self._tokenizer.convert_ids_to_tokens, self._tokenizer.convert_tokens_to_ids
        results = translator.translate_batch(
            [spell(list(prompt.context)) for prompt in prompts],
            # It supplies the decoder's first token itself, and sorts the inputs by length.
            [spell(list(prompt.prefix[1:])) for prompt in prompts],
            max_batch_size=batch,
            **{"max_decoding_length": MAX_NEW_TOKENS} | search,
        )
        return [[tuple(number(each)) for each in result.hypotheses] for result in results]

    def transformers_setting(self) -> tuple[str, Translate]:
        bf16 = has_fast_bf16(CPU)
        self._model.to(torch.bfloat16 if bf16 else torch.float32)
        precision = "bf16" if bf16 else "fp32"
        return f"`transformers.generate` {precision}, sorted batches of 16", self._generate

    def _generate(self, prompts: Sequence[Prompt], beam_size: int) -> list[list[Tokens]]:
        order = sorted(range(len(prompts)), key=lambda index: len(prompts[index].context))
        found: dict[int, Tokens] = {}
        for batch in (order[start : start + 16] for start in range(0, len(order), 16)):
            contexts = [list(prompts[index].context) for index in batch]
            rows = self._model.generate(
                **self._tokenizer.pad({"input_ids": contexts}, return_tensors="pt"),
                decoder_input_ids=torch.tensor([prompts[index].prefix for index in batch]),
                num_beams=beam_size,
                early_stopping=True,
                no_repeat_ngram_size=0,
                max_new_tokens=MAX_NEW_TOKENS,
            )
            found.update(zip(batch, map(tuple, rows.tolist()), strict=True))
        return [[found[index]] for index in range(len(prompts))]
