"""Training questions a second of `skillqg train`, beside `Seq2SeqTrainer` in the paper layout.

Both teach BART-base to ask, from the same examples, with the same adapter and about as many
updates. Times run from the first step to the end of a validation; ours also holds a checkpoint.
"""

import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
import typer
from torch import nn

from benchmarks.measuring import CPU, print_table, timed
from benchmarks.workloads import asking_recipe, sample_of
from skillqg.datasets.example import Example
from skillqg.engine.hardware import Precision, has_fast_bf16, has_fast_int8
from skillqg.engine.memory import keep_freed_memory
from skillqg.models.layouts import load_layout
from skillqg.models.lora import LoraLinear, add_adapter
from skillqg.models.pretrained import load_tokenizer, load_weights
from skillqg.training.recipe import Recipe
from skillqg.training.run import train

# Our updates have 8 passages, with about two questions each.
_UPDATE_ROWS = 16


def _ours(recipe: Recipe, output: Path) -> tuple[float, float]:
    lines: list[tuple[float, str]] = []
    train(recipe, output, show=lambda line: lines.append((time.perf_counter(), line)))
    (started, _), *_, (ended, last), _ = lines
    return ended - started, float(re.findall(r"validation loss (\S+)", last)[0])


def _with_peft_adapter(recipe: Recipe) -> Any:
    assert recipe.lora
    base = str(recipe.base)
    add_adapter(ours := load_weights(base, "generator"), **dict(recipe.lora))
    layers = [name for name, layer in ours.named_modules() if isinstance(layer, LoraLinear)]
    off: dict[str, Any] = dict.fromkeys(
        ("dropout", "attention_dropout", "activation_dropout"), recipe.dropout
    )
    model: nn.Module = transformers.AutoModelForSeq2SeqLM.from_pretrained(base, **off)
    config = peft.LoraConfig(
        r=recipe.lora.rank, lora_alpha=int(recipe.lora.alpha), target_modules=layers
    )
    return peft.get_peft_model(model, config)


def _paper_rows(examples: Sequence[Example], recipe: Recipe) -> list[dict[str, list[int]]]:
    layout, rows = load_layout("paper", str(recipe.base)), []
    for passage, question, answer, skill, *_ in examples:
        (tokens,) = layout.tokenizer.encode_around([passage], [answer], recipe.max_passage_tokens)
        context, prefix = layout.ask(tokens, answer, skill)
        rows.append({"input_ids": list(context), "labels": [*prefix[1:], *layout.field(question)]})
    return rows


def _theirs(
    recipe: Recipe, rows: Sequence[dict[str, list[int]]], batch: int, scratch: Path
) -> tuple[float, Any]:
    model = _with_peft_adapter(recipe)
    arguments = transformers.Seq2SeqTrainingArguments(
        str(scratch),
        per_device_train_batch_size=batch,
        gradient_accumulation_steps=_UPDATE_ROWS // batch,
        train_sampling_strategy="group_by_length",
        num_train_epochs=1,
        learning_rate=recipe.learning_rate,
        bf16=recipe.precision is Precision.BF16,
        use_cpu=True,
        save_strategy="no",
        disable_tqdm=True,
    )
    collator = transformers.DataCollatorForSeq2Seq(load_tokenizer(str(recipe.base)), model)
    trainer = transformers.Seq2SeqTrainer(model, arguments, collator, rows)
    trainer.remove_callback(transformers.PrinterCallback)
    return trainer.train().metrics["train_runtime"], model


@torch.inference_mode()
def _validation_loss(model: Any, rows: Sequence[dict[str, list[int]]], same: Precision) -> float:
    """As ours is taken: a mean over the questions' tokens, without the opening one."""
    losses = []
    for row in rows:
        batch = {name: torch.tensor([tokens]) for name, tokens in row.items()}
        with torch.autocast("cpu", enabled=same is Precision.BF16):
            logits = model.eval()(**batch).logits[0, 1:].float()
        losses.append(nn.functional.cross_entropy(logits, batch["labels"][0, 1:], reduction="none"))
    return float(torch.cat(losses).mean())


def main(fairytaleqa: Path, passages: int = 96) -> None:
    keep_freed_memory()
    transformers.logging.disable_progress_bar()
    examples, held_out = (
        sample_of(fairytaleqa, "train", passages),
        sample_of(fairytaleqa, "val", 12),
    )
    same = Precision.BF16 if has_fast_bf16(CPU) else Precision.FP32
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        recipe, results = asking_recipe(examples, held_out, scratch), {}
        for precision in [Precision.INT8] * has_fast_int8(CPU) + [same]:
            recipe = recipe.model_copy(update={"precision": precision})
            results[f"skillqg {precision}, encode once"] = _ours(recipe, scratch / precision)
        rows = _paper_rows(examples, recipe)
        trials = {n: _theirs(recipe, rows[:_UPDATE_ROWS], n, scratch)[0] for n in (1, 2, 4, 16)}
        batch = min(trials, key=trials.__getitem__)
        training, model = _theirs(recipe, rows, batch, scratch)
    validating, loss = timed(_validation_loss, model, _paper_rows(held_out, recipe), same)
    seconds = training + validating
    results[f"`Seq2SeqTrainer` {same}, paper layout, passes of {batch}"] = seconds, loss
    print_table(
        f"Training: {len(examples)} questions on {passages} passages",
        ["System", "Questions a second", "Ratio", "Validation loss"],
        (
            (name, f"{len(examples) / own:.2f}", f"{seconds / own:.2f}x", f"{loss:.2f}")
            for name, (own, loss) in results.items()
        ),
    )


if __name__ == "__main__":
    typer.run(main)
