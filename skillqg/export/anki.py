"""An Anki deck."""

import sqlite3
import time
from contextlib import closing
from html import escape
from itertools import count
from pathlib import Path

import genanki

from skillqg.export.archive import write_zip
from skillqg.export.quiz import Item, as_html, items, one_line
from skillqg.export.selection import Selection
from skillqg.records import stable_id

# Anki knows a note type by its number, so a change to the fields needs a new one.
_NOTE_TYPE_ID = 1_726_403_918
_FIELDS = ("Question", "Choices", "Answer", "Evidence", "Passage", "Source", "About")
# MathJax leaves this class alone, so "\(" stays text.
_FRONT = """<div class="tex2jax_ignore">
{{#Passage}}<details><summary>Passage</summary>{{Passage}}</details>{{/Passage}}
<p class="question">{{Question}}</p>{{Choices}}</div>"""
_BACK = """{{FrontSide}}<hr id="answer"><div class="tex2jax_ignore">
<p>{{Answer}}</p><blockquote>{{Evidence}}</blockquote>
<p class="about">{{Source}}<br>{{About}}</p></div>"""
_STYLE = """.card { font: 20px/1.4 sans-serif; max-width: 40em; margin: 1em auto; text-align: left }
.question { font-weight: bold }
blockquote { margin: 0; padding-left: 1em; border-left: 3px solid #999 }
blockquote, details { font-size: 0.85em }
.about { font-size: 0.7em; opacity: 0.7 }"""


def _fields(item: Item) -> list[str]:
    choices = "".join(f"<li>{escape(choice)}</li>" for choice in item.choices.values())
    letter = f"{item.right_letter}. " if item.right_letter else ""
    label = f"<i>{item.answer_label}:</i> " if item.has_sample_answer else ""
    fields = [
        escape(item.question),
        choices and f'<ol type="A">{choices}</ol>',
        label + letter + escape(item.answer),
        escape(item.evidence),
        as_html(item.passage),
        escape(item.source),
        f"{item.record.skill}, reading grade {item.grade}",
    ]
    # Anki would act on "[sound:...]" and "[latex]".
    return [field.replace("[", "&#91;") for field in fields]


def _deck(selection: Selection) -> genanki.Deck:
    note_type = genanki.Model(
        _NOTE_TYPE_ID,
        "skillqg question",
        fields=[{"name": name} for name in _FIELDS],
        templates=[{"name": "Question", "qfmt": _FRONT, "afmt": _BACK}],
        css=_STYLE,
    )
    title = one_line(selection.title)
    deck = genanki.Deck(2**30 + int(stable_id(title), 16) % 2**30, title)
    for item in items(selection):
        record = item.record
        tags = [f"skill::{record.skill}", f"grade::{round(item.grade)}"]
        tags += ["sample-answer"] if item.has_sample_answer else []
        # A second import then updates the note, and keeps its review history.
        guid = stable_id(record.passage_id, record.id)
        deck.add_note(genanki.Note(note_type, _fields(item), tags=tags, guid=guid, due=item.number))
    return deck


def write_anki(path: Path, selection: Selection) -> None:
    # `Package.write_to_file` would leave a copy of the deck in the temporary folder.
    now = time.time()
    with closing(sqlite3.connect(":memory:")) as database:
        package = genanki.Package(_deck(selection))
        package.write_to_db(database.cursor(), now, count(int(now * 1000)))
        database.commit()
        write_zip(path, {"collection.anki2": database.serialize(), "media": b"{}"})
