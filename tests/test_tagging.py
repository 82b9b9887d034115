"""`toponym tag`, and tagging from Python."""

import json
import shutil
from itertools import count, islice

import pytest

import toponym_ner
from toponym_ner import Document, tagging
from toponym_ner.cli import main
from toponym_ner.review import least_confident, passages


@pytest.fixture
def texts(tmp_path):
    folder = tmp_path / "texts"
    folder.mkdir()
    (folder / "卷一 [校].TXT").write_bytes("歸至紹興。筑室【阳明洞】中，".encode("utf-16"))
    (folder / "卷二.txt").write_text("徙居山阴之之", encoding="utf-8")
    return folder


def names(output):
    return [[entity["text"] for entity in json.loads(line)["entities"]] for line in output.splitlines()]


def test_a_folder_is_tagged_to_standard_output(tiny_model, texts, capsys):
    assert main(["tag", str(tiny_model), str(texts)]) == 0
    output = capsys.readouterr().out
    assert [found[0] for found in names(output)] == ["紹興", "山阴"]
    assert "【阳明洞】" in output


def test_one_unreadable_file_is_named_and_the_rest_are_written(tiny_model, texts, tmp_path, capsys):
    (texts / "broken.xml").write_text("<TEI><text><p>绍兴</text>", encoding="utf-8")
    assert main(["tag", str(tiny_model), str(texts), "-o", str(tmp_path / "out.jsonl")]) == 1
    assert "broken.xml:1" in capsys.readouterr().err
    assert len(names((tmp_path / "out.jsonl").read_text(encoding="utf-8"))) == 2


def test_an_input_is_never_replaced(tiny_model, texts):
    assert main(["tag", str(tiny_model), str(texts), "-o", str(texts / "卷二.txt"), "--to", "jsonl"]) == 1
    assert (texts / "卷二.txt").read_text(encoding="utf-8") == "徙居山阴之之"


def test_a_word_list_is_read_as_users_save_it(tiny_model, texts, tmp_path, capsys):
    (tmp_path / "never.csv").write_bytes('# 非地名\r\n\r\n"绍兴"，山陰\r\n'.encode("utf-16"))
    assert main(["tag", str(tiny_model), str(texts), "--forbid", str(tmp_path / "never.csv")]) == 0
    assert not {"紹興", "山阴"} & {name for found in names(capsys.readouterr().out) for name in found}


def test_an_unknown_label_is_an_error_and_not_an_empty_result(tiny_model, texts, capsys):
    assert main(["tag", str(tiny_model), str(texts), "--entity_types", "GPE"]) == 1
    assert "its labels are LOC, PER" in capsys.readouterr().err


def test_no_code_from_a_checkpoint_runs(tiny_model, tmp_path):
    copy = shutil.copytree(tiny_model, tmp_path / "copy")
    for name in ("modeling_toponym.py", "pipeline.py"):
        (copy / name).write_text("raise SystemExit('ran')")
    assert toponym_ner.load(copy)("归至绍兴。")[0]["text"] == "绍兴"


def test_weights_cut_short_give_one_clear_error(tiny_model, tmp_path):
    weights = shutil.copytree(tiny_model, tmp_path / "copy") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(toponym_ner.InputError, match="cannot load"):
        toponym_ner.load(weights.parent)


def test_documents_stream(tiny_model, monkeypatch):
    monkeypatch.setattr(tagging, "_GROUP_CHARACTERS", 100)
    endless = (Document("归至绍兴。", id=str(number)) for number in count())
    tagged = list(islice(toponym_ner.tag(tiny_model, endless), 50))
    assert [(document.id, document.spans[0].text) for document in tagged] == [(str(n), "绍兴") for n in range(50)]


def test_a_notebook_shows_names_highlighted_and_text_as_text(tiny_model):
    [document] = toponym_ner.tag(tiny_model, "归至绍兴。<script>")
    assert ">绍兴<sub>LOC</sub></mark>。" in document._repr_html_()
    assert "<script>" not in document._repr_html_()


def test_two_ranks_write_what_one_process_writes(tiny_model, tiny_corpus, launch, tmp_path, capsys):
    for number in range(5):
        text = "".join(document.text for document in toponym_ner.read(tiny_corpus[1]))
        (tmp_path / f"{number}.txt").write_text(text[number:] * 8, encoding="utf-8")
    assert main(["tag", str(tiny_model), str(tmp_path)]) == 0
    assert launch("-m", "toponym_ner", "tag", tiny_model, tmp_path).stdout == capsys.readouterr().out


def test_the_least_confident_passages_come_first_with_their_names_intact():
    long = Document("之之之绍兴" * 200, id="a")
    scores = {3: 0.9, 498: 0.2, 993: 0.5}
    long = Document(
        long.text, tuple(long.span(at, at + 2, "LOC", scores.get(at, 0.99)) for at in range(3, 1000, 5)), "a"
    )
    pieces = list(passages(long, 64))
    assert "".join(piece.text for piece in pieces) == long.text
    assert [piece.text[span.start : span.end] for piece in pieces for span in piece.spans] == ["绍兴"] * 200
    assert [min(span.score for span in piece.spans) for piece in least_confident([long], 2)] == [0.2, 0.5]
