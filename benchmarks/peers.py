"""Other ways to run a paper-layout model, with the search settings of `skillqg ask`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import ctranslate2
import torch

from skillqg.engine.hardware import has_fast_bf16
from skillqg.engine.prompts import Prompt
from skillqg.models.folder import ModelFolder
from skillqg.models.generator import MAX_NEW_TOKENS, AskRequest
from skillqg.models.layouts import load_layout
from skillqg.models.pretrained import load_merged, load_tokenizer

Ask = Callable[[Sequence[AskRequest]], list[str]]


class Peers:
    def __init__(self, folder: ModelFolder, beams: int, scratch: Path) -> None:
        self._beams, self._limit = beams, folder.info.max_passage_tokens
        self._layout = load_layout(folder.info.layout, folder.weights)
        self._tokenizer = load_tokenizer(folder.weights)
        self._model = load_merged(folder).eval()
        # CTranslate2's converter reads this key, which transformers no longer writes.
        self._model.config.normalize_before = False
        self._model.save_pretrained(scratch / "merged")
        self._tokenizer.save_pretrained(scratch / "merged")
        converter = ctranslate2.converters.TransformersConverter(str(scratch / "merged"))
        self._converted = converter.convert(str(scratch / "int8"), quantization="int8")

    def _prompts(self, requests: Sequence[AskRequest]) -> list[Prompt]:
        passages, answers, skills, _ = zip(*requests, strict=True)
        encoded = self._layout.tokenizer.encode_around(passages, answers, self._limit)
        return list(map(self._layout.ask, encoded, answers, skills))

    def ctranslate2_settings(self, cores: int) -> Iterator[tuple[str, Ask]]:
        for workers in sorted({1, max(1, cores // 2), cores}):
            threads = cores // workers
            translator = ctranslate2.Translator(
                self._converted, compute_type="int8", inter_threads=workers, intra_threads=threads
            )
            for batch in (8, 16):
                name = f"CTranslate2 int8, {workers} × {threads} threads, batches of {batch}"
                yield name, partial(self._translate, translator, batch)

    def _translate(
        self, translator: ctranslate2.Translator, batch: int, requests: Sequence[AskRequest]
    ) -> list[str]:
        prompts, spell = self._prompts(requests), self._tokenizer.convert_ids_to_tokens
        results = translator.translate_batch(
            [spell(list(prompt.context)) for prompt in prompts],
            # It supplies the decoder's first token itself, and sorts the inputs by length.
            [spell(list(prompt.prefix[1:])) for prompt in prompts],
            beam_size=self._beams,
            max_batch_size=batch,
            max_decoding_length=MAX_NEW_TOKENS,
        )
        number = self._tokenizer.convert_tokens_to_ids
        return [self._layout.tokenizer.decode(number(each.hypotheses[0])) for each in results]

    def transformers_setting(self) -> tuple[str, Ask]:
        bf16 = has_fast_bf16(torch.device("cpu"))
        self._model.to(torch.bfloat16 if bf16 else torch.float32)
        precision = "bf16" if bf16 else "fp32"
        return f"`transformers.generate` {precision}, sorted batches of 16", self._generate

    def _generate(self, requests: Sequence[AskRequest]) -> list[str]:
        prompts = self._prompts(requests)
        order = sorted(range(len(prompts)), key=lambda index: len(prompts[index].context))
        questions: dict[int, str] = {}
        for batch in (order[start : start + 16] for start in range(0, len(order), 16)):
            contexts = [list(prompts[index].context) for index in batch]
            rows = self._model.generate(
                **self._tokenizer.pad({"input_ids": contexts}, return_tensors="pt"),
                decoder_input_ids=torch.tensor([prompts[index].prefix for index in batch]),
                num_beams=self._beams,
                early_stopping=True,
                no_repeat_ngram_size=0,
                max_new_tokens=MAX_NEW_TOKENS,
            )
            questions.update(
                zip(batch, map(self._layout.tokenizer.decode, rows.tolist()), strict=True)
            )
        return [questions[index] for index in range(len(prompts))]
