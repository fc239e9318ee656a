"""Time and memory of reading each file, alone and at ten times its length.

python -m benchmarks.reading FILE...
"""

import argparse
import copy
import multiprocessing
import resource
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import docx
import pypdfium2

from skillqg.corpus.documents import read_documents
from skillqg.corpus.passages import cut_passages
from skillqg.corpus.prose import without_gutenberg_wrapper
from skillqg.models.folder import open_model
from skillqg.models.tokenizer import Tokenizer
from skillqg.tally import Tally


def repeated(file: Path, times: int, to: Path) -> Path:
    def longer(text: str) -> str:
        text = without_gutenberg_wrapper(text) if "<body" not in text else text
        head, opening, rest = text.partition("<body")
        body, closing, tail = rest.partition(">")[2].rpartition("</body>")
        body = body.replace("PROJECT GUTENBERG", "").replace("Project Gutenberg", "")
        return f"{head}<body>{body * times}{closing}{tail}" if opening else text * times

    if file.suffix == ".pdf":
        pages = pypdfium2.PdfDocument.new()
        for _ in range(times):
            pages.import_pages(pypdfium2.PdfDocument(file))
        pages.save(to)
    elif file.suffix == ".docx":
        document = docx.Document(str(file))
        body = document.element.body
        body.extend(copy.deepcopy(each) for each in list(body) * (times - 1))
        document.save(str(to))
    elif file.suffix == ".epub":
        with zipfile.ZipFile(file) as book, zipfile.ZipFile(to, "w") as larger:
            for name in book.namelist():
                content = book.read(name)
                larger.writestr(
                    name, longer(content.decode()) if name.endswith("html") else content
                )
    else:
        to.write_text(longer(file.read_text("utf-8", "replace")), encoding="utf-8")
    return to


def measure(warm_up: Path, file: Path) -> str:
    model = open_model("default", "generator")
    count, limit = Tokenizer(model.weights).count, model.info.max_passage_tokens
    list(cut_passages(read_documents([warm_up], Tally()), count, limit, Tally()))
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    tally = Tally()
    passages = sum(1 for _ in cut_passages(read_documents([file], tally), count, limit, tally))
    seconds, passages = time.process_time() - started, passages + tally.skipped["repeated passage"]
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    return f"{passages:,} passages, {1000 * seconds / passages:.1f} ms each, +{grown:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    with tempfile.TemporaryDirectory() as scratch:
        for file in parser.parse_args().files:
            for times in (1, 10):
                longer = repeated(file, times, Path(scratch, f"{times}{file.suffix}"))
                with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
                    print(f"{file.name} x{times}: {process.submit(measure, file, longer).result()}")


if __name__ == "__main__":
    main()
