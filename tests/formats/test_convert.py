"""Folders, encodings, outputs and exit statuses, as the command line shows them."""

import io
import json
import subprocess
import sys

import pytest

from toponym_ner import Document, InputError
from toponym_ner.cli import main
from toponym_ner.formats import read, reading, write

PASSAGE = "先生歸至紹興，築室陽明洞中，行導引術。\n明年遂移居錢塘西湖，復思用世。\n"
SAMPLES = {
    "a.txt": PASSAGE,
    "b.txt": PASSAGE.replace("紹興", "【紹興】"),
    "c.txt": "\n".join("".join(f"{c}\t{'S-LOC' if c == '湖' else 'O'}\n" for c in line) for line in PASSAGE.split()),
    "d.csv": "text\n" + PASSAGE,
    "e.jsonl": json.dumps({"text": PASSAGE}, ensure_ascii=False),
    "f.xml": f'<?xml version="1.0" encoding="UTF-8"?>\n<p>{PASSAGE}</p>',
}


def convert(*arguments):
    return main(["convert", *map(str, arguments)])


def ids(capsys):
    return [json.loads(line)["id"] for line in capsys.readouterr().out.splitlines()]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030", "big5"])
def test_other_encodings_and_line_ends_give_the_clean_result(save, found, name, encoding):
    clean = found(save(name, SAMPLES[name]))
    for line_end in ("\n", "\r\n", "\r"):
        content = SAMPLES[name].replace("\n", line_end)
        assert found(save(name, content, encoding)) == ([(content, [])] if name == "a.txt" else clean)


def test_the_encoding_can_be_named(save, found):
    path = save("a.txt", "From Zürich to Genève, très vite.", "cp1252")
    assert found(path, encoding="cp1252") == [("From Zürich to Genève, très vite.", [])]
    with pytest.raises(InputError, match=r"a\.txt:1: not valid utf-8"):
        found(path, encoding="utf-8")
    with pytest.raises(InputError, match="not an encoding"):
        found(path, encoding="chinese-ish")


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "big5"])
def test_a_damaged_file_is_refused_rather_than_garbled(save, found, encoding):
    with pytest.raises(InputError, match="--encoding"):
        found(save("a.txt", (PASSAGE * 3).encode(encoding) + b"\xe7\n" + PASSAGE.encode(encoding)))


def test_a_folder_gives_distinct_ids_and_skips_clutter(save, tmp_path, capsys):
    for name in ("in/甲/卷一 [校].TXT", "in/乙/卷一 [校].TXT"):
        save(name, PASSAGE)
    for name in ("in/.DS_Store", "in/Thumbs.db", "in/~$a.xlsx", "in/.git/x"):
        save(name, b"\0\1\2")
    for name in ("in/empty.txt", "in/empty.xml", "in/empty.csv"):
        save(name, "")
    names = ["乙/卷一 [校].TXT", "甲/卷一 [校].TXT"]
    assert convert(tmp_path / "in") == 0
    assert ids(capsys) == ["empty.txt", *names]
    for inputs in (["in/乙", "in/甲"], ["in/*/*[校].TXT"], [f"in/{name}" for name in names * 2]):
        assert convert(*(tmp_path / name for name in inputs)) == 0
        assert ids(capsys) == names


def test_standard_input(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAMPLES["c.txt"].encode("big5"))))
    assert convert("-", "--to", "brackets") == 0
    assert capsys.readouterr().out == PASSAGE.replace("湖", "【湖】")


def test_an_unreadable_file_is_named_and_the_rest_are_written(save, tmp_path, capsys):
    inputs = [save("a.jsonl", '{"text": "甲"}\n{"text": "乙"}\n{'), save("b.txt", "丙"), tmp_path / "missing.txt"]
    assert convert(*inputs, "-o", tmp_path / "out.jsonl") == 1
    errors = capsys.readouterr().err
    assert "a.jsonl:3" in errors and "missing.txt" in errors
    assert [document.text for document in read(tmp_path / "out.jsonl")] == ["丙"]


def test_a_long_file_that_fails_half_way_says_how_much_was_read(save, monkeypatch):
    monkeypatch.setattr(reading, "_HELD_CHARACTERS", 150)
    errors = []
    documents = list(read(save("a.jsonl", '{"text": "甲"}\n' * 3 + "{"), on_error=errors.append))
    assert f"only its first {len(documents)} documents" in str(errors[0])


@pytest.mark.parametrize("copies", [1, 2])
def test_a_failed_run_leaves_the_old_output(save, tmp_path, copies):
    output = save("out/out.jsonl", "old")
    assert convert(*(save(f"{n}.jsonl", '{"text": "甲"}\n{') for n in range(copies)), "-o", output) == 1
    assert [path.read_text() for path in output.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(("output", "format"), [("in/a.txt", "jsonl"), ("in/a.ann", "jsonl"), ("in", "brat")])
def test_an_input_is_never_replaced(save, tmp_path, output, format):
    files = {save("in/a.txt", "绍兴"): "绍兴", save("in/a.ann", "T1\tLOC 0 2\t绍兴"): "T1\tLOC 0 2\t绍兴"}
    assert convert(tmp_path / "in", "-o", tmp_path / output, "--to", format) == 1
    with pytest.raises(InputError, match="also an input"):
        write(read(tmp_path / "in"), tmp_path / output, format=format)
    assert {path: path.read_text("utf-8") for path in (tmp_path / "in").iterdir()} == files


def test_a_folder_of_output_mirrors_the_input_and_stays_inside(tmp_path):
    names = ["x/a.txt", "y/a.txt", "x/A.xml", "../../b", "/c", "con", "d.jsonl:2", ""]
    write([Document("绍兴", id=name) for name in names], tmp_path / "out", format="tei")
    assert {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.xml")} == {
        f"out/{stem}.xml" for stem in ("x/a", "y/a", "x/A-2", "b", "c", "_con", "d-000002", "document")
    }


def test_nothing_appears_when_writing_a_folder_fails(tmp_path):
    def documents():
        yield from [Document("甲", id="a"), Document("乙", id="b"), Document("丙", id="c")]
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        write(documents(), tmp_path / "out", format="brat")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "start"),
    [("o.conll", "至\tO"), ("o.txt", "至【"), ("o.XML", "<?xml"), ("o.ann", "T1"), ("o.json", "["), ("o", '{"id"')],
)
def test_the_suffix_chooses_the_format(save, tmp_path, name, start):
    assert convert(save("a.txt", "至{绍兴|LOC}"), "-o", tmp_path / name) == 0
    assert (tmp_path / name).read_text("utf-8").startswith(start)


def test_tei_says_when_no_label_is_a_place(save, capsys):
    path = save("a.txt", "至{绍兴|Ort}")
    convert(path, "--to", "tei")
    assert "--place_labels" in capsys.readouterr().err
    convert(path, "--to", "tei", "--place_labels", "ort,Berg")
    assert "<placeName>绍兴</placeName>" in capsys.readouterr().out


def test_convert_imports_nothing_heavy(save):
    code = "import sys; from toponym_ner.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    result = subprocess.run([sys.executable, "-c", code, "convert", save("a.txt", "绍兴")], capture_output=True)
    assert json.loads(result.stdout)["text"] == "绍兴"
    assert not {b"torch", b"transformers", b"datasets", b"pyarrow"} & set(result.stderr.split())
