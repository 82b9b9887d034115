"""The manual's commands and snippets, run as written in a folder that holds a tiny version of each file they name."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import toponym_ner
from benchmarks import results_page
from toponym_ner.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NEEDS_THE_HUB = {"sharing.md"}  # tests/sharing runs these against a stand-in


@pytest.fixture
def workplace(tmp_path, monkeypatch, tiny_model, tiny_corpus):
    monkeypatch.chdir(tmp_path)
    documents = list(toponym_ner.read(tiny_corpus[3]))
    for folder in ("texts", "wang_yangming"):
        toponym_ner.write(documents, f"{folder}/", format="text")
    toponym_ner.write(documents, "edition/", format="tei")
    for name in ("gold", "gold/a", "train/a", "labelled/a"):
        toponym_ner.write(documents, f"{name}.conll")
    for name in ("predicted", "names", "linked", "rutter"):
        toponym_ner.write(documents, f"{name}.jsonl")
    Path("ADDR_CODES.xlsx").write_text("name,lon,lat\n紹興府,120.58,30.0\n南昌府,115.9,28.67\n", encoding="utf-8")
    return tmp_path


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name not in NEEDS_THE_HUB and BLOCK.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.name,
)
def test_a_pages_commands_and_snippets_run(page, workplace, tiny_model, tiny_encoder):
    text = page.read_text(encoding="utf-8")
    if "--output_dir out\n" not in "".join(block for _, block in BLOCK.findall(text)):
        shutil.copytree(tiny_model, "out")
    for language, block in BLOCK.findall(text):
        if language == "python":
            exec(block, {})
            continue
        for line in block.replace("--dataset_name chisiec", "--dataset_name genglubu_demo").splitlines():
            _, command, *words = shlex.split(line.replace("accelerate launch run_ner.py", "toponym train"))
            if command in ("train", "compare", "distill"):
                words += ["--max_steps", "2", "--max_train_samples", "32", "--max_predict_samples", "8"]
            if command in ("train", "compare"):
                words += ["--model_name_or_path", str(tiny_encoder), "--max_eval_samples", "8"]
            assert main([command, *words]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles], heading


def test_the_results_page_is_what_the_result_files_give():
    assert results_page.PAGE.read_text(encoding="utf-8") == results_page.page()
