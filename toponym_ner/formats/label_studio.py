"""Label Studio's JSON: people's annotations are read, and a model's names are written as predictions."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TextIO

from toponym_ner.documents import Document
from toponym_ner.formats.offsets import checked_mark, flatten, locate
from toponym_ner.formats.records import TEXT_COLUMNS, Record, with_meta, write_array


def _short_field(record: Record) -> str | None:
    """The field that holds the names in a JSON-MIN export."""
    for name, value in record.fields.items():
        if isinstance(value, list) and value and isinstance(value[0], dict) and {"start", "labels"} <= value[0].keys():
            return name
    return None


def matches(record: Record) -> bool:
    """Whether the record is a task, in the full form or in JSON-MIN."""
    if isinstance(record.fields.get("data"), dict) and "text" not in record.fields:
        return True
    return _short_field(record) is not None


def _values(record: Record) -> list[dict[str, Any]] | None:
    """The names of the ground truth or else the latest annotation; None if nobody has finished the task."""
    annotations = record.items(record.fields.get("annotations") or record.fields.get("completions"), "annotations")
    finished = [work for work in annotations if not work.get("was_cancelled") and not work.get("skipped")]
    if not finished:
        return None
    record.source.note("annotations passed over for a later one of the same task", record.line, len(finished) - 1)
    chosen = max(reversed(finished), key=lambda work: (bool(work.get("ground_truth")), str(work.get("updated_at", ""))))
    values = (result.get("value") for result in record.items(chosen.get("result"), "results"))
    return [value for value in values if isinstance(value, dict) and "labels" in value]


def parse(record: Record) -> Document | None:
    """The document of a task. Where labels are wanted, a task that nobody has finished gives none."""
    source, line = record.source, record.line
    data, short_field = record.fields.get("data"), None
    if isinstance(data, dict):
        values = _values(record) if source.labelled else []
        if values is None:
            source.note("tasks skipped because they have no finished annotation (predictions are not gold)", line)
            return None
        strings = [name for name, value in data.items() if isinstance(value, str) and name != "id"]
        if len(strings) == 1 and strings[0] not in TEXT_COLUMNS:
            data = {"text" if name == strings[0] and not source.text_column else name: data[name] for name in data}
        record = replace(record, fields={"id": record.fields.get("id"), **data})
    else:
        short_field = _short_field(record)
        values = record.items(record.fields[short_field], "labels") if short_field and source.labelled else []
    text_field, text = record.text()
    marks = [
        checked_mark(source, line, value.get("start"), value.get("end"), label, value.get("text"))
        for value in values
        for label in record.items(value.get("labels"), "labels", str)
    ]
    return record.document(text, flatten(source, locate(source, text, marks), line), [text_field, short_field])


def _task(document: Document, gold: bool) -> dict[str, Any]:
    results = []
    for number, span in enumerate(document.spans):
        value = {"start": span.start, "end": span.end, "text": span.text, "labels": [span.label]}
        result = {"id": f"name{number}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
        results.append(result if span.score is None else {**result, "score": span.score})
    data = with_meta({"text": document.text, "id": document.id}, document.meta)
    if gold:
        return {"data": data, "annotations": [{"result": results}]}
    # A task is as doubtful as its most doubtful name, so sorting by score puts the most useful work first.
    score = min((span.score for span in document.spans if span.score is not None), default=1.0)
    return {"data": data, "predictions": [{"model_version": "toponym-ner", "score": score, "result": results}]}


def _tasks(documents: Iterable[Document]) -> Iterator[dict[str, Any]]:
    # Only its neighbours tell whether a document without names was checked by a person, so it waits for them.
    waiting: list[Document] = []
    gold = None
    for document in documents:
        waiting.append(document)
        if document.spans:
            gold = all(span.score is None for span in document.spans)
        elif gold is None and len(waiting) >= 1000:
            gold = False
        if gold is not None:
            yield from (_task(held, gold) for held in waiting)
            waiting.clear()
    yield from (_task(held, False) for held in waiting)


def write(documents: Iterable[Document], file: TextIO) -> None:
    """Write tasks to import. Names with scores become predictions, and names without become annotations."""
    write_array(_tasks(documents), file)
