"""Whatever the bytes, a reader gives sound documents or an InputError."""

import io
import json
import os
import random
import zipfile
from itertools import pairwise

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from toponym_ner import InputError
from toponym_ner.formats import read, source, tables, write
from toponym_ner.formats.reading import READERS

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))
VALUE = {"start": 1, "end": 3, "text": "𠀀山", "labels": ["LOC"]}
PLACE = {"id": "1", "name": "山", "lon": 1.0, "lat": 2.0}
RECORDS = [
    {
        "id": 1,
        "text": "自𠀀山",
        "entities": [{**VALUE, "label": "LOC", "score": 1, "place": PLACE, "candidates": [PLACE]}],
    },
    {"tokens": ["自", "𠀀山"], "ner_tags": ["O", "B-LOC"]},
    {"text": "自𠀀山", "label": [[1, 4, "LOC"]]},
    {"text": "自𠀀山", "entities": [{"start_offset": 1, "end_offset": 4, "label": "LOC"}]},
    {"data": {"text": "自𠀀山"}, "annotations": [{"result": [{"value": VALUE}]}]},
    {"text": "自𠀀山", "label": [VALUE]},
]
SEEDS = {
    "columns.txt": "# document_id = 1\nid\ttoken\ttag\tMISC\n1\t自\tO\t_\n2\t𠀀\tB-LOC\t_\n\n1\t。\tO\t_\n",
    "short.conll": "自 O\n𠀀 B-LOC\n山 E-LOC\n",
    "brackets.txt": "自【𠀀山】至{绍兴|LOC}。\n至【绍\n兴】\\{",
    "brat.ann": "T1\tLOC 1 2;2 3\t𠀀 山\nT2\tLOC 4 6\t绍兴\nR1\tNear Arg1:T1\n",
    "tei.xml": "<div><p>自<placeName>𠀀<lb/><g/></placeName><choice><sic>a</sic><corr>至</corr></choice></p></div>",
    "markus.html": '<span class="passage">自<span class="markup placeName" type="placeName">𠀀<br>山</span></span>',
    "kanripo.txt": "#+TITLE: 年譜\n<pb:KR1_a>¶\n自&KR0621;(右/左)¶\n",
    "table.csv": 'title\nid,text,tags\n1,"自,山",O O S-LOC\n',
    "records.json": json.dumps(RECORDS, ensure_ascii=False),
}
PIECES = [*"\0\t\n\r ,;|\"'#<>&{}[]【】\\/()-O9𠀀\ufeff", "B-", "</p>", "-DOCSTART-", "9" * 30, "\\ud840"]


def workbook(**cells):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, value in {"A1": "text", "A2": "绍兴", "B1": "n", "B2": 1, **cells}.items():
        book.active[name] = value
    book.save(file)
    return file.getvalue()


def mutate(content, generator, pieces=PIECES):
    for _ in range(generator.randint(1, 4)):
        start = generator.randrange(len(content) + 1)
        end = start + generator.choice([0, 0, 1, 3, 20])
        content = content[:start] + generator.choice([*pieces, content[:0], content[end : end + 9]]) + content[end:]
    return content


def check(path, **options):
    try:
        documents = list(read(path, **options))
    except InputError:
        return
    for document in documents:
        assert all(span.text and span.text == document.text[span.start : span.end] for span in document.spans)
        assert all(first.end <= second.start for first, second in pairwise(document.spans))
    write(documents, os.devnull)


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_text(save, name):
    generator = random.Random(name)
    save("brat.txt", "自𠀀山至绍兴。")
    for _ in range(ROUNDS):
        path = save(name, mutate(SEEDS[name], generator))
        check(path, encoding="utf-8")
        check(path, encoding="utf-8", format=generator.choice(list(READERS)), labelled=generator.random() < 0.8)


def test_records_with_values_of_the_wrong_kind(save):
    generator = random.Random(0)
    values = [None, True, -1, 10**400, 1.5, float("inf"), "", "O", [], [[]], [None], [{}], {}, {"id": []}]

    def damage(value):
        if generator.random() < 0.08:
            return generator.choice(values)
        if isinstance(value, dict):
            return {key: damage(item) for key, item in value.items() if generator.random() > 0.04}
        return [damage(item) for item in value] if isinstance(value, list) else value

    for record in RECORDS * ROUNDS:
        check(save("a.jsonl", json.dumps(damage(record))), encoding="utf-8")


def test_damaged_bytes(save):
    generator, parquet = random.Random(0), io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS[1:2]), parquet)
    for seed in [workbook(), parquet.getvalue(), SEEDS["short.conll"].encode("utf-16")] * ROUNDS:
        check(save("a", mutate(seed, generator, [generator.randbytes(1)])))


def test_a_workbook_with_damaged_parts(save):
    generator = random.Random(0)
    with zipfile.ZipFile(io.BytesIO(workbook())) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for _ in range(ROUNDS):
        damaged = generator.choice(["xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/sharedStrings.xml"])
        with zipfile.ZipFile(path := save("a.xlsx", b""), "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, mutate(part, generator) if name == damaged else part)
        check(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "a" * 9000), ("a.jsonl", '{"text": ""}\n{"text": "' + "a" * 9000 + '"}'), ("a.xlsx", workbook())],
    ids=range(3),
)
def test_a_file_past_the_size_limit_is_refused(save, found, monkeypatch, name, content):
    monkeypatch.setattr(source, "MAX_BYTES", 8000)
    monkeypatch.setattr(tables, "MAX_BYTES", 8000)
    with pytest.raises(InputError, match="larger than the limit"):
        found(save(name, content))
