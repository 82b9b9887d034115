"""What the builders share: finding and checking the files, and a cache that follows the files and the code."""

import logging
import pathlib  # `datasets` would replace an imported `Path` with a class that reads addresses
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from typing import Any, ClassVar

import datasets
from datasets.fingerprint import Hasher

from dataset_scripts.corpus import Corpus, Splits
from dataset_scripts.upstream import Files, Upstream, sha256, unpacked
from toponym_ner import formats
from toponym_ner.documents import Document, Span
from toponym_ner.errors import InputError

logger = logging.getLogger(__name__)

_STRING, _INTEGER = datasets.Value("string"), datasets.Value("int64")
FEATURES = datasets.Features(
    id=_STRING,
    file=_STRING,
    text=_STRING,
    entities=datasets.List({"start": _INTEGER, "end": _INTEGER, "label": _STRING}),
)


class CorpusBuilder(datasets.GeneratorBasedBuilder):
    """A builder whose subclasses say what the corpus is, where its files are and how to read them."""

    ABOUT: ClassVar[Corpus]
    UPSTREAM: ClassVar[Upstream | None] = None

    def __init__(self, *, data_dir: str | PathLike[str] | None = None, cache_dir: str | PathLike[str] | None = None):
        self.local_files: Files | None = None
        checksums = dict(self.UPSTREAM.checksums) if self.UPSTREAM else {}
        if data_dir is not None:
            if self.UPSTREAM is None:
                raise InputError(f"{self.ABOUT.name} is generated, so it takes no --data_dir")
            self.local_files = self.UPSTREAM.find(pathlib.Path(data_dir).expanduser())
            checksums = {name: sha256(path) for name, path in self.local_files.items()}
            if edited := [name for name in checksums if checksums[name] != self.UPSTREAM.checksums[name]]:
                logger.warning(
                    "%s: %d file(s) differ from the published %s, such as %s. Reading your copy.",
                    *(data_dir, len(edited), self.ABOUT.name, edited[0]),
                )
        cache = None if cache_dir is None else str(cache_dir)
        super().__init__(
            cache_dir=cache, dataset_name=self.ABOUT.name, hash=Hasher.hash([checksums, _code_checksums()])
        )

    @abstractmethod
    def read(self, files: Files) -> Splits:
        """The documents of each published split."""

    def corpus(self) -> Corpus:
        """The corpus with its published splits, through the cache."""
        with no_progress_bars():
            self.download_and_prepare()
        splits = {str(name): list(map(_document, rows.to_list())) for name, rows in self.as_dataset().items()}
        return replace(self.ABOUT, splits=splits)

    def _info(self) -> datasets.DatasetInfo:
        about = self.ABOUT
        return datasets.DatasetInfo(
            description=about.description,
            citation=about.citation,
            homepage=about.homepage,
            license=about.license,
            features=FEATURES,
        )

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[datasets.SplitGenerator]:
        files = self.local_files or {}
        if self.UPSTREAM and not files:
            files = self.UPSTREAM.download(pathlib.Path(dl_manager.download_config.cache_dir) / self.ABOUT.name)
        # Reading happens here because `datasets` hides the message of an error in `_generate_examples`.
        splits = self.read(files)
        for name, documents in splits.items():
            if not documents:
                raise InputError(f"the {name} split of {self.ABOUT.name} is empty")
        return [datasets.SplitGenerator(name, {"documents": documents}) for name, documents in splits.items()]

    def _generate_examples(self, documents: list[Document]) -> Iterator[tuple[int, dict[str, Any]]]:
        for key, document in enumerate(documents):
            entities = [{"start": span.start, "end": span.end, "label": span.label} for span in document.spans]
            file = document.path and document.path.name
            yield key, {"id": document.id, "file": file, "text": document.text, "entities": entities}


def read_archive(archive: pathlib.Path, members: dict[str, str]) -> Splits:
    """The documents of a column file in `archive` for each split."""
    splits: Splits = {}
    for split, member in members.items():
        with unpacked(archive, member) as path:
            try:
                splits[split] = list(formats.read(path, format="columns"))
            except InputError as error:
                raise InputError(str(error).replace(str(path), member), archive) from None
    return splits


@contextmanager
def no_progress_bars() -> Iterator[None]:
    """Keep `datasets` from drawing a bar for each split."""
    were_enabled = datasets.is_progress_bar_enabled()
    datasets.disable_progress_bars()
    try:
        yield
    finally:
        if were_enabled:
            datasets.enable_progress_bars()


def _code_checksums() -> list[str]:
    """Of all the code that stands between a file and its documents."""
    folders = [pathlib.Path(__file__).parent, pathlib.Path(formats.__file__).parent]
    return [sha256(path) for folder in folders for path in sorted(folder.iterdir()) if path.suffix in (".py", ".json")]


def _document(row: dict[str, Any]) -> Document:
    text = row["text"]
    spans = tuple(Span(**entity, text=text[entity["start"] : entity["end"]]) for entity in row["entities"])
    return Document(text, spans, row["id"], path=row["file"] and pathlib.Path(row["file"]))
