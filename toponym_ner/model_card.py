"""A model's card: the template in `model_cards`, filled with what was trained and measured."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import PureWindowsPath

from huggingface_hub import EvalResult, ModelCardData
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

# Under Apache-2.0 or MIT, so weights built on them can take the licence of the data.
PERMISSIVE_ENCODERS = (
    "google-bert/bert-base-chinese",
    "google-bert/bert-base-cased",
    "albert/albert-base-v2",
    "FacebookAI/roberta-base",
)

_SPLITS = {"test": "test", "eval": "validation"}
_MEASURES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_PRIVATE_SETTING = re.compile(r"(^|_)(token|dir|file|path|checkpoint)$")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
_SNIPPET_MODEL = re.compile(r'(?:(?<="toponym-recognition", model=)|(?<=toponym_ner\.load\())"(?:[^"\\]|\\.)*"')

Scores = dict[str, dict[str, float]]  # by label ("" for all labels), then by measure


@dataclass(frozen=True, slots=True, kw_only=True)
class CardFacts:
    """What a card says, in plain values.

    `encoder` is a Hub id, or None for a local encoder or none. `results` has the keys of `all_results.json`.
    `sizes` holds each split's passages, characters and names. `teacher` is set for a distilled student.
    """

    name: str
    encoder: str | None
    architecture: str
    recipe: str
    labels: Sequence[str]
    settings: Mapping[str, str | int | float | bool] = field(default_factory=dict)
    results: Mapping[str, float] = field(default_factory=dict)
    corpus_name: str
    corpus_description: str | None = None
    corpus_license: str | None = None
    corpus_license_id: str | None = None
    corpus_citation: str | None = None
    corpus_hub_id: str | None = None
    language: str | None = None
    synthetic: bool = False
    sizes: Mapping[str, tuple[int, int, int]] = field(default_factory=dict)
    teacher: str | None = None


def render_card(facts: CardFacts) -> str:
    """The text of a model's README.md. Settings that hold a token or a path are left out."""
    name, corpus_name = _without_folders(facts.name), _without_folders(facts.corpus_name)
    tables = {split: rows for prefix, split in _SPLITS.items() if (rows := _scores(facts.results, prefix))}
    licensable = facts.encoder in PERMISSIVE_ENCODERS and facts.teacher is None
    license = (licensable and facts.corpus_license_id) or "unknown"
    metadata = ModelCardData(
        model_name=name,
        language=facts.language or None,
        license=license,
        library_name="transformers",
        pipeline_tag="token-classification",
        tags=["toponym-recognition", "named-entity-recognition", *(["synthetic"] if facts.synthetic else [])],
        base_model=facts.encoder,
        datasets=[facts.corpus_hub_id] if facts.corpus_hub_id else None,
        metrics=list(_MEASURES),
        eval_results=_eval_results(facts, corpus_name, tables) or None,
    )
    settings = {key: value for key, value in facts.settings.items() if not _PRIVATE_SETTING.search(key)}
    return _render(
        "template.md",
        facts=facts,
        metadata=metadata.to_yaml(),
        name=name,
        corpus_name=corpus_name,
        teacher=facts.teacher and _without_folders(facts.teacher),
        example="They sailed from Liverpool to Dublin." if facts.language == "en" else "自杭州归至绍兴。",
        tables=tables,
        settings={"recipe": facts.recipe, **settings},
        license=license,
    )


def render_exported_card(*, name: str, original: str, results: Mapping[str, float]) -> str:
    """The text of an exported model's README.md."""
    return _render("exported.md", name=_without_folders(name), original=_without_folders(original), results=results)


def _render(template: str, *, name: str, **values: object) -> str:
    environment = Environment(
        finalize=as_markdown, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    source = (files("model_cards") / template).read_text(encoding="utf-8")
    return environment.from_string(source).render(name=name, quoted_name=json.dumps(name, ensure_ascii=False), **values)


def with_repo_id(card: str, repo_id: str) -> str:
    """`card` with a usage snippet that loads `repo_id`. The rest, which its owner may have edited, is untouched."""
    return _SNIPPET_MODEL.sub(lambda _: json.dumps(repo_id), card)


def _without_folders(name: str) -> str:
    """`name` on one line and, if it is a path from the root or the home folder, only its last part."""
    path = PureWindowsPath(name)  # takes both kinds of separator
    return " ".join((path.name if path.root or name.startswith(("~", ".")) else name).split()) or "unnamed"


def as_markdown(value: object) -> str:
    """Markdown that shows exactly `value`, unless a template has marked it safe."""
    if isinstance(value, Markup):
        return str(value)
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", re.sub(r"\s+", " ", str(value)))


def _scores(results: Mapping[str, float], prefix: str) -> Scores:
    rows: Scores = {}
    for key, value in results.items():
        if match := re.fullmatch(rf"{prefix}_(?:(.+)_)?(precision|recall|f1|number)", key, re.DOTALL):
            rows.setdefault(match[1] or "", {})[match[2]] = float(value)
    return dict(sorted(rows.items()))


def _eval_results(facts: CardFacts, corpus_name: str, tables: Mapping[str, Scores]) -> list[EvalResult]:
    slug = "-".join(re.findall(r"\w+", corpus_name, re.ASCII)) or "custom"
    return [
        EvalResult(
            task_type="token-classification",
            task_name="Toponym recognition",
            dataset_type=facts.corpus_hub_id or slug,
            dataset_name=corpus_name + (" (synthetic)" if facts.synthetic else ""),
            dataset_split=split,
            metric_type=measure,
            metric_name=" ".join([*label.split(), title]),
            metric_value=row[measure],
        )
        for split, rows in tables.items()
        for label, row in rows.items()
        for measure, title in _MEASURES.items()
        if measure in row
    ]
