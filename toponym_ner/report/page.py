"""The report: one HTML file that holds its own text, styles, scripts and base map."""

import base64
import hashlib
import logging
from collections.abc import Collection, Iterable
from importlib.resources import files
from os import PathLike
from pathlib import Path

import jinja2

from toponym_ner.documents import PLACE_LABELS, Document, is_place
from toponym_ner.errors import InputError, import_extra
from toponym_ner.formats.labels import expect_places
from toponym_ner.formats.writing import open_output
from toponym_ner.report.content import Content
from toponym_ner.report.relief import relief

logger = logging.getLogger(__name__)

_TILE_HOST = "https://server.arcgisonline.com"
_TILES = _TILE_HOST + "/ArcGIS/rest/services/World_Shaded_Relief/MapServer/tile/{z}/{y}/{x}"


def write_report(
    documents: Iterable[Document], path: str | PathLike[str], *, place_labels: Collection[str] = PLACE_LABELS
) -> None:
    """Write the report on `documents`, whole or not at all. It has a map if names are linked, a graph if legs exist."""
    content = Content(place_labels)
    for document in expect_places(documents, place_labels):
        content.add(document)
    if not content.documents:
        raise InputError("there is no text to report on")
    if not content.linked and any(is_place(label, place_labels) for _, label in content.names):
        logger.info("No name has coordinates, so there is no map. `toponym link` adds them.")

    data = content.as_json()
    styles, scripts = [_asset("page.css")], [_asset("page.js")]
    if content.legs:
        scripts.append(_asset("graph.js"))
    if content.linked:
        leaflet = files(import_extra("xstatic.pkg.leaflet", "report")) / "data"
        styles.insert(0, (leaflet / "leaflet.css").read_text(encoding="utf-8"))
        library = (leaflet / "leaflet.js").read_text(encoding="utf-8").partition("//# sourceMappingURL")[0]
        scripts += [library, _asset("map.js")]
        data |= {"relief": relief(content.linked), "tiles": _TILES}

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.from_string(_asset("page.html")).generate(
        data=data,
        styles=styles,
        scripts=scripts,
        policy=_policy(scripts),
        subject=content.documents[0]["id"] if len(content.documents) == 1 else f"{len(content.documents):,} documents",
        summary=_summary(content),
        has_map=bool(content.linked),
        has_routes=bool(content.legs),
    )
    # Half a surrogate pair, which JSON input may hold, is written as the JSON escape that it came in as.
    with open_output(None if str(path) == "-" else Path(path)) as file:
        file.writelines(part.encode(errors="backslashreplace").decode() for part in page)
    logger.info("Wrote %s: %s", path, ", ".join(_summary(content)))


def _asset(name: str) -> str:
    return (files("toponym_ner.report") / name).read_text(encoding="utf-8")


def _policy(scripts: Iterable[str]) -> str:
    """A Content Security Policy under which only `scripts` run, and only map tiles are fetched."""
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    return f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data: {_TILE_HOST}"


def _summary(content: Content) -> list[str]:
    counts = {"character": content.characters, "name": len(content.names), "mention": len(content.mentions)}
    counts |= {noun: len(items) for noun, items in (("linked place", content.linked), ("leg", content.legs)) if items}
    return [f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items()]
