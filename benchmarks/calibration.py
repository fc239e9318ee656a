"""Calibrates a verifier's score, and shows its precision against yield on other passages."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import typer
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import mannwhitneyu

from skillqg.corpus.tables import read_table
from skillqg.datasets.example import Example
from skillqg.datasets.pointers import read_pointers
from skillqg.engine.hardware import choose_device, choose_precision
from skillqg.models.folder import ModelFolder, open_model
from skillqg.models.verifier import Claim, Verifier
from skillqg.skills import skill_of_unlabelled

_PAIRS = Path(__file__).parent.parent / "jobs" / "pairs"
_MINIMUMS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7)
# Of 3, on each of the crowd's three scales.
_GOOD_RATING = 2.5
# A row for each pair: the verifier's own log-odds, and whether the pair is good.
Rated = np.ndarray


def _teachers(data: Path) -> Iterator[Example]:
    for row in read_table(data / "ratings/quiz_design/quiz_design_groups.jsonl", ["context"]):
        group = row.readable()
        for each in group["questions"]:
            pair = group["context"], each["question"], group["answer_span"]
            yield Example(*pair, skill_of_unlabelled(pair[1]), sound=bool(each["label"]))


def _crowd(data: Path) -> Iterator[Example]:
    for row in read_table(data / "ratings/lmqg/final_result.csv", ["prediction"]):
        cells = row.readable()
        pair = cells["paragraph_raw"], cells["prediction"], cells["answer_raw"]
        ratings = (cells[each] for each in ("correctness", "grammaticality", "understandability"))
        good = min(map(float, ratings)) >= _GOOD_RATING
        yield Example(*pair, skill_of_unlabelled(pair[1]), sound=good)


def _ours(data: Path) -> list[Example]:
    """The generator's own pairs, without the repaired ones beside them."""
    file = _PAIRS / "verdicts-validation.jsonl"
    pairs = [each for row in read_table(file, ["file"]) for each in row.readable()["pairs"]]
    found = zip(read_pointers(file, data), pairs, strict=True)
    return [example for example, pair in found if "kind" not in pair]


def _rated(verifier: Verifier, examples: Sequence[Example], most: int) -> Rated:
    examples = random.Random(0).sample(examples, min(most, len(examples)))
    scores = verifier.scores([Claim(*each[:4]) for each in examples])
    return np.array([(logit(s), e.sound) for s, e in zip(scores, examples, strict=True) if s])


def _fitted(rated: Rated) -> tuple[float, float]:
    log_odds, signs = rated[:, 0], 2 * rated[:, 1] - 1
    found = minimize(lambda w: np.logaddexp(0, -signs * (w[0] + w[1] * log_odds)).mean(), [0, 1])
    return round(float(found.x[0]), 2), round(float(found.x[1]), 2)


def _row(name: str, rated: Rated, shift: float, slope: float) -> str:
    scores, good = expit(shift + slope * rated[:, 0]), rated[:, 1] == 1
    area = mannwhitneyu(scores[good], scores[~good]).statistic / good.sum() / (~good).sum()
    kept = [good[scores >= minimum] for minimum in _MINIMUMS]
    cells = [f"{k.mean():.0%} of {len(k) / len(good):.0%}" if len(k) else "" for k in kept]
    return f"| {name} | {len(rated)} | {area:.2f} | {' | '.join(cells)} |"


def main(data: Path, most: int = 400, verifier: str = "verifier", save: bool = False) -> None:
    """`--save` writes the fit into the verifier's folder."""
    folder, device = open_model(verifier, "verifier"), choose_device("auto")
    raw = ModelFolder(folder.path, folder.info.model_copy(update={"calibration": (0.0, 1.0)}))
    model = Verifier(raw, choose_precision("auto", device), device)
    sets = {"Ours, model-labelled, fitted": _ours(data)}
    for name, examples in (("Teachers", list(_teachers(data))), ("Crowd", list(_crowd(data)))):
        fitting = set(sorted({each.passage for each in examples})[::2])
        sets[f"{name}, fitted"] = [each for each in examples if each.passage in fitting]
        sets[f"{name}, other passages"] = [each for each in examples if each.passage not in fitting]
    rated = {name: _rated(model, examples, most) for name, examples in sets.items()}
    fit = _fitted(np.concatenate([rated[name] for name in rated if "fitted" in name]))
    if save:
        folder.info.model_copy(update={"calibration": fit}).save(folder.path)
    print(f"shift and slope: {fit}\n")
    print(f"| Rated by | Pairs | AUC | {' | '.join(map(str, _MINIMUMS))} |")
    print("| --- " * (3 + len(_MINIMUMS)) + "|")
    for name, own in rated.items():
        print(_row(name, own, *fit))


if __name__ == "__main__":
    typer.run(main)
