import hashlib
import io
import os
import random
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import replace

import pytest

from dataset_scripts import load_corpus, upstream
from dataset_scripts.chisiec import Chisiec
from toponym_ner.errors import InputError


def columns(name):
    return f"至\tO\n{name[0]}\tB-LOC\n{name[1]}\tE-LOC\n\n".encode()


FILES = {"train.txt": columns("绍兴"), "dev.txt": columns("龙场"), "test.txt": columns("余姚")}
NAMES = {"train": ["绍兴"], "validation": ["龙场"], "test": ["余姚"]}


def names(corpus):
    return {split: [span.text for doc in docs for span in doc.spans] for split, docs in corpus.splits.items()}


@pytest.fixture
def server(upstream_server, monkeypatch):
    upstream_server.files.update(FILES)
    checksums = {name: hashlib.sha256(body).hexdigest() for name, body in FILES.items()}
    monkeypatch.setattr(Chisiec, "UPSTREAM", replace(Chisiec.UPSTREAM, checksums=checksums))
    return upstream_server


@pytest.fixture
def copy(tmp_path):
    folder = tmp_path / "卷一 [校]"
    folder.mkdir()
    for name, body in FILES.items():
        (folder / name).write_bytes(body)
    return folder


def test_downloads_once_from_the_pinned_commit_and_sends_no_token(server, tmp_path):
    for _ in range(2):
        assert names(load_corpus("chisiec", cache_dir=tmp_path, token="hf_secret")) == NAMES
    folder = "/tangxuemei1995/CHisIEC/646a771064f3cfb3507b419949ba45faf3c63bdb/data/ner"
    assert sorted(server.requests) == [(f"{folder}/{name}", None) for name in sorted(FILES)]


@pytest.mark.parametrize(("fault", "cause"), [("cut short", "failed"), ("cut short, length unsaid", "wrong checksum")])
def test_a_download_cut_short_is_not_kept_and_the_next_run_succeeds(server, tmp_path, fault, cause):
    server.fault = fault
    with pytest.raises(InputError, match=rf"train\.txt: .*{cause}.*--data_dir"):
        load_corpus("chisiec", cache_dir=tmp_path)
    assert not list(tmp_path.rglob("*.txt"))
    server.fault = None
    assert names(load_corpus("chisiec", cache_dir=tmp_path)) == NAMES


def test_a_file_gone_from_upstream_is_named(server, tmp_path):
    del server.files["dev.txt"]
    with pytest.raises(InputError, match=r"dev\.txt: the server answered 404"):
        load_corpus("chisiec", cache_dir=tmp_path)


def test_a_damaged_download_in_the_cache_is_fetched_again(server, tmp_path):
    Chisiec.UPSTREAM.download(tmp_path)["dev.txt"].write_bytes(b"")
    assert Chisiec.UPSTREAM.download(tmp_path)["dev.txt"].read_bytes() == FILES["dev.txt"]
    assert len(server.requests) == 4


def test_an_edit_of_the_same_size_and_time_is_read_with_a_warning(server, copy, tmp_path, caplog):
    assert names(load_corpus("chisiec", data_dir=copy, cache_dir=tmp_path)) == NAMES
    assert "differ" not in caplog.text
    before = (copy / "test.txt").stat()
    (copy / "test.txt").write_bytes(columns("山阴"))
    os.utime(copy / "test.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert names(load_corpus("chisiec", data_dir=copy, cache_dir=tmp_path))["test"] == ["山阴"]
    assert "differ from the published chisiec, such as test.txt" in caplog.text
    assert not server.requests


@pytest.mark.parametrize(
    ("body", "message"),
    [(columns("龙场") * 3 + "绍\tB-\n".encode(), r'dev\.txt:13: tag "B-"'), (b"", "validation split .* is empty")],
)
def test_a_bad_copy_gets_the_readers_message(copy, tmp_path, body, message):
    (copy / "dev.txt").write_bytes(body)
    with pytest.raises(InputError, match=message):
        load_corpus("chisiec", data_dir=copy, cache_dir=tmp_path)


def test_a_missing_file_is_named_with_its_address(copy, tmp_path):
    (copy / "dev.txt").unlink()
    with pytest.raises(InputError, match=r"lacks dev\.txt; get it from https://.*/data/ner/dev\.txt"):
        load_corpus("chisiec", data_dir=copy, cache_dir=tmp_path)


def test_a_builder_also_gives_a_dataset(copy, tmp_path):
    builder = Chisiec(data_dir=copy, cache_dir=tmp_path)
    builder.download_and_prepare()
    rows = builder.as_dataset("test")
    assert (rows[0]["text"], rows[0]["entities"]) == ("至余姚", [{"start": 1, "end": 3, "label": "LOC"}])
    assert "2403.15088" in rows.info.citation


def test_two_processes_share_a_new_cache_in_silence(tmp_path):
    code = "import sys, dataset_scripts as d; print(len(d.load_corpus(cache_dir=sys.argv[1]).splits['train']))"
    command = [sys.executable, "-c", code, tmp_path]
    ranks = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    assert [rank.communicate() for rank in ranks] == [("2400\n", "")] * 2


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, body in members.items():
            archive.writestr(name, body)


def write_tar(path, members):
    with tarfile.open(path, "w:gz") as archive:
        for name, body in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(body)
            archive.addfile(entry, io.BytesIO(body))


ARCHIVES = pytest.mark.parametrize(("name", "write"), [("a.zip", write_zip), ("a.tar.gz", write_tar)])


def test_the_archived_corpora_are_read_and_a_stray_member_is_written_nowhere(tmp_path):
    stray = {str(tmp_path / "stray"): b"x"}
    write_zip(tmp_path / "MSRA.zip", stray | {"msra_train_bio": columns("绍兴"), "msra_test_bio": columns("余姚")})
    members = {f"./data/{name.replace('dev', 'valid')}": body for name, body in FILES.items()}
    write_tar(tmp_path / "data.tar.gz", stray | members)
    assert names(load_corpus("msra", data_dir=tmp_path, cache_dir=tmp_path)) == {"train": ["绍兴"], "test": ["余姚"]}
    assert names(load_corpus("peoples_daily", data_dir=tmp_path, cache_dir=tmp_path)) == NAMES
    assert not (tmp_path / "stray").exists()


@ARCHIVES
def test_a_member_past_the_limit_is_refused(tmp_path, monkeypatch, name, write):
    monkeypatch.setattr(upstream, "MAX_FILE_BYTES", 2**20)
    write(tmp_path / name, {"big": bytes(3 * 2**20)})
    with pytest.raises(InputError, match="limit of 1 MB"), upstream.unpacked(tmp_path / name, "big"):
        pass


@ARCHIVES
def test_a_damaged_archive_gives_its_content_or_our_error(tmp_path, name, write):
    path, rng, body = tmp_path / name, random.Random(0), columns("绍兴") * 20
    write(path, {"member": body})
    whole = path.read_bytes()
    for _ in range(200):
        damaged = bytearray(whole[: rng.choice([len(whole), rng.randrange(1, len(whole))])])
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        path.write_bytes(damaged)
        try:
            with upstream.unpacked(path, "member") as member:
                assert member.read_bytes() == body
        except InputError as error:
            assert str(error).startswith(str(path))


def test_topres19th_gives_whole_articles(tmp_path):
    rows = ["TOKEN\tNE-COARSE-LIT\tMISC", "# hipe2022:document_id = a", "Fire\tO\tNoSpaceAfter", ".\tO\tEndOfSentence"]
    rows += ["At\tO\t_", "Poole\tB-LOC\t_", "", "# hipe2022:document_id = b", "Bath\tB-LOC\t_", ""]
    for part in ("train", "dev", "test"):
        (tmp_path / f"HIPE-2022-v2.1-topres19th-{part}-en.tsv").write_text("\n".join(rows), encoding="utf-8")
    first, second = load_corpus("topres19th", data_dir=tmp_path, cache_dir=tmp_path).splits["test"]
    assert (first.id, first.text, first.spans[0].start, second.text) == ("a", "Fire. At Poole", 9, "Bath")


def test_chisiec_has_its_published_counts(published):
    splits = published("chisiec").splits.values()
    assert [len(documents) for documents in splits] == [1746, 219, 218]
    places = [sum(span.label == "LOC" for document in documents for span in document.spans) for documents in splits]
    assert places == [3101, 422, 425]
