import random
from collections import Counter
from dataclasses import replace

import pytest
from lxml import etree

from toponym_ner import InputError
from toponym_ner.documents import Link, Place
from toponym_ner.formats import read, write

NS = "http://www.tei-c.org/ns/1.0"


def tagged(path, ranges, link=None):
    (document,) = read(path, labelled=False)
    spans = tuple(replace(document.span(start, end, "LOC"), link=link) for start, end in ranges)
    write([replace(document, spans=spans)], path.with_name("out.xml"))
    return path.with_name("out.xml").read_text("utf-8").split("\n", 1)[1].strip()


@pytest.mark.parametrize(
    "body",
    [
        "自<placeName>𠀀山</placeName>至<placeName>绍<lb/>兴</placeName>。",
        "\n  自<placeName>𠀀山\n</placeName>至<placeName>绍\n    <lb/>兴</placeName><!-- x -->。\n",
        "自<placeName><placeName>𠀀山</placeName>至<placeName>绍兴</placeName></placeName>。",
        "自<placeName>𠀀山</placeName>至<placeName><choice><sic>召</sic> <corr>绍</corr></choice>兴</placeName>。",
        "自<placeName>𠀀山</placeName>至<placeName>绍<note><placeName>越</placeName></note>兴</placeName>。",
        "自<name type='place'>𠀀山</name><app><rdg>到</rdg><lem>至</lem></app><placeName>绍兴</placeName>。",
    ],
)
@pytest.mark.parametrize(
    "frame",
    [
        "<div>{}</div>",
        f'<TEI xmlns="{NS}"><teiHeader><listPlace><placeName>杭州</placeName></listPlace></teiHeader>'
        "<text><body><p>{}</p></body></text></TEI>",
    ],
)
def test_the_running_text_and_its_innermost_places(save, found, sentence, frame, body):
    assert found(save("a.xml", frame.format(body))) == [sentence]


def test_paragraphs_and_latin_words_stay_apart(save, found):
    xml = "<div><head>題</head><p>to\n  <placeName>New<lb/>York</placeName> Ci<lb break='no'/>ty</p></div>"
    assert found(save("a.xml", xml)) == [("題\nto New York City", [(5, 13, "LOC")])]


def test_malformed_xml_is_named_by_line(save, found):
    with pytest.raises(InputError, match=r"a\.xml:2: not well-formed"):
        found(save("a.xml", "<div>\n<p>绍兴</div>"))


def test_internal_entities_are_expanded_and_external_ones_never_loaded(save, found):
    other = save("other.txt", "private")
    assert found(save("a.xml", '<!DOCTYPE p [<!ENTITY e "绍兴">]><p>至&e;</p>')) == [("至绍兴", [])]
    with pytest.raises(InputError) as error:
        found(save("a.xml", f'<!DOCTYPE p [<!ENTITY e SYSTEM "{other.as_uri()}">]><p>&e;</p>'))
    assert "private" not in str(error.value).replace(str(other.parent), "")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("至绍<lb/>兴。", "至<placeName>绍<lb/>兴</placeName>。"),
        ("至绍\n兴<pb/>。", "至<placeName>绍\n兴</placeName><pb/>。"),
        ("<hi>至绍兴</hi>。", "<hi>至<placeName>绍兴</placeName></hi>。"),
        ("至<hi>绍</hi><g/>。", "至<placeName><hi>绍</hi><g/></placeName>。"),
        (
            "至<choice><sic>召</sic><corr>绍</corr></choice>兴",
            "至<placeName><choice><sic>召</sic><corr>绍</corr></choice>兴</placeName>",
        ),
    ],
)
def test_a_name_encloses_the_markup_inside_it(save, before, after):
    frame = f'<?xml-model href="a.rng"?><div xmlns="{NS}"><!-- x --><p n="1">{{}}</p></div>'
    assert tagged(save("a.xml", frame.format(before)), [(1, 3)]) == frame.format(after)


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ("<p><hi>至绍</hi>兴。</p>", "cross an element's edge: 1"),
        ("<p>至<placeName>绍兴府</placeName></p>", "already has a name there: 1"),
        ("<p>至<persName>绍兴</persName></p>", "already has a name there: 1"),
    ],
)
def test_a_name_that_does_not_fit_is_left_out_and_counted(save, caplog, xml, message):
    assert tagged(save("a.xml", xml), [(1, 3)]) == xml
    assert message in caplog.text


def test_linked_names_get_a_ref_unless_they_have_one(save):
    path = save("a.xml", '<p>甲<placeName>乙</placeName><placeName ref="#own">丙</placeName></p>')
    assert tagged(path, [(0, 1), (1, 2), (2, 3)], Link(Place("45", "紹興府", 120.0, 30.0))) == (
        '<p><placeName ref="#45">甲</placeName><placeName ref="#45">乙</placeName>'
        '<placeName ref="#own">丙</placeName></p>'
    )


def without_added_names(path):
    tree = etree.parse(path)
    for element in tree.xpath("//*[@resp='#toponym-ner']"):
        element.tag = "added"
    etree.strip_tags(tree, "added")
    return etree.tostring(tree, method="c14n")


def tag_everything(path, output, width):
    (document,) = read(path)
    spans = (document.span(at, at + width, "LOC", 0.5) for at in range(0, len(document.text) - width + 1, width))
    write([replace(document, spans=tuple(spans))], output)
    assert without_added_names(output) == without_added_names(path)
    (again,) = read(output)
    assert again.text == document.text
    assert all(span.start // width == (span.end - 1) // width for span in set(again.spans) - set(document.spans))
    return len(again.spans) - len(document.spans)


WRAPPERS = [
    "<hi>{}</hi>",
    "<p>{}</p>",
    "<note>{}</note>",
    "<placeName>{}</placeName>",
    "<choice><sic/><corr>{}</corr></choice>",
]
LEAVES = ["绍", "𠀀山", "a b", " ", "\n ", "<lb/>", "<g/>", "<!--x-->", "&amp;"]


def markup(draw, depth=0):
    if depth == 4 or (depth and draw.random() < 0.6):
        return draw.choice(LEAVES)
    return draw.choice(WRAPPERS if depth else ["{}"]).format("".join(markup(draw, depth + 1) for _ in range(4)))


def test_removing_the_added_names_gives_back_any_markup(save, tmp_path):
    draw = random.Random(0)
    paths = (save("a.xml", f'<div xmlns="{NS}">{markup(draw)}</div>') for _ in range(200))
    assert sum(tag_everything(path, tmp_path / "out.xml", draw.randint(1, 4)) for path in paths) > 200


def test_dila_has_its_published_counts(public_data):
    files, places = Counter(), Counter()
    for document in read(public_data / "dila"):
        files[document.id] += 1
        places[document.id.split("_")[0]] += len(document.spans)
    assert (len(files), places) == (1287, {"Liang": 3128, "Tang": 6781, "Song": 7219})


def test_tagging_dila_keeps_its_markup(public_data, tmp_path):
    assert all(tag_everything(path, tmp_path / "a.xml", 3) for path in sorted(public_data.glob("dila/*/*.xml"))[::60])


def test_several_documents_in_one_file_form_a_corpus(save, found, sentence, tmp_path):
    gold = save("gold.txt", "自【𠀀山】至【绍兴】。\n无 \n")
    write(read(gold), tmp_path / "all.xml")
    write(read(tmp_path / "all.xml"), tmp_path / "again.xml")
    assert found(tmp_path / "all.xml") == [sentence, ("无 ", [])]
    assert (tmp_path / "again.xml").read_bytes() == (tmp_path / "all.xml").read_bytes()


def test_fragments_are_not_forced_into_a_corpus(save, tmp_path):
    paths = [save(name, '<div>至<rs type="place">绍兴</rs></div>') for name in ("a.xml", "b.xml")]
    assert [span.text for document in read(paths) for span in document.spans] == ["绍兴", "绍兴"]
    with pytest.raises(InputError, match="name a folder"):
        write(read(paths), tmp_path / "all.xml")
    assert not (tmp_path / "all.xml").exists()
