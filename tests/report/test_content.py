import base64
import io
from itertools import pairwise
from unittest import mock

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toponym_ner.documents import Place
from toponym_ner.report import content
from toponym_ner.report.layout import grid_layout
from toponym_ner.report.relief import relief

WORDS = st.text("山𠀀。\n a", min_size=1, max_size=12)


def gathered(*documents):
    gathering = content.Content()
    for document in documents:
        gathering.add(document)
    return gathering.as_json()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(WORDS | st.tuples(WORDS), max_size=12))
def test_pieces_cover_the_text_and_keep_each_name_whole(tagged, parts):
    document = tagged(*parts)
    with mock.patch.object(content, "PAGE_LENGTH", 8):
        data = gathered(document)
    units = document.text.encode("utf-16-le")
    text, names = "", []
    for _, _, start, end, _, first, last in data["pieces"]:
        text += units[2 * start : 2 * end].decode("utf-16-le")
        for _, name_start, name_end, *_ in data["mentions"][first:last]:
            assert start <= name_start < name_end <= end
            names.append(units[2 * name_start : 2 * name_end].decode("utf-16-le"))
    assert text == document.text
    assert names == [span.text for span in document.spans]


def test_a_large_graph_keeps_its_busiest_names_and_lists_every_leg(tagged, monkeypatch):
    monkeypatch.setattr(content, "MAX_STOPS", 2)
    pairs = [("大潭", "东海"), ("東海", "深圈"), ("深圈", "猫注")]
    routes = gathered(*(tagged("自", (a,), "至", (b,), "用乾巽三更") for a, b in pairs))["routes"]
    assert [stop["name"] for stop in routes["stops"]] == ["东海", "深圈"]
    assert [leg["stops"] for leg in routes["legs"]] == [None, (0, 1), None]
    assert routes["stop_count"] == 4


def test_a_chain_winds_through_neighbouring_cells():
    cells = grid_layout(nx.path_graph(30, nx.MultiDiGraph))
    assert {np.abs(np.subtract(cells[a], cells[b])).sum() for a, b in pairwise(range(30))} == {1}


def test_a_network_gets_a_cell_for_each_name_and_short_legs():
    graph = nx.grid_2d_graph(5, 6)
    cells = grid_layout(graph)
    assert len(set(cells.values())) == 30
    assert np.mean([np.hypot(*np.subtract(cells[a], cells[b])) for a, b in graph.edges]) < 1.4  # the best is 1


def test_the_relief_lies_under_its_coordinates():
    image = pytest.importorskip("PIL.Image")
    layer = relief([Place("1", "紹興府", 120.58, 30.0)])
    picture = image.open(io.BytesIO(base64.b64decode(layer["url"].partition(",")[2])))
    (south, west), (north, east) = layer["bounds"]

    def is_sea(lon, lat):
        top, bottom, y = np.log(np.tan(np.radians(45 + np.array([north, south, lat]) / 2)))
        pixel = (lon - west) / (east - west) * picture.width, (top - y) / (top - bottom) * picture.height
        _, green, blue = picture.getpixel(tuple(map(int, pixel)))
        return blue > green

    # Jeju island, and the sea a third of a degree off its north and south shores.
    assert [is_sea(126.55, lat) for lat in (33.85, 33.38, 32.9)] == [True, False, True]


@pytest.mark.parametrize("corners", [[(180, 90)], [(-180, -90), (180, 90)]])
def test_the_relief_stops_at_the_edges_of_the_world(corners):
    (south, west), (north, east) = relief([Place("", "", lon, lat) for lon, lat in corners])["bounds"]
    assert -85 <= south < north == 85
    assert -180 <= west < east == 180
