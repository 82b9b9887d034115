"""Brackets, brat, MARKUS and Kanripo."""

import pytest

from toponym_ner import InputError

TEXT = "自𠀀山至绍兴。"


@pytest.mark.parametrize(
    "line", ["自【𠀀山】至【绍兴】。", "自{𠀀山|LOC}至{绍兴|LOC}。", "自【𠀀山】{至{绍兴|LOC}|X}。"]
)
def test_both_bracket_styles(save, found, sentence, line):
    assert found(save("a.txt", f"{line}\r\n\r\n{line}")) == [sentence, sentence]


def test_a_bracketed_name_may_be_hard_wrapped(save, found):
    assert found(save("a.txt", "室【阳\n明洞】中\n")) == [("室阳\n明洞中", [(1, 5, "LOC")])]


@pytest.mark.parametrize(
    "line", ["至【绍兴。", "至绍兴】。", "至{绍兴|LOC。", "至绍兴|LOC}。", "至【】", "至【绍兴|LOC}"]
)
@pytest.mark.parametrize("rest", ["", "\n至【龙场】。\n"])
def test_unbalanced_brackets_name_their_line(save, found, line, rest):
    with pytest.raises(InputError, match=r"a\.txt:2: "):
        found(save("a.txt", f"自【大潭】。\n{line}{rest}"))


def test_in_text_to_tag_brackets_are_just_text(save, found):
    assert found(save("a.txt", "至【绍兴。\n【注】"), labelled=False) == [("至【绍兴。\n【注】", [])]


@pytest.mark.parametrize("name", ["a.txt", "a.ann", "."])
def test_brat_is_read_once_from_either_file(save, found, sentence, tmp_path, name):
    save("a.txt", TEXT)
    save("annotation.conf", "[entities]\nLOC\n")
    save("a.ann", "T2\tLOC 4 6\t绍兴\r\nR1\tNear Arg1:T1 Arg2:T2\n#1\tAnnotatorNotes T1\t疑\nT1\tLOC 1 3\t𠀀山\n")
    assert found(tmp_path / name) == [sentence]


@pytest.mark.parametrize("offsets", ["4 6", "3 5"])
def test_brat_keeps_crlf_however_it_was_counted(save, found, offsets):
    save("a.ann", f"T1\tLOC {offsets}\t绍兴\n")
    assert found(save("a.txt", "归至\r\n绍兴")) == [("归至\r\n绍兴", [(4, 6, "LOC")])]


def test_brat_fragments_join_across_a_line_break_but_not_across_text(save, found, caplog):
    save("a.ann", "T1\tLOC 1 2;3 4\t绍 兴\nT2\tLOC 4 5;6 7\t东 山\n")
    assert found(save("a.txt", "至绍\n兴东西山"))[0][1] == [(1, 4, "LOC"), (4, 5, "LOC"), (6, 7, "LOC")]
    assert "names with a gap" in caplog.text


@pytest.mark.parametrize("line", ["T2\tLOC 0 2\t绍兴", "T2\tLOC four six\t绍兴", "T2\tLOC 4 60\t绍兴"])
def test_a_wrong_brat_line_is_named(save, found, line):
    save("a.ann", f"T1\tLOC 1 3\t𠀀山\n{line}\n")
    with pytest.raises(InputError, match=r"a\.ann:2: "):
        found(save("a.txt", TEXT))


def test_markus_gives_the_places_in_its_passages(save, found):
    passage = (
        '<span class="passage" id="p"><span class="commentContainer" value="[]"><span>批注</span></span>'
        '<span class="markup fullName" type="fullName">自'
        '<span class="markup dilaPlace" type="dilaPlace">𠀀山</span></span>'
        '至<span class="markup placeName" type="placeName" placename_id="">'
        '<span class="markup ddbcPlace" type="ddbcPlace">绍兴</span>。</span></span>\n\n'
    )
    path = save("a.html", f'<div class="doc"><h1>菜单</h1><pre>{passage * 2}</pre></div>')
    assert found(path) == [(f"{TEXT}\n{TEXT}", [(1, 3, "LOC"), (4, 6, "LOC"), (9, 11, "LOC"), (12, 14, "LOC")])]


def test_other_html_gives_its_text(save, found):
    html = "<html><head><title>题</title></head><body><p>甲&amp;<br>乙</p>\n<p>丙</p><script>x</script></body></html>"
    assert found(save("a.html", html)) == [("甲&\n乙\n丙", [])]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_kanripo_keeps_printed_lines_and_nothing_else(save, found, line_end):
    lines = [
        "# -*- mode: mandoku-view; -*-",
        "#+TITLE: 年譜",
        "<pb:KR4e0157_SBCK_021-1a>¶",
        "　　築室陽¶",
        "<pb:KR4e0157_SBCK_021-1b>¶",
        "# page missing¶",
        "　　明洞&KR0621;(在會/稽山)¶",
        "(之/南)也¶",
        "¶",
    ]
    assert found(save("a.txt", line_end.join(lines))) == [("　　築室陽\n　　明洞〓(在會稽山\n之南)也\n\n", [])]


def test_real_kanripo_files_lose_their_markup(public_data, found):
    texts = [text for text, _ in found([public_data / "raw/wang_yangming", public_data / "raw/rutters"])]
    assert len(texts) == 6
    assert not set("".join(texts)) & set("#<>¶&/")


def test_a_kanripo_excerpt_needs_no_header(save, found):
    assert found(save("a.txt", "自&KR0621;山至(紹/興)¶\n")) == [("自〓山至(紹興)\n", [])]
    assert found(save("b.txt", "自山¶\n至紹興¶")) == [("自山\n至紹興\n", [])]
