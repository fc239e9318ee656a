"""`skillqg download`: which models and data sets to fetch, and a line about each."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

from skillqg import defaults
from skillqg.errors import SkillQGError

if TYPE_CHECKING:
    from skillqg.storage.locations import Location


def download(
    model: Annotated[
        list[str] | None,
        Option(help="Also what this bundled model, folder or Hugging Face name needs; repeatable."),
    ] = None,
    everything: Annotated[
        bool, Option("--all", help="Every model that a command loads by default.")
    ] = False,
    output: Annotated[
        str | None,
        Option("--output", "-o", help="A folder or s3:// prefix, to be named in SKILLQG_MODELS."),
    ] = None,
    data: Annotated[
        str | None, Option(help="A folder for the recipes' data sets. Alone, it skips the models.")
    ] = None,
) -> None:
    """Fetch pretrained models for machines without internet, or the public training sets."""
    from skillqg.storage.locations import locate

    folder = None if data is None else locate(data)
    if not isinstance(folder, Path | None):
        raise SkillQGError(f"{folder}: recipes read their data from a local folder; name one")
    if folder is None or model or everything or output:
        _download_models(model or [], everything, locate(output) if output else None)
    if folder is not None:
        _download_data(folder)


def _pretrained_for(name: str) -> Iterator[str]:
    """The Hugging Face names that a model loads. A name that is no skillqg model is its own."""
    from skillqg.models.folder import BUNDLED, INFO_FILE, ModelInfo, bundled_names
    from skillqg.storage.locations import locate

    folder = BUNDLED / name if name in bundled_names() else locate(name)
    if isinstance(folder, Path) and not folder.is_dir():
        yield name
        return
    try:
        info = ModelInfo.model_validate_json((folder / INFO_FILE).read_bytes())
    except (FileNotFoundError, ValueError):
        raise SkillQGError(f"{name}: not a model folder with a sound {INFO_FILE}") from None
    names = [info.base]
    if info.knowledge and info.knowledge.conceptnet:
        from skillqg.knowledge.conceptnet import EMBEDDER

        names.append(EMBEDDER)
    elif info.knowledge:
        names.append(info.knowledge.model)
    # Weights in a folder are the user's own.
    yield from (each for each in names if each and not Path(each).is_absolute())


def _download_models(named: list[str], everything: bool, target: "Location | None") -> None:
    from skillqg.download import hub, store
    from skillqg.models import parser
    from skillqg.models.folder import bundled_names

    names = [*named, defaults.MODEL, defaults.SKILL_MODEL, defaults.VERIFIER]
    if everything:
        names += [*bundled_names(), defaults.KNOWLEDGE_MODEL, *hub.OTHER_MODELS]
    fetchers: dict[str, Callable[[], dict[str, Path]]] = {
        each: partial(hub.fetch_model, each) for name in names for each in _pretrained_for(name)
    }
    fetchers[parser.RELEASE] = parser.fetch_parser
    for name, fetch in fetchers.items():
        if target is None:
            fetch()
        elif not store.holds(target, name):
            store.put(target, name, fetch())
        echo(f"ready  {name}")
    if target is not None:
        echo(f"to load them from there, set {store.STORE_VARIABLE}={target.resolve()}")


def _download_data(folder: Path) -> None:
    from skillqg.download.data import fetch_set, pinned_sets

    sets, faults = pinned_sets(), 0
    for data in sets:
        # One repository's trouble should not cost the others.
        try:
            fetch_set(data, folder)
            echo(f"ready  {data.path} ({data.licence})")
        except SkillQGError as error:
            faults += 1
            echo(f"failed {error}", err=True)
    if faults:
        raise SkillQGError(
            f"{faults} of {len(sets)} data sets failed; the same command retries them"
        )
