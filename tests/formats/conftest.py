from pathlib import Path

import pytest

from toponym_ner.formats import read


@pytest.fixture
def save(tmp_path):
    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def found():
    """What a path reads as: (text, [(start, end, label), ...]) for each document."""

    def found(path, **options):
        documents = list(read(path, **options))
        assert all(span.text == each.text[span.start : span.end] for each in documents for span in each.spans)
        return [(each.text, [(span.start, span.end, span.label) for span in each.spans]) for each in documents]

    return found


@pytest.fixture
def sentence():
    return "自𠀀山至绍兴。", [(1, 3, "LOC"), (4, 6, "LOC")]


@pytest.fixture
def public_data():
    folder = Path(__file__).parents[3] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public corpora are not here")
    return folder
