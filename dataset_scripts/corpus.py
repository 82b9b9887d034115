"""A corpus: its documents by split, and what a model card says about it."""

from dataclasses import dataclass, field

from toponym_ner.documents import Document

BUILDERS = ("chisiec", "dila", "genglubu_demo", "ming_rutters", "msra", "peoples_daily", "topres19th")
SPLITS = ("train", "validation", "test")

Splits = dict[str, list[Document]]


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """Every field but `splits` may be published, so none holds a path or a file name.

    `license` is readable text, and `license_id` the Hub's id for it. `language` is None where unknown.
    """

    name: str
    splits: Splits = field(default_factory=dict, repr=False)
    description: str = ""
    license: str = "not stated"
    license_id: str | None = None
    citation: str = ""
    homepage: str = ""
    language: str | None = None
    synthetic: bool = False
    hub_id: str | None = None

    @classmethod
    def custom(cls, splits: Splits) -> "Corpus":
        """The user's own data, of which nothing is known or told."""
        return cls(name="custom", description="A corpus supplied by the person who trained the model.", splits=splits)
