"""Precision and recall of the plain-text finder, against a treebank's explicit relations."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import typer

from skillqg.discourse.finder import find_relations
from skillqg.discourse.formats import span_list
from skillqg.discourse.relations import text_of
from skillqg.records import Passage
from skillqg.text.detokenizing import Detokenized
from skillqg.text.sentences import Span

# PDTB annotates relations between clauses only, so it is silent where a noun follows these.
_BEFORE_NOUNS = ("because of", "due to", "owing to", "as a result of")


def _annotated(file: Path, text: Detokenized) -> Iterator[tuple[Span, str, str, Span]]:
    """The explicit relations of cause or purpose: connective's place and head, kind, effect."""
    for line in file.read_text(encoding="utf-8").splitlines():
        fields = line.split("|")
        senses = f"{fields[8]} {fields[9]}".lower()
        if fields[0] == "Explicit" and ("contingency.cause" in senses or ".purpose" in senses):
            effect = span_list(fields[20 if "result" in senses or "arg1-as-goal" in senses else 14])
            place, kind = span_list(fields[1]), "cause" if ".cause" in senses else "purpose"
            whole = Span(effect[0].start, effect[-1].end)
            yield text.span(Span(place[0].start, place[-1].end)), fields[7], kind, text.span(whole)


def _overlap(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end


def main(treebank: Path, without_every: int = 0, show_errors: bool = False) -> None:
    """TREEBANK is GUM's folder. --without-every 5 leaves out every fifth document."""
    files = sorted((treebank / "pdtb" / "gold").rglob("GUM_*"))
    found, right, aligned, gold, recalled = (Counter[str]() for _ in range(5))
    for number, file in enumerate(files, 1):
        if without_every and number % without_every == 0:
            continue
        raw = treebank / "pdtb" / "raw" / file.parent.name / file.name
        text = Detokenized(raw.read_bytes().decode())
        annotated = list(_annotated(file, text))
        gold.update(head for _, head, kind, _ in annotated if kind == "cause")
        for relation in find_relations([Passage(file.name, file.name, text.text)]):
            (place,) = relation.connective
            connective = place.of(text.text).lower()
            found[connective] += 1
            if match := next((each for each in annotated if _overlap(each[0], place)), None):
                _, head, kind, effect = match
                right[connective] += 1
                aligned[connective] += any(_overlap(effect, each) for each in relation.effect)
                recalled[head] += kind == "cause"
            elif show_errors:
                sides = (text_of(each, text.text) for each in (relation.effect, relation.cause))
                print(f"{connective}: effect {next(sides)!r:.150}, cause {next(sides)!r:.150}")

    print(
        "| Connective | Found | Annotated | With the annotated effect |\n| --- | --- | --- | --- |"
    )
    for connective, count in found.most_common():
        print(f"| {connective} | {count} | {right[connective]} | {aligned[connective]} |")
    clausal = found.total() - sum(found[each] for each in _BEFORE_NOUNS)
    right_clausal = right.total() - sum(right[each] for each in _BEFORE_NOUNS)
    known = sum(count for head, count in gold.items() if head in found)
    print(f"\nprecision {right.total() / found.total():.3f} of {found.total()}")
    print(f"  between clauses {right_clausal / clausal:.3f} of {clausal}")
    print(f"recall {recalled.total() / gold.total():.3f} of {gold.total()} causal relations")
    print(f"  with these connectives {sum(recalled[h] for h in found) / known:.3f} of {known}")
    print("  missed:", ", ".join(f"{h} {n}" for h, n in (gold - recalled).most_common(8)))


if __name__ == "__main__":
    typer.run(main)
