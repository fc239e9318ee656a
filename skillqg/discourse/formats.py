"""One line of each treebank format, as a causal relation or as nothing."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from skillqg.discourse.relations import AnnotatedText, Relation, Signal, Spans
from skillqg.errors import SkillQGError
from skillqg.text.sentences import Span

PDTB3_FIELDS, PDTB2_FIELDS = 34, 48
_CAUSAL_SENSE = re.compile(r"contingency\.cause(?:\+\w+)?\.(reason|result)\b", re.IGNORECASE)
_SIGNALS = {str(signal): signal for signal in Signal} | {"altlexc": Signal.ALTLEX}
_GAP = "<*>"
_GIVES_A_REASON = re.compile(
    r"\W*(?:(?:and|but|so|now|yet|however)\W+)*(?:\w+ly )?"
    r"(?:because|since|as|given|due to|with|by|after|once|when)\b",
    re.IGNORECASE,
)
_GIVES_A_RESULT = re.compile(r"\W*(?:so that|such that)\b", re.IGNORECASE)


def _first_is_effect(senses: Iterable[str]) -> bool | None:
    """Arg1 is the effect of a Reason and the cause of a Result. Other senses give `None`."""
    causal = next(filter(None, (_CAUSAL_SENSE.match(sense.strip()) for sense in senses)), None)
    return None if causal is None else causal[1].lower() == "reason"


def _relation(
    text: AnnotatedText, kind: str, first_is_effect: bool, parts: Sequence[Spans]
) -> Relation:
    first, second, connective = parts
    if (signal := _SIGNALS.get(kind.strip().lower())) is None:
        raise SkillQGError(f"unknown relation type {kind!r:.40}")
    effect, cause = (first, second) if first_is_effect else (second, first)
    return text.relation(effect, cause, connective, signal)


def span_list(field: str) -> Spans:
    pieces = (piece.split("..") for piece in field.split(";") if piece.strip())
    return tuple(Span(int(start), int(end)) for start, end in pieces)


def _from_pieces(
    doc_id: str, pieces: Sequence[tuple[int, str]]
) -> tuple[AnnotatedText, list[Spans]]:
    """A text made of both arguments and the connective, each given with its place in the source."""
    text, spans, after_connective = "", list[Spans]([(), (), ()]), False
    for index in sorted(range(len(pieces)), key=pieces.__getitem__):
        if piece := pieces[index][1].strip():
            # Arguments come without their closing marks.
            new_sentence = text[-1:].isalnum() and piece[0].isupper() and not after_connective
            text += "." * new_sentence + " " * bool(text)
            spans[index] = (Span(len(text), len(text) + len(piece)),)
            text, after_connective = text + piece, index == 2
    return AnnotatedText(doc_id, text + "." * text[-1:].isalnum()), spans


def pdtb3_relation(fields: Sequence[str], text: Callable[[], AnnotatedText]) -> Relation | None:
    order = _first_is_effect(fields[n] for n in (8, 9, 11, 12))
    if order is None:
        return None
    return _relation(text(), fields[0], order, [span_list(fields[n]) for n in (14, 20, 1)])


def pdtb2_relation(fields: Sequence[str]) -> Relation | None:
    order = _first_is_effect(fields[11:15])
    if order is None:
        return None
    pieces = [
        (min(span_list(fields[n]), default=Span(0, 0)).start, fields[n + 2]) for n in (22, 32, 3)
    ]
    if fields[0] != "Explicit":
        # An AltLex's words are part of its second argument.
        pieces[2] = (0, "")
    text, parts = _from_pieces(f"wsj_{fields[1]}{fields[2]}", pieces)
    return _relation(text, fields[0], order, parts)


def conll_relation(line: str, text_of: Callable[[str], AnnotatedText | None]) -> Relation | None:
    entry = json.loads(line)
    if not entry["Type"]:
        raise SkillQGError("it has no type or sense; use relations.json, which has them")
    order = _first_is_effect(entry["Sense"])
    if order is None:
        return None
    arguments = [entry[key] for key in ("Arg1", "Arg2", "Connective")]
    parts = [tuple(Span(*s) for s in each.get("CharacterSpanList", ())) for each in arguments]
    if (text := text_of(entry["DocID"])) is None:
        pieces = [
            (spans[0].start, each["RawText"]) if spans else (0, "")
            for spans, each in zip(parts, arguments, strict=True)
        ]
        text, parts = _from_pieces(entry["DocID"], pieces)
    return _relation(text, entry["Type"], order, parts)


def _unit_spans(unit: str, text: str, start: int) -> Spans:
    spans = []
    for piece in filter(None, map(str.strip, unit.split(_GAP))):
        if (start := text.find(piece, start)) < 0:
            raise SkillQGError("a unit is not part of its sentence")
        spans.append(Span(start, start := start + len(piece)))
    return tuple(spans)


def disrpt_relation(row: Mapping[str, str]) -> Relation | None:
    order = _first_is_effect([row["orig_label"]])
    if order is None:
        return None
    first, second = row["unit1_txt"], row["unit2_txt"]
    # Units are in text order whatever `dir` says, so only a connective shows Arg2 to come first.
    marks = _GIVES_A_REASON if order else _GIVES_A_RESULT
    one, other = row["unit1_sent"], row["unit2_sent"]
    if row["dir"] == "1>2" or (one == other and marks.match(first) and not marks.match(second)):
        order = not order
    text = one if other in one else other if one in other else f"{one} {other}"
    parts = [
        _unit_spans(first, text, text.index(one)),
        _unit_spans(second, text, text.rindex(other)),
    ]
    kind = row.get("rel_type", "explicit")
    return _relation(AnnotatedText(row["doc"], text), kind, order, [*parts, ()])
