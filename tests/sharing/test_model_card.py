import ast
from dataclasses import replace

import pytest
from huggingface_hub import ModelCard
from lxml import html
from markdown_it import MarkdownIt

from toponym_ner.model_card import CardFacts, render_card, with_repo_id

FACTS = CardFacts(
    name="monks",
    encoder="google-bert/bert-base-chinese",
    architecture="bert-base-chinese, Conv1D, BiLSTM, CRF",
    recipe="fast",
    labels=["LOC", "PER"],
    settings={"learning_rate": 0.001, "freeze_encoder": True},
    results={
        **{"test_precision": 0.8, "test_recall": 0.4, "test_f1": 0.5333, "test_runtime": 3.0, "eval_f1": 0.75},
        **{"test_LOC_precision": 0.9, "test_LOC_recall": 0.6, "test_LOC_f1": 0.72, "test_LOC_number": 425},
    },
    corpus_name="biographies",
    corpus_description="Lives of monks.",
    corpus_license="CC BY-SA 3.0",
    corpus_license_id="cc-by-sa-3.0",
    corpus_citation="@misc{lives,\n  title = {Lives}\n}",
    corpus_hub_id="temple/biographies",
    language="lzh",
    sizes={"train": (1200, 90000, 3100), "test": (200, 9000, 425)},
)


def page(card):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return html.fromstring(markdown.render(ModelCard(card).text))


def rows(card):
    return [[cell.text_content() for cell in row] for row in page(card).iter("tr")]


def test_the_metadata_holds_the_measured_scores_and_their_sources():
    data = ModelCard(render_card(FACTS)).data
    assert (data.model_name, data.base_model, data.datasets) == ("monks", FACTS.encoder, ["temple/biographies"])
    found = {(result.dataset_split, result.metric_name): result.metric_value for result in data.eval_results}
    assert len(found) == 7
    assert (found["test", "LOC F1"], found["test", "Recall"], found["validation", "F1"]) == (0.72, 0.4, 0.75)


def test_the_page_shows_scores_data_and_settings():
    card = render_card(FACTS)
    for row in (["LOC", "90.0", "60.0", "72.0", "425"], ["train", "1,200", "90,000", "3,100"], ["recipe", "fast"]):
        assert row in rows(card)
    assert "CC BY-SA 3.0" in card
    assert FACTS.corpus_citation in page(card).text_content()


def test_a_model_without_scores_claims_none():
    card = render_card(replace(FACTS, results={"train_loss": 0.1}))
    assert "model-index" not in card
    assert "has not been scored" in card


@pytest.mark.parametrize(
    ("change", "license"),
    [
        ({}, "cc-by-sa-3.0"),
        ({"corpus_license_id": None}, "unknown"),
        ({"encoder": "somebody/encoder"}, "unknown"),
        ({"encoder": None}, "unknown"),
        ({"teacher": "monks"}, "unknown"),
    ],
)
def test_the_weights_get_a_licence_only_where_data_and_encoder_allow_it(change, license):
    assert ModelCard(render_card(replace(FACTS, **change))).data.license == license


def test_a_synthetic_corpus_is_called_synthetic_beside_its_scores():
    card = ModelCard(render_card(replace(FACTS, synthetic=True)))
    assert "synthetic text" in card.text
    assert {result.dataset_name for result in card.data.eval_results} == {"biographies (synthetic)"}


@pytest.mark.parametrize(
    "text",
    ["地名", "a|b", "<b>x</b>", "[x](y)", "*x* _y_ ~~z~~", "```", "x\n---\ny: z", "{{ 1 }}", 'a"\\b', "&amp;", "no"],
)
def test_users_words_stay_text(text):
    facts = replace(FACTS, name=text, labels=[text], results={f"test_{text}_f1": 1}, settings={"head": text})
    card = render_card(replace(facts, corpus_name=text, corpus_description=text, corpus_citation=text, teacher=text))
    shown = " ".join(text.split())
    assert ModelCard(card).data.model_name == page(card).find("h1").text == shown
    assert ModelCard(card).data.eval_results[0].metric_name == f"{shown} F1"
    assert [shown, "", "", "100.0", ""] in rows(card)
    assert ["head", shown] in rows(card)
    assert not page(card).xpath("//a | //b | //em | //s | //hr")
    snippet = page(card).xpath("//code[@class='language-python']")[0].text
    assert ast.parse(snippet).body[1].value.keywords[0].value.value == shown
    assert 'model="me/tagger", trust_remote_code=True)' in with_repo_id(card, "me/tagger")


@pytest.mark.parametrize("path", ["/home/secret/run", "C:\\Users\\secret\\run", "~/secret/run", "../secret/run"])
def test_tokens_and_local_paths_are_left_out(path):
    settings = {"hub_token": "hf_secret", "output_dir": path, "train_file": path, "model_name_or_path": path}
    assert "secret" not in render_card(replace(FACTS, name=path, corpus_name=path, teacher=path, settings=settings))
