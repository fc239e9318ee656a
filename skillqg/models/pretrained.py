"""Loading transformers' weights and tokenizers, by Hugging Face name or from a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from skillqg.engine.families import ENCODER_FAMILIES, SEQ2SEQ_FAMILIES, Model
from skillqg.errors import SkillQGError
from skillqg.models.folder import Kind, ModelFolder
from skillqg.models.lora import merge_adapter


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Silence transformers' load reports, and shorten its errors."""
    logging: Any = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise SkillQGError(f"{name}: cannot load this model: {cause}") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def load_config(name: str, kind: Kind) -> Any:
    with _loading(name):
        config = transformers.AutoConfig.from_pretrained(name)
    families = SEQ2SEQ_FAMILIES if kind == "generator" else ENCODER_FAMILIES
    if config.model_type not in families:
        raise SkillQGError(
            f"{name}: a {kind} must be a {' or '.join(families)} model, not {config.model_type}"
        )
    return config


def load_tokenizer(name: str) -> Any:
    with _loading(name):
        return transformers.AutoTokenizer.from_pretrained(name)


def load_weights(name: str, kind: Kind) -> Model:
    loader = transformers.AutoModelForSeq2SeqLM if kind == "generator" else transformers.AutoModel
    config = load_config(name, kind)
    with _loading(name):
        return loader.from_pretrained(name, config=config, dtype=torch.float32)


def load_merged(folder: ModelFolder) -> Model:
    """The folder's model as a plain transformers model, with any adapter merged in."""
    model = load_weights(folder.weights, folder.info.kind)
    if folder.info.base:
        with _loading(str(folder.path)):
            merge_adapter(model, folder.path)
    return model
