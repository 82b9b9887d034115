import logging

import numpy as np
import pytest

from toponym_ner.errors import InputError
from toponym_ner.report import plots

matplotlib = pytest.importorskip("matplotlib")

# matplotlib warns whenever it draws a box for a missing glyph.
pytestmark = pytest.mark.filterwarnings("error:Glyph")

ROWS = [{"epoch": epoch, "loss": 1 / epoch, "precision": 0.7, "recall": 0.8, "f1": epoch / 4} for epoch in (1, 2, 3)]
TAGS = ["O", "B-LOC", "I-LOC"] * 4


@pytest.fixture
def figures(monkeypatch):
    """The figures that a test saves."""
    from matplotlib.figure import Figure

    saved, savefig = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda self, *a, **k: (saved.append(self), savefig(self, *a, **k)))
    return saved


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def test_curves_have_four_panels_and_keep_names_as_text(tmp_path, figures):
    settings = dict(matplotlib.rcParams.copy())
    path = tmp_path / "new folder" / "curves.png"
    plots.plot_curves({r"$\bad{$": ROWS, "_hidden": [{"epoch": 1, "f1": 0.5}]}, path)
    assert path.read_bytes().startswith(b"\x89PNG")
    loss, precision, recall, f1 = ([list(line.get_ydata()) for line in axes.lines] for axes in figures[0].axes)
    assert (loss, precision, recall) == ([[1, 1 / 2, 1 / 3], []], [[0.7] * 3, []], [[0.8] * 3, []])
    assert f1 == [[0.25, 0.5, 0.75], [0.5]]
    assert legend(figures[0]) == [r"$\bad{$", "_hidden"]
    assert dict(matplotlib.rcParams.copy()) == settings


def test_grid_draws_budgets_in_order(tmp_path, figures):
    plots.plot_grid({"0.1": {20: 0.9, 10: 0.8}}, tmp_path / "grid.png", legend_title="Dropout")
    assert figures[0].axes[0].lines[0].get_xydata().tolist() == [[10, 0.8], [20, 0.9]]
    assert figures[0].legends[0].get_title().get_text() == "Dropout"


def test_features_are_seeded_and_named_by_their_characters(tmp_path, figures):
    if plots.find_fonts("至绍兴")[1]:
        pytest.skip("no Chinese font is installed")
    features = np.random.default_rng(0).normal(size=(12, 8)).astype(np.float16)
    for name in "ab":
        plots.plot_features(features, TAGS, list("至绍兴" * 4), tmp_path / f"{name}.png")
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
    assert legend(figures[0]) == ["B-LOC", "I-LOC", "O"]
    assert {text.get_text() for text in figures[0].axes[0].texts} == set("至绍兴")


def test_without_a_chinese_font_code_points_replace_boxes(tmp_path, figures, monkeypatch, caplog):
    from matplotlib.font_manager import fontManager

    bundled = [font for font in fontManager.ttflist if font.fname.startswith(matplotlib.get_data_path())]
    monkeypatch.setattr(fontManager, "ttflist", bundled)
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    with caplog.at_level(logging.WARNING):
        plots.plot_grid({"山": {10: 0.8}}, tmp_path / "grid.png", legend_title="Corpus")
    assert legend(figures[0]) == ["U+5C71 "]
    assert "Install Noto Sans CJK" in caplog.text


def test_one_token_is_too_few_for_tsne(tmp_path):
    with pytest.raises(InputError, match="at least 2 tokens"):
        plots.plot_features(np.zeros((1, 4)), ["O"], ["至"], tmp_path / "features.png")


def test_equal_features_are_plotted_and_nan_is_refused(tmp_path, figures):
    plots.plot_features(np.zeros((3, 4)), ["O"] * 3, list("abc"), tmp_path / "features.png")
    assert len(figures[0].axes[0].collections[0].get_offsets()) == 3
    with pytest.raises(InputError, match="NaN"):
        plots.plot_features(np.full((3, 4), np.nan), ["O"] * 3, list("abc"), tmp_path / "features.png")
