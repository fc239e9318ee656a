"""Where a report goes."""

from pathlib import Path

from skillqg.errors import SkillQGError
from skillqg.evaluation.page import render_page
from skillqg.evaluation.report import Report
from skillqg.export.output import OutputFile, WholeFile

_SUFFIXES = (".json", ".html")


class ReportFiles:
    """`path` is a `.json` or `.html` file, or a folder for both."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        is_file = path.suffix.lower() in _SUFFIXES
        if not is_file and (path.is_file() or path.suffix.lower() in (".jsonl", ".csv", ".txt")):
            raise SkillQGError(f"{path}: name a .json or .html file, or a folder")
        self._folder, self._overwrite = None if is_file else path, overwrite
        paths = [path] if is_file else [path / f"report{suffix}" for suffix in _SUFFIXES]
        self._files = [WholeFile(each, overwrite) for each in paths]

    def predictions_file(self, number: int, model: str) -> OutputFile | None:
        """A folder also keeps what each model wrote."""
        name = f"predictions-{number}-{Path(model).name}.jsonl"
        return OutputFile(self._folder / name, self._overwrite) if self._folder else None

    def write(self, report: Report) -> None:
        for file in self._files:
            is_json = file.path.suffix.lower() == ".json"
            text = report.model_dump_json(indent=2) if is_json else render_page(report)
            with file.draft() as draft:
                draft.write_text(text + "\n", encoding="utf-8")
