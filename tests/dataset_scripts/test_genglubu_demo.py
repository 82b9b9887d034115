from dataset_scripts.genglubu_demo import generate
from toponym_ner.glyphs import fold


def names(documents):
    return {fold(span.text) for document in documents for span in document.spans}


def test_the_seed_alone_decides_the_corpus(demo_corpus):
    assert generate() == demo_corpus.splits != generate(seed=1)


def test_it_has_three_thousand_short_lines_with_exact_spans(demo_corpus):
    lines = [line for lines in demo_corpus.splits.values() for line in lines]
    assert len({line.text for line in lines}) == 3000
    assert sum(len(line.text) for line in lines) < 70_000
    assert all(span == line.span(span.start, span.end, "LOC") for line in lines for span in line.spans)
    assert not any(character in "<>[]_ " for line in lines for character in line.text)


def test_held_out_names_are_unseen_in_train_in_any_spelling(demo_corpus):
    train, validation, test = demo_corpus.splits.values()
    assert not names(train) & names(validation + test)


def test_every_split_has_both_scripts_with_and_without_punctuation(demo_corpus):
    for lines in demo_corpus.splits.values():
        kinds = {(mark, "。" in line.text) for line in lines for mark in "过過" if mark in line.text}
        assert len(kinds) == 4


def test_every_split_has_names_that_recur_as_bearings(demo_corpus):
    for lines in demo_corpus.splits.values():
        assert any(f"用{span.text}" in line.text[span.end :] for line in lines for span in line.spans)
