"""SQuAD 1.1 and 2.0 JSON files."""

import json
from collections.abc import Iterator
from pathlib import Path

from skillqg.datasets.example import Example
from skillqg.errors import SkillQGError
from skillqg.skills import skill_of_unlabelled


def read_squad(file: Path) -> Iterator[Example]:
    try:
        for article in json.loads(file.read_bytes())["data"]:
            for paragraph in article["paragraphs"]:
                for entry in paragraph["qas"]:
                    question = entry["question"].strip()
                    answer, *others = [each["text"] for each in entry["answers"]] or [""]
                    skill = skill_of_unlabelled(question)
                    yield Example(paragraph["context"], question, answer, skill, tuple(others))
                    for wrong in entry.get("plausible_answers", ())[:1]:
                        yield Example(
                            paragraph["context"], question, wrong["text"], skill, sound=False
                        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SkillQGError(f"{file}: not a SQuAD file ({type(error).__name__}: {error})") from None
