"""People's Daily: modern news."""

from dataset_scripts.builder import CorpusBuilder, read_archive
from dataset_scripts.corpus import Corpus, Splits
from dataset_scripts.upstream import Files, Upstream


class PeoplesDaily(CorpusBuilder):
    """Characters with BIO tags."""

    ABOUT = Corpus(
        name="peoples_daily",
        description="People's Daily: modern Chinese news with places (LOC), people (PER) and organisations (ORG). "
        "About 65% of its sentences are also in MSRA's train split, so neither corpus can test a model of the other.",
        license="none stated",
        citation="People's Daily NER corpus, as distributed in ZZQ908268856/ner on GitHub. Labellers not stated.",
        homepage="https://github.com/ZZQ908268856/ner",
        language="zh",
    )
    UPSTREAM = Upstream(
        repository="ZZQ908268856/ner",
        commit="fb10cc3548ee75f50c3fe0bd49e7693dca7f7686",
        folder="example/ner/standard",
        checksums={"data.tar.gz": "72906f6da6889ee6555ce59a977a12c3a9258fc7e533c339f567a794a7fdaab7"},
    )

    def read(self, files: Files) -> Splits:
        members = {"train": "data/train.txt", "validation": "data/valid.txt", "test": "data/test.txt"}
        return read_archive(files["data.tar.gz"], members)
