"""A ragas test set, for evaluating retrieval-augmented generation."""

import json
from pathlib import Path

from skillqg.export.selection import Selection


def write_ragas(path: Path, selection: Selection) -> None:
    # ASCII, since ragas opens the file in the locale's encoding.
    with path.open("w", encoding="ascii", newline="\n") as file:
        for record in selection:
            sample = {
                "user_input": record.question,
                "reference": record.answer,
                "reference_contexts": [record.passage],
                "reference_context_ids": [record.passage_id],
                "synthesizer_name": f"skillqg_{record.skill}",
            }
            file.write(json.dumps(sample) + "\n")
