"""Conversations in JSON Lines, for fine-tuning a chat model to answer."""

from pathlib import Path
from string import ascii_uppercase

from skillqg.export.jsonl import write_jsonl
from skillqg.export.selection import Selection
from skillqg.records import Question, Row


def _conversation(record: Question, with_passage: bool) -> Row:
    options = [
        f"{letter}. {each}"
        for letter, each in zip(ascii_uppercase, record.choices or (), strict=False)
    ]
    prompt = "\n".join([record.question, *options])
    if with_passage:
        prompt = f"{record.passage}\n\n{prompt}"
    reply = options[record.choices.index(record.answer)] if record.choices else record.answer
    # No other key, since some fine-tuning services refuse one.
    return {
        "messages": [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]
    }


def write_chat(path: Path, selection: Selection) -> None:
    write_jsonl(path, ([_conversation(record, selection.with_passages)] for record in selection))
