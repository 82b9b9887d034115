"""GeoJSON for a GIS: a point for each linked place."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, TextIO

from toponym_ner.documents import Document, Place
from toponym_ner.formats.records import write_array

logger = logging.getLogger(__name__)


def _feature(place: Place, names: Counter[str], documents: Iterable[str]) -> dict[str, Any]:
    return {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": [place.lon, place.lat]},
        "properties": {
            "id": place.id,
            "name": place.name,
            "names": [name for name, _ in names.most_common()],
            "count": names.total(),
            "documents": list(documents),
        },
    }


def write(documents: Iterable[Document], file: TextIO) -> None:
    """Write each place with the names that the texts give it, its count of mentions, and its documents."""
    names = defaultdict[Place, Counter[str]](Counter)
    ids = defaultdict[Place, dict[str, None]](dict)
    unlinked = 0
    for document in documents:
        for span in document.spans:
            if span.link and span.link.place:
                names[span.link.place][span.name] += 1
                ids[span.link.place][document.id] = None
            else:
                unlinked += 1
    if unlinked:
        logger.warning("names left out because they have no coordinates (from `toponym link`): %d", unlinked)
    file.write('{"type": "FeatureCollection", "features": ')
    write_array((_feature(place, names[place], ids[place]) for place in names), file)
    file.write("}\n")
