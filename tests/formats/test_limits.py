"""Input past a stated limit is refused by a process that has little memory and time."""

import json
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from toponym_ner.formats.source import MAX_BYTES

resource = pytest.importorskip("resource")

ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


def text(content):
    return lambda path: path.write_text(content, encoding="utf-8")


def huge_text(path):
    with path.open("wb") as file:
        file.write(b"a" * 2**21)
        file.truncate(8 * MAX_BYTES)  # a hole, which takes no room on the disk


def workbook_that_unpacks_to_too_much(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/workbook.xml", "w") as member,
    ):
        for _ in range(MAX_BYTES // 2**20 + 1):
            member.write(b" " * 2**20)


def workbook_with_a_far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", 1
    book.save(path)


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("large.txt", huge_text, "larger than the limit"),
        ("large.xlsx", workbook_that_unpacks_to_too_much, "larger than the limit"),
        ("wide.xlsx", workbook_with_a_far_cell, "stray cells"),
        ("deep.xml", text("<p>" * 300 + "</p>" * 300), "nested more than 200"),
        ("deeper.xml", text("<p>" * 10**6 + "</p>" * 10**6), "depth"),
        ("deep.html", text("<div>" * 10**6), "nested more than 200"),
        ("deep.json", text('{"a":' * 10**6), "nested more than 200"),
        ("deep.txt", text("【" * 10**6 + "绍" + "】" * 10**6), "nested more than 200"),
        ("laughs.xml", text(f'<!DOCTYPE p [<!ENTITY e0 "绍兴">{ENTITIES}]><p>&e9;</p>'), "amplification"),
        ("piled.jsonl", text(json.dumps({"text": "a" * 10**6, "label": [[1, 10**6, "X"]] * 10**4})), "overlap more"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_input_past_a_limit_gets_one_line(tmp_path, name, write, cause):
    write(tmp_path / name)
    command = [sys.executable, "-m", "toponym_ner", "convert", name]
    result = subprocess.run(command, cwd=tmp_path, preexec_fn=cap, capture_output=True, encoding="utf-8", check=False)
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert line.startswith(f"error: {name}")
    assert cause in line
