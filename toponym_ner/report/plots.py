"""The papers' figures as PNG files: training curves, F1 over a grid of settings, and token features by tag."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from toponym_ner.errors import InputError, import_extra
from toponym_ner.output import atomic_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

logger = logging.getLogger(__name__)

# matplotlib's own font, then the usual Chinese ones of Linux, macOS and Windows. Any other with the glyph will do.
_FIRST_CHOICES = ("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "Hiragino Sans GB", "Microsoft YaHei")
_BAD_FONT = (OSError, RuntimeError, ValueError)
_MARKERS = "os^Dv<>P"
_PANELS = {"loss": "(a) Loss", "precision": "(b) Precision", "recall": "(c) Recall", "f1": "(d) F1"}
_ANNOTATED_PER_TAG = 14
_OUTSIDE = {"s": 10, "color": "0.75", "zorder": 0}


def plot_curves(histories: Mapping[str, Sequence[Mapping[str, float]]], path: str | PathLike[str]) -> None:
    """Loss, precision, recall and F1 by epoch, one line a run. A row may lack any measure but `epoch`."""
    with _figure(path, (10, 7.5), histories) as (figure, spell):
        for axes, (measure, title) in zip(figure.subplots(2, 2).flat, _PANELS.items(), strict=True):
            runs = [
                {row["epoch"]: row[measure] for row in rows if row.get(measure) is not None}
                for rows in histories.values()
            ]
            lines = _draw_lines(axes, runs)
            axes.set(title=title, xlabel="Epoch")
        figure.legend(lines, [name.translate(spell) for name in histories], loc="outside lower center", ncols=2)


def plot_grid(f1: Mapping[str, Mapping[int, float]], path: str | PathLike[str], *, legend_title: str) -> None:
    """F1 by epoch budget, one line for each value of a setting such as dropout."""
    with _figure(path, (8, 4.5), [*f1, legend_title]) as (figure, spell):
        axes = figure.subplots()
        lines = _draw_lines(axes, f1.values())
        axes.set(xlabel="Epochs", ylabel="F1", xticks=sorted({epochs for run in f1.values() for epochs in run}))
        names = [name.translate(spell) for name in f1]
        figure.legend(lines, names, title=legend_title.translate(spell), loc="outside right upper")


def plot_features(
    features: np.ndarray, tags: Sequence[str], characters: Sequence[str], path: str | PathLike[str]
) -> None:
    """A seeded t-SNE of `features` [tokens, width], coloured by tag, with some points named by their character."""
    if not len(features) == len(tags) == len(characters):
        raise ValueError(f"{len(features)} feature rows, {len(tags)} tags and {len(characters)} characters differ")
    if len(features) < 2:
        raise InputError(f"t-SNE needs at least 2 tokens, and there are {len(features)}")
    if not np.isfinite(features).all():
        raise InputError("the token features hold NaN or infinity, so t-SNE cannot place them")
    # The default start, from PCA, crashes the process when all rows are equal.
    tsne = import_extra("sklearn.manifold", "report").TSNE(
        perplexity=min(30, len(features) / 3), init="random", random_state=0
    )
    points = tsne.fit_transform(np.asarray(features, dtype=np.float32))
    annotated = _spread_out(points, tags)
    with _figure(path, (9, 7), [*tags, *(characters[index] for index in annotated)]) as (figure, spell):
        axes = figure.subplots()
        # B- and I- of one label are neighbours in this order, and get the dark and the light shade of one hue.
        order = sorted(set(tags), key=lambda tag: (tag == "O", tag[2:], tag))
        shades = import_extra("matplotlib", "report").colormaps["tab20"].colors
        looks = [_OUTSIDE if tag == "O" else {"s": 18, "color": shade} for tag, shade in zip(order, cycle(shades))]
        clouds = [
            axes.scatter(*points[np.asarray(tags) == tag].T, linewidths=0, **look)
            for tag, look in zip(order, looks, strict=True)
        ]
        for index in annotated:
            axes.annotate(characters[index].translate(spell), points[index], (2, 2), textcoords="offset points")
        axes.set(title="Token features (t-SNE)", xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
        figure.legend(clouds, [tag.translate(spell) for tag in order], loc="outside right upper", markerscale=1.6)


def _draw_lines(axes: "Axes", runs: Iterable[Mapping[Any, float]]) -> list[Any]:
    axes.grid(color="0.92")
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return [
        axes.plot(sorted(run), [run[epoch] for epoch in sorted(run)], marker=marker, markersize=4)[0]
        for run, marker in zip(runs, cycle(_MARKERS))
    ]


def _spread_out(points: np.ndarray, tags: Sequence[str]) -> list[int]:
    """Indices of a few points of each tag, far enough apart for their labels not to collide."""
    gap = np.ptp(points, axis=0) / 32
    chosen: list[int] = []
    counts: Counter[str] = Counter()
    for index in sorted(range(len(tags)), key=lambda index: tags[index] == "O"):
        if counts[tags[index]] < _ANNOTATED_PER_TAG and (abs(points[chosen] - points[index]) > gap).any(axis=1).all():
            chosen.append(index)
            counts[tags[index]] += 1
    return chosen


def find_fonts(characters: Iterable[str]) -> tuple[list[str], set[str]]:
    """Installed font families that together draw `characters`, and the characters that none of them has."""
    manager = import_extra("matplotlib.font_manager", "report")
    # matplotlib lists the fonts once, on its first run, and misses any that were installed since.
    for path in set(manager.findSystemFonts()) - {font.fname for font in manager.fontManager.ttflist}:
        with suppress(*_BAD_FONT):
            manager.fontManager.addfont(path)
    upright = [font for font in manager.fontManager.ttflist if font.style == "normal"]
    # A "Last Resort" font claims every character, and draws each as a box.
    paths = {font.name: font.fname for font in upright if "lastresort" not in font.name.lower().replace(" ", "")}
    families, missing = [], {character for character in characters if not character.isspace()}
    for family in [*filter(paths.__contains__, _FIRST_CHOICES), *sorted(paths)]:
        with suppress(*_BAD_FONT):
            if missing and _drawn(manager.get_font(paths[family]), missing):
                # A family may have several files, so ask again of the one that matplotlib will use.
                used = manager.findfont(manager.FontProperties(family=[family]))
                missing -= _drawn(manager.get_font(used), missing)
                families.append(family)
    return families, missing


def _drawn(font: Any, characters: set[str]) -> set[str]:
    return {character for character in characters if font.get_char_index(ord(character))}


@contextmanager
def _figure(
    path: str | PathLike[str], size: tuple[float, float], texts: Iterable[str]
) -> Iterator[tuple["Figure", dict[int, str]]]:
    """A figure that is saved to `path`, and a `str.translate` table that makes `texts` legible in its fonts."""
    families, missing = find_fonts("a" + "".join(texts))
    if missing:
        logger.warning(
            "%s: no installed font has %s, so code points are shown instead. Install Noto Sans CJK (on Debian and "
            "Ubuntu: fonts-noto-cjk) or, for rare characters, Hanazono (fonts-hanazono).",
            path,
            " ".join(sorted(missing)[:10]),
        )
    style = {
        "font.family": families,
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
    }
    with import_extra("matplotlib.style", "report").context(["default", style]):
        figure = import_extra("matplotlib.figure", "report").Figure(size, layout="constrained")
        yield figure, {ord(character): f"U+{ord(character):04X} " for character in missing}
        with atomic_file(Path(path)) as partial:
            figure.savefig(partial, format="png", dpi=130)
