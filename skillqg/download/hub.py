"""Filling the Hugging Face cache with just those of a model's files that transformers reads."""

import json
from pathlib import Path

from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

from skillqg.errors import SkillQGError

# What ConceptNet matching and the learned metrics load. No bundled model names these.
OTHER_MODELS = (
    "sentence-transformers/all-MiniLM-L6-v2",
    "FacebookAI/roberta-large",
    "google-bert/bert-base-uncased",
    "facebook/bart-large-cnn",
)
_CONFIG, _TOKENIZER = "config.json", "tokenizer.json"
_SETTINGS = (
    "generation_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
)
# These are read only where there is no tokenizer.json.
_VOCABULARIES = ("vocab.json", "merges.txt", "vocab.txt", "spiece.model", "sentencepiece.bpe.model")
# In transformers' order of preference. An index names the shards.
_WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)


def fetch_model(name: str) -> dict[str, Path]:
    """The model's files in the cache, by name. Once they are there, this needs no network."""
    try:
        return _Snapshot(name).fetch()
    except errors.HFValidationError:
        raise _unknown(name) from None
    except SkillQGError:
        raise
    # The HTTP client's faults share no base class with the hub's own.
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0] or type(error).__name__
        raise SkillQGError(
            f"{name}: cannot download this model; check the network and HF_ENDPOINT ({cause})"
        ) from error


def _unknown(name: str) -> SkillQGError:
    return SkillQGError(
        f"{name}: not a bundled model, a model folder or a Hugging Face model; "
        "a private one needs HF_TOKEN"
    )


def _says_absent(error: BaseException | None) -> bool:
    # A mirror's 404 lacks the hub's error code, so the client reports it as an outage's cause.
    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__
    return isinstance(error, errors.RepositoryNotFoundError) or (
        isinstance(error, errors.HfHubHTTPError) and error.response.status_code == 404
    )


class _Snapshot:
    def __init__(self, name: str) -> None:
        self._name, self._files = name, dict[str, Path]()
        self._revision: str | None = None

    def fetch(self) -> dict[str, Path]:
        if not self._fetched(_CONFIG):
            raise _unknown(self._name)
        # All files come from one commit, even if the branch moves meanwhile.
        self._revision = self._files[_CONFIG].parent.name
        # Weights come last, so with them here, what else is missing does not exist.
        settled = self._cached(_TOKENIZER) and any(map(self._cached, _WEIGHTS))
        find = self._cached if settled else self._fetched
        for file in _SETTINGS if find(_TOKENIZER) else _SETTINGS + _VOCABULARIES:
            find(file)
        weights = next(filter(find, _WEIGHTS), None)
        if weights is None or not all(map(self._fetched, self._shards(weights))):
            raise SkillQGError(f"{self._name}: it has no whole set of PyTorch weights")
        return self._files

    def _shards(self, weights: str) -> list[str]:
        if not weights.endswith(".json"):
            return []
        named = json.loads(self._files[weights].read_bytes())["weight_map"].values()
        # A name with a folder in it could lead out of the model's own.
        return sorted({Path(name).name for name in named})

    def _cached(self, file: str) -> bool:
        found = try_to_load_from_cache(self._name, file, revision=self._revision)
        if isinstance(found, str):
            self._files[file] = Path(found)
        return file in self._files

    def _fetched(self, file: str) -> bool:
        """False if the model has no such file."""
        try:
            if not self._cached(file):
                self._files[file] = Path(hf_hub_download(self._name, file, revision=self._revision))
        except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError) as error:
            if not _says_absent(error):
                raise
        return file in self._files
