import json

import pyarrow
import pyarrow.parquet
import pytest

from toponym_ner import Document, InputError
from toponym_ner.documents import Link, Place, Span
from toponym_ner.formats import read, write

TEXT = "自𠀀山至绍兴。"
TAGS = ["O", "B-LOC", "I-LOC", "O", "B-LOC", "I-LOC", "O"]


def task(offsets, **more):
    names = zip(offsets, ["𠀀山", "绍兴"], strict=False)
    values = [{"start": start, "end": end, "text": text, "labels": ["LOC"]} for (start, end), text in names]
    return {"result": [{"value": value} for value in [*values, {"choices": ["good"]}]], **more}


POINTS, UNITS = [(1, 3), (4, 6)], [(1, 4), (5, 7)]
RECORDS = [
    {"text": TEXT, "entities": [{"start": 4, "end": 6, "label": "LOC"}, {"start": 1, "end": 3, "label": "LOC"}]},
    {"tokens": list(TEXT), "ner_tags": TAGS},
    {"words": ["自", "𠀀山", "至", "绍兴", "。"], "tags": ["O", "S-LOC", "O", "S-LOC", "O"]},
    {"text": TEXT, "labels": TAGS},
    {"text": TEXT, "label": [[1, 4, "LOC"], [5, 7, "LOC"]]},
    {"text": TEXT, "entities": [{"start_offset": s, "end_offset": e, "label": "LOC"} for s, e in UNITS]},
    {"data": {"text": TEXT}, "annotations": [task(POINTS), task([], was_cancelled=True)]},
    {"data": {"ner": TEXT}, "annotations": [task(UNITS)], "predictions": [task([(1, 3)])]},
    {"text": TEXT, "label": [result["value"] for result in task(POINTS)["result"][:2]]},
]


@pytest.mark.parametrize("record", RECORDS)
@pytest.mark.parametrize(
    "layout",
    [
        lambda record: (json.dumps(record, ensure_ascii=False) + "\r\n\r\n") * 2,
        lambda record: json.dumps([record] * 2),
        lambda record: json.dumps([record] * 2, indent=2),
    ],
)
def test_each_kind_of_record_is_recognised_in_any_layout(save, found, sentence, record, layout):
    assert found(save("export.txt", layout(record))) == [sentence, sentence]


def test_parquet_names_its_integer_tags(tmp_path, found, sentence):
    features = {"ner_tags": {"feature": {"names": ["O", "B-LOC", "I-LOC"], "_type": "ClassLabel"}, "_type": "List"}}
    table = pyarrow.table({"tokens": [list(TEXT)], "ner_tags": [[0, 1, 2, 0, 1, 2, 0]]})
    table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert found(tmp_path / "a.parquet") == [sentence]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "绍兴"', "not valid JSON"),
        ('{"title": "绍兴"}', "--text_column_name"),
        ('{"text": 5}', "should be a string"),
        ('{"text": "\\ud840"}', "half of a character"),
        ('{"text": "绍兴", "entities": "绍兴"}', "not a list"),
        ('{"text": "绍兴", "entities": [{"start": 0, "end": 3, "label": "LOC"}]}', "not a stretch"),
        ('{"text": "绍兴", "entities": [{"start": 0, "end": 2}]}', "needs a label"),
        ('{"text": "至绍兴", "entities": [{"start": 0, "end": 2, "label": "LOC", "text": "绍兴"}]}', "the file says"),
        ('{"tokens": ["绍"], "ner_tags": [1]}', "is a number"),
        ('{"tokens": ["绍", "兴"], "ner_tags": ["O"]}', "2 tokens but 1 tags"),
        ('{"text": "自𠀀山", "label": [[0, 2, "LOC"]]}', "doccano-codepoints"),
        ('{"text": "", "x": ' + "[" * 300 + "]" * 300 + "}", "nested more than"),
    ],
)
def test_a_bad_record_is_named_by_line(save, found, line, cause):
    with pytest.raises(InputError, match=rf"a\.jsonl:3: .*{cause}"):
        found(save("a.jsonl", '{"text": "甲"}\n{"text": "乙"}\n' + line + "\n"))


def test_doccano_never_shifts_a_name_silently(save, found, sentence, caplog):
    path = save("a.jsonl", json.dumps({"text": TEXT, "label": [[1, 3, "LOC"], [4, 6, "LOC"]]}))
    found(path)
    assert "--from doccano-codepoints" in caplog.text
    assert found(path, format="doccano-codepoints") == [sentence]


def test_nested_and_crossing_names_give_way_to_shorter_ones(save, found, caplog):
    labels = [[0, 6, "LOC"], [0, 2, "LOC"], [1, 3, "LOC"], [3, 5, "PER"], [3, 5, "PER"]]
    path = save("a.jsonl", json.dumps({"text": "绍兴府山阴县", "label": labels}))
    assert found(path) == [("绍兴府山阴县", [(0, 2, "LOC"), (3, 5, "PER")])]
    assert "shorter one: 3" in caplog.text


def test_scores_places_and_other_fields_come_back(tmp_path):
    place, other = Place("4512", "紹興府", 120.58, 30.0), Place("7", "紹興路", 120.5, 30.1)
    spans = (Span(1, 3, "LOC", "𠀀山", 0.5, Link(None, (other,))), Span(4, 6, "LOC", "绍兴", 0.99, Link(place)))
    document = Document(TEXT, spans, "juan32.txt", {"year": 1508})
    write([document], tmp_path / "a.jsonl")
    record = json.loads((tmp_path / "a.jsonl").read_text("utf-8"))
    assert [entity["place"] for entity in record["entities"]] == [
        None,
        {"id": "4512", "name": "紹興府", "lon": 120.58, "lat": 30.0},
    ]
    assert list(read(tmp_path / "a.jsonl")) == [document]


def test_tag_correct_export_and_read_again(tmp_path, found, sentence, caplog):
    path = tmp_path / "tasks.json"
    tagged = [Document("无。", id="a"), Document(TEXT, (Span(4, 6, "LOC", "绍兴", 0.7),), "b")]
    write(tagged, path, format="label-studio")
    assert found(path) == []
    assert "predictions are not gold): 2" in caplog.text
    assert [text for text, _ in found(path, labelled=False)] == ["无。", TEXT]

    tasks = json.loads(path.read_text("utf-8"))
    prediction = tasks[1]["predictions"][0]
    assert prediction["score"] == prediction["result"][0]["score"] == 0.7
    tasks[1].update(id=17, annotations=[{"result": prediction["result"] + task([(1, 3)])["result"]}])
    path.write_text(json.dumps(tasks), "utf-8")
    assert found(path) == [sentence]
    assert [document.id for document in read(path)] == ["b"]


def _value(start, end, text):
    return {"start": start, "end": end, "text": text, "labels": ["LOC"]}


@pytest.mark.parametrize("field", ["label", "annotations"])
def test_entities_are_found_under_other_names(save, found, sentence, field):
    names = [{"start": 1, "end": 3, "label": "LOC"}, {"start": 4, "end": 6, "label": "LOC"}]
    assert found(save("a.jsonl", json.dumps({"text": sentence[0], field: names}))) == [sentence]


def test_labels_in_an_unknown_form_are_not_dropped(save, found):
    with pytest.raises(InputError, match=r'a\.json:1: "label" is in no known form'):
        found(save("a.json", '{"text": "至绍兴", "label": {"LOC": {"绍兴": [[1, 2]]}}}'))


def test_older_doccano_calls_the_text_data(save, found, sentence):
    record = {"id": 1, "data": sentence[0], "label": [[1, 4, "LOC"], [5, 7, "LOC"]]}
    assert found(save("a.jsonl", json.dumps(record))) == [sentence]


def test_label_studio_may_mix_units_in_one_task(save, found, sentence):
    result = [{"value": _value(1, 3, "𠀀山")}, {"value": _value(5, 7, "绍兴")}]
    task = {"data": {"text": sentence[0]}, "annotations": [{"result": result}]}
    assert found(save("a.json", json.dumps([task]))) == [sentence]


def test_label_studio_csv_keeps_its_names(save, found, sentence):
    cell = json.dumps([_value(1, 4, "𠀀山"), _value(5, 7, "绍兴")]).replace('"', '""')
    path = save("a.csv", f'id,label,text\n1,"{cell}",{sentence[0]}\n2,,无\n')
    assert found(path) == [sentence, ("无", [])]
