import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toponym_ner import Document
from toponym_ner.formats import read, write

ORDINARY = "绍兴𠀀\U0002b820。aO1 #,;\"'<&>【】{}|\\n\t\u3000\u200b\ue000\u2028\x0c"


@st.composite
def documents(draw, alphabet, labels):
    """Documents that each start with a name, so that every format has something to be recognised by."""
    text = "绍" + draw(st.text(alphabet, max_size=20))
    cuts = sorted(draw(st.sets(st.integers(1, len(text)), min_size=1)))
    ranges = [pair for pair in zip([0, *cuts], cuts, strict=False) if pair[0] == 0 or draw(st.booleans())]
    ranges = [(start, end) for start, end in ranges if text[start] not in "\r\n" and text[end - 1] not in "\r\n"]
    return Document(text, tuple(Document(text).span(*pair, draw(st.sampled_from(labels))) for pair in ranges))


@pytest.mark.parametrize("format", ["jsonl", "json", "columns", "brackets", "brat", "doccano", "label-studio", "tei"])
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_text_and_spans_come_back(tmp_path_factory, format, data):
    alphabet = ORDINARY if format == "brackets" else ORDINARY + "\r\n"
    labels = ["LOC"] if format == "tei" else ["LOC", "地名", "per-X"]
    written = data.draw(st.lists(documents(alphabet, labels).filter(lambda each: each.spans), min_size=1, max_size=3))
    path = tmp_path_factory.mktemp("round") / "out"
    write([Document(each.text, each.spans, str(n)) for n, each in enumerate(written)], path, format=format)
    assert [(each.text, each.spans) for each in read(path)] == [(each.text, each.spans) for each in written]
