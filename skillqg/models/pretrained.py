"""Loading transformers' weights and tokenizers, by Hugging Face name or from a folder.

With `SKILLQG_MODELS` set, names are looked up there and nowhere else.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError

from skillqg.download.store import stored
from skillqg.engine.families import CAUSAL_FAMILIES, ENCODER_FAMILIES, SEQ2SEQ_FAMILIES, Model
from skillqg.errors import SkillQGError
from skillqg.models.folder import Kind, ModelFolder
from skillqg.models.lora import merge_adapter
from skillqg.storage.locations import local_folder, locate
from skillqg.storage.s3 import SCHEME

_NEEDED_FILES = ("config.json", "tokenizer.json", "model.safetensors")

Role = Kind | Literal["language model"]
# The families and the transformers class that can serve in each role.
_ARCHITECTURES: dict[Role, tuple[Collection[str], str]] = {
    "generator": (SEQ2SEQ_FAMILIES, "AutoModelForSeq2SeqLM"),
    "skill-extractor": (ENCODER_FAMILIES, "AutoModel"),
    "question-classifier": (ENCODER_FAMILIES, "AutoModel"),
    "verifier": (ENCODER_FAMILIES, "AutoModelForQuestionAnswering"),
    "language model": (CAUSAL_FAMILIES, "AutoModelForCausalLM"),
}


def _folder_of(name: str) -> Path | None:
    """Where the model's files are on this machine, unless they must still be downloaded."""
    if name.startswith(SCHEME) or Path(name).is_dir():
        return local_folder(locate(name), deep=False)
    if Path(name).is_absolute():
        raise SkillQGError(f"{name}: no such model folder")
    if folder := stored(name, f"--model {name}"):
        return folder
    cached = [try_to_load_from_cache(name, file) for file in _NEEDED_FILES]
    return Path(str(cached[0])).parent if all(isinstance(each, str) for each in cached) else None


def _load(loader: Any, name: str, **options: Any) -> Any:
    """Load without transformers' reports, and without the network once the files are here."""
    logging: Any = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    try:
        logging.set_verbosity_error()
        # Given a name, transformers asks the hub for an adapter, even with `local_files_only`.
        if folder := _folder_of(name):
            logging.disable_progress_bar()
        return loader.from_pretrained(str(folder or name), **options)
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().splitlines()[0]
        raise SkillQGError(f"{name}: cannot load this model: {cause}") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars and not logging.is_progress_bar_enabled():
            logging.enable_progress_bar()


def load_config(name: str, kind: Role) -> Any:
    config = _load(transformers.AutoConfig, name)
    families, _ = _ARCHITECTURES[kind]
    if config.model_type not in families:
        raise SkillQGError(
            f"{name}: a {kind} must be a {' or '.join(families)} model, not {config.model_type}"
        )
    if getattr(config, "scale_attn_by_inverse_layer_idx", False):
        raise SkillQGError(f"{name}: attention that is scaled by layer is not supported")
    return config


def load_tokenizer(name: str) -> Any:
    return _load(transformers.AutoTokenizer, name)


def load_weights(name: str, kind: Role) -> Model:
    loader = getattr(transformers, _ARCHITECTURES[kind][1])
    config = load_config(name, kind)
    model, report = _load(
        loader, name, config=config, dtype=torch.float32, output_loading_info=True
    )
    # transformers fills these with other random numbers at each load. Nothing here reads a pooler.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise SkillQGError(f"{name}: lacks weights that a {kind} needs, such as {missing[0]}")
    return model


def load_encoder(name: str, layers: int | None) -> Model:
    """Any encoder that transformers knows, cut to its first `layers`."""
    depth = {"num_hidden_layers": layers} if layers else {}
    return _load(transformers.AutoModel, name, dtype=torch.float32, **depth)


def load_merged(folder: ModelFolder) -> Model:
    """The folder's model as a plain transformers model, with any adapter merged in."""
    model = load_weights(folder.weights, folder.info.kind)
    if folder.info.base:
        merge_adapter(model, folder.path)
    return model
