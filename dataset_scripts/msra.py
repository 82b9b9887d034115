"""MSRA: modern news from the SIGHAN 2006 bakeoff."""

from dataset_scripts.builder import CorpusBuilder, read_archive
from dataset_scripts.corpus import Corpus, Splits
from dataset_scripts.upstream import Files, Upstream


class Msra(CorpusBuilder):
    """Characters with BIO tags. No validation split is published."""

    ABOUT = Corpus(
        name="msra",
        description="MSRA: modern Chinese news, labelled at Microsoft Research Asia with places (LOC), people (PER) "
        "and organisations (ORG).",
        license="none stated by its owner",
        citation="Levow (2006). The Third International Chinese Language Processing Bakeoff: Word Segmentation and "
        "Named Entity Recognition. Proceedings of the Fifth SIGHAN Workshop on Chinese Language Processing.",
        homepage="https://github.com/zhooufeng/Data",
        language="zh",
    )
    UPSTREAM = Upstream(
        repository="zhooufeng/Data",
        commit="5336c7962aa05bb4ee356707a8f44cb087baaa01",
        checksums={"MSRA.zip": "03f6eaf5d146b9f37f19e2e016b4ee9802dd6664f8d68f68baf0aa687ba3a3bf"},
    )

    def read(self, files: Files) -> Splits:
        return read_archive(files["MSRA.zip"], {"train": "msra_train_bio", "test": "msra_test_bio"})
