import json
import sys

import pytest

from toponym_ner.cli import main
from toponym_ner.report import content

PLACE = {"id": "1", "name": "紹興府", "lon": 120.58, "lat": 30.0}


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    """Run the command on one document with a name in it. Returns the exit status and the messages."""
    monkeypatch.chdir(tmp_path)

    def run(*flags, **entity):
        line = {"text": "归至绍兴。", "entities": [{"start": 2, "end": 4, "label": "LOC", **entity}]}
        (tmp_path / "a.jsonl").write_text(json.dumps(line), encoding="utf-8")
        return main(["report", "-o", "report.html", "a.jsonl", *flags]), capsys.readouterr().err

    return run


def test_place_labels_decide_what_is_mapped(report, tmp_path):
    assert "--place_labels" in report(label="town", place=PLACE)[1]
    assert b'id="map"' not in (tmp_path / "report.html").read_bytes()
    assert report("--place_labels", "Town", label="town", place=PLACE)[0] == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert 'id="map"' in page
    assert tmp_path.name not in page


def test_only_the_map_needs_the_extra(report, monkeypatch):
    monkeypatch.setitem(sys.modules, "xstatic.pkg.leaflet", None)
    assert report()[0] == 0
    status, messages = report(place=PLACE)
    assert status == 1
    assert 'pip install ".[report]"' in messages


def test_an_input_is_never_replaced(report, tmp_path):
    assert report("-o", "a.jsonl")[0] == 1
    assert json.loads((tmp_path / "a.jsonl").read_bytes())["text"] == "归至绍兴。"


def test_an_unreadable_file_is_named_and_the_rest_reported(report, tmp_path):
    (tmp_path / "b.jsonl").write_text('{"text": 1}', encoding="utf-8")
    status, messages = report("b.jsonl")
    assert status == 1
    assert "b.jsonl:1" in messages
    assert "归至绍兴" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_too_much_text_is_refused_and_the_old_report_kept(report, tmp_path, monkeypatch):
    (tmp_path / "report.html").write_bytes(b"old")
    monkeypatch.setattr(content, "MAX_CHARACTERS", 4)
    status, messages = report()
    assert status == 1
    assert "at most 4 characters" in messages
    assert (tmp_path / "report.html").read_bytes() == b"old"


def test_swapped_coordinates_are_refused(report):
    status, messages = report(place=PLACE | {"lon": 30.0, "lat": 120.58})
    assert status == 1
    assert "120.58" in messages


def test_a_dash_is_standard_output(report, tmp_path, capsys):
    report()
    assert main(["report", "a.jsonl", "-o", "-"]) == 0
    assert capsys.readouterr().out.encode() == (tmp_path / "report.html").read_bytes()
    assert not (tmp_path / "-").exists()
