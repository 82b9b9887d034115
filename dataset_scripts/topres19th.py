"""TopRes19th: English newspapers of the 19th century, as issued by HIPE-2022."""

from collections.abc import Iterator
from itertools import groupby
from os import PathLike

from dataset_scripts.builder import CorpusBuilder
from dataset_scripts.corpus import Corpus, Splits
from dataset_scripts.upstream import Files, Upstream
from toponym_ner import formats
from toponym_ner.documents import Document, Span

_FILE = "HIPE-2022-v2.1-topres19th-{}-en.tsv"


class Topres19th(CorpusBuilder):
    """Words with BIO tags."""

    ABOUT = Corpus(
        name="topres19th",
        description="TopRes19th: OCR'd English newspaper articles of the 19th century with places (LOC), buildings "
        "(BUILDING) and streets (STREET), as issued by HIPE-2022.",
        license="CC BY-NC-SA 4.0",
        license_id="cc-by-nc-sa-4.0",
        citation="TopRes19th, version 2. doi:10.23636/b1c4-py78. As issued in HIPE-2022-data, version 2.1.",
        homepage="https://github.com/hipe-eval/HIPE-2022-data",
        language="en",
    )
    UPSTREAM = Upstream(
        repository="hipe-eval/HIPE-2022-data",
        commit="147f5bc3c7fb7e5c6b024a9ffd6503cd019fb9ea",
        folder="data/v2.1/topres19th/en",
        checksums={
            _FILE.format("train"): "4b44d516b49e5036307b94c0539b6979b843e09c613e7b11427654d121dbd3f4",
            _FILE.format("dev"): "ee9cb47f9f4ce238d780d642d4ab0ea60f0c7ec3bc7f85b12eece9854042f36a",
            _FILE.format("test"): "f54fb9ab5600f9f50126327ac9bef05c6c20ebd6472c1c9b1ffbd0cff465adeb",
        },
    )

    def read(self, files: Files) -> Splits:
        parts = {"train": "train", "validation": "dev", "test": "test"}
        return {split: list(_articles(files[_FILE.format(part)])) for split, part in parts.items()}


def _articles(path: PathLike[str]) -> Iterator[Document]:
    """Whole articles: the file's sentence ends were found by a program, often in the middle of a sentence."""
    sentences = formats.read(path, format="columns", label_column="NE-COARSE-LIT")
    for article, of_article in groupby(sentences, key=lambda sentence: sentence.meta.get("document", sentence.id)):
        text = ""
        spans: list[Span] = []
        for sentence in of_article:
            spans += [span.shifted(len(text)) for span in sentence.spans]
            text += sentence.text + " "
        yield Document(text[:-1], tuple(spans), article)
