"""CHisIEC: passages from the dynastic histories."""

from dataset_scripts.builder import CorpusBuilder
from dataset_scripts.corpus import Corpus, Splits
from dataset_scripts.upstream import Files, Upstream
from toponym_ner import formats


class Chisiec(CorpusBuilder):
    """Characters with BIOES tags."""

    ABOUT = Corpus(
        name="chisiec",
        description="CHisIEC: passages from the Chinese dynastic histories, labelled at Peking University with places "
        "(LOC), people (PER), offices (OFI) and books (BOOK).",
        license="none stated by its authors",
        citation="Tang, Deng, Su, Yang and Wang (2024). CHisIEC: An Information Extraction Corpus for Ancient Chinese "
        "History. arXiv:2403.15088.",
        homepage="https://github.com/tangxuemei1995/CHisIEC",
        language="lzh",
    )
    UPSTREAM = Upstream(
        repository="tangxuemei1995/CHisIEC",
        commit="646a771064f3cfb3507b419949ba45faf3c63bdb",
        folder="data/ner",
        checksums={
            "train.txt": "a5a9aa9f1b0a0dc55807eca36ebeb65762e77624e69a3753705eba5d8a07b72a",
            "dev.txt": "d4c980e887da7226055ac2bb2c5a578686ff199299a7711c34664cda3adb6060",
            "test.txt": "1190aaf64e9dbe82891ecc36379e03f2a4b0062a7486e86cb3c729fc6351de6e",
        },
    )

    def read(self, files: Files) -> Splits:
        names = {"train": "train.txt", "validation": "dev.txt", "test": "test.txt"}
        return {split: list(formats.read(files[name], format="columns")) for split, name in names.items()}
