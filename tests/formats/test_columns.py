import openpyxl
import pytest

from toponym_ner import InputError
from toponym_ner.formats import read

TEXT = "自𠀀山至绍兴。"
BIO = "O B-LOC I-LOC O B-LOC I-LOC O"


def rows(template="{token} {tag}", tags=BIO, text=TEXT):
    pairs = enumerate(zip(text, tags.split(), strict=True), 1)
    return "".join(template.format(n=n, token=token, tag=tag) + "\n" for n, (token, tag) in pairs)


@pytest.mark.parametrize(
    "tags",
    [
        BIO,
        "O I-LOC I-LOC O I-LOC I-LOC O",
        "O B-LOC E-LOC O B-LOC E-LOC O",
        "O B-LOC L-LOC O B-LOC L-LOC O",
        "o b_LOC i_LOC o b-LOC i-LOC o",
    ],
)
def test_every_scheme_gives_the_same_names(save, found, sentence, tags):
    assert found(save("a.txt", rows(tags=tags))) == [sentence]


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("B-ns M-ns E-ns S-ns U-ns O O", [(0, 3, "ns"), (3, 4, "ns"), (4, 5, "ns")]),
        ("I-LOC I-LOC B-LOC I-PER O b-loc i-loc", [(0, 2, "LOC"), (2, 3, "LOC"), (3, 4, "PER"), (5, 7, "loc")]),
    ],
)
def test_neighbours_stay_apart_and_labels_keep_their_spelling(save, found, tags, spans):
    assert found(save("a.txt", rows(tags=tags))) == [(TEXT, spans)]


@pytest.mark.parametrize("name", ["a.txt", "a.CSV"])
@pytest.mark.parametrize(
    "content",
    [
        rows("{token}\t{tag}"),
        rows("{token},{tag}").rstrip(),
        rows("{token}, {tag}"),
        rows('"{token}";"{tag}"'),
        rows("{token}    {tag}  "),
        rows("{token}\u3000{tag}"),
        rows("{token}\t{tag}").replace("\t", " ", 2),
        rows("{tag} {token}"),
        rows("{n}\t{token}\t{tag}"),
        rows("{token} NN B-NP {tag}"),
        rows("{token}\t{tag}\tO\t_"),
        "字 标签\n" + rows(),
        "更路簿标注\n\nToken,Tag\n" + rows("{token},{tag}") + ",\n,\n",
        "My corpus of 1931,,\n,word,label\n" + rows("{n},{token},{tag}"),
        "# made in 1931\n# text = 自\n-DOCSTART- -X- O O\n\n" + rows() + "\n\n\n",
        rows().replace("\n", "\r"),
    ],
)
def test_any_layout_gives_the_clean_result(save, found, sentence, name, content):
    assert found(save(name, content)) == [sentence]


@pytest.mark.parametrize("template", ["{token} {tag}", "{token}\t{tag}", "{token},{tag}", "{n} {token} {tag}"])
@pytest.mark.parametrize("token", [" ", "#", ",", '"', "\u3000", "O", "\u2028"])
def test_a_token_may_be_a_space_a_hash_or_a_comma(save, found, template, token):
    text = token + "绍兴" + token + "。"
    assert found(save("a.txt", rows(template, "O B-LOC I-LOC O O", text))) == [(text, [(1, 3, "LOC")])]


def test_words_get_spaces_only_between_latin_ones(save, found):
    content = "to O\nNew B-LOC\nYork I-LOC\n\n归至 O\n绍兴 B-LOC\nNew B-LOC\nYork I-LOC\n\n1 O\n5 O\n0 O\n"
    assert found(save("a.txt", content)) == [
        ("to New York", [(3, 11, "LOC")]),
        ("归至绍兴New York", [(2, 4, "LOC"), (4, 12, "LOC")]),
        ("150", []),
    ]


def test_hipe_files_keep_their_spacing_sentences_and_document_ids(save):
    content = (
        "TOKEN\tNE-COARSE-LIT\tNE-COARSE-METO\tMISC\n# hipe2022:document_id = one\n"
        "At\tO\tO\t_\nSt\tB-LOC\tO\tNoSpaceAfter\n.\tI-LOC\tO\tEndOfSentence\nIves\tI-LOC\tO\tNoSpaceAfter\n"
        ".\tO\tO\tEndOfSentence\n#\tO\tO\t_\n\n# hipe2022:document_id = two\nBath\tB-LOC\tB-ORG\t_\n"
    )
    assert [(d.text, [s.text for s in d.spans], d.meta["document"]) for d in read(save("a.tsv", content))] == [
        ("At St. Ives.", ["St. Ives"], "one"),
        ("#", [], "one"),
        ("Bath", ["Bath"], "two"),
    ]


def test_docstart_separates_source_documents(save):
    content = 2 * ("-DOCSTART- O\n\n" + rows() + "\n" + rows() + "\n")
    assert [d.meta["document"] for d in read(save("a.txt", content))] == ["a.txt#1", "a.txt#1", "a.txt#2", "a.txt#2"]


def test_a_sentence_column_stands_in_for_blank_lines(save, found, sentence):
    content = "sentence_id,word,tag\n" + rows("1,{token},{tag}") + rows("2,{token},{tag}")
    assert found(save("a.csv", content)) == [sentence, sentence]


def test_the_tag_column_can_be_named(save, found, sentence):
    path = save("a.tsv", "char\tfirst\tsecond\n" + rows("{token}\tS-X\t{tag}"))
    assert found(path, label_column="second") == [sentence]


def test_columns_in_a_workbook(tmp_path, found, sentence):
    workbook = openpyxl.Workbook()
    for row in [("字", "标签"), *zip(TEXT, BIO.split(), strict=True), (), *zip(TEXT, BIO.split(), strict=True)]:
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert found(tmp_path / "a.xlsx") == [sentence, sentence]


@pytest.mark.parametrize("line", [1, 2, 7])
@pytest.mark.parametrize("damage", ["绍 B-", "绍", "绍 X-LOC", "绍 LOC", "绍 O 兴 O"])
def test_a_damaged_row_is_named_and_never_read_as_plain_text(save, found, line, damage):
    lines = rows().splitlines()
    lines[line - 1] = damage
    with pytest.raises(InputError, match=rf"a\.txt:{line}: "):
        found(save("a.txt", "\n".join(lines)))


@pytest.mark.parametrize(
    "text",
    [
        "大潭\n东海\n猫注\n",
        "大潭 东海\n猫注 三峙\n",
        "自\n大\n潭\n",
        "Then I went\nAnd I saw\nSo I left\n",
        "Sing O muse\n",
        "by e-mail\n",
        "S-1 归至绍兴\nS-2 自大潭过东海\nS-3 至龙场\n",
        "Appendix B\nAppendix E\nAppendix I\n",
        "The first, text, line\nof prose that runs on\nand on, and on.\n",
        "归至绍兴。\n" * 10 + "甲 O\n",
    ],
)
def test_plain_text_is_never_mistaken_for_columns(save, found, text):
    assert found(save("a.txt", text)) == [(text, [])]


@pytest.mark.parametrize(
    ("name", "places"), [("chisiec/dev.txt", 422), ("topres19th/HIPE-2022-v2.1-topres19th-test-en.tsv", 946)]
)
def test_public_corpora_have_their_published_counts(public_data, name, places):
    assert sum(span.label == "LOC" for document in read(public_data / name) for span in document.spans) == places


@pytest.mark.parametrize("row", ["{}\t", "{},", "{}", "{} 0", "1\t{}\t", "{}\t_", "{}山\t"])
@pytest.mark.parametrize("name", ["test.txt", "test.csv"])
def test_columns_without_tags_do_not_pass_for_text_without_names(save, found, row, name):
    content = "".join(row.format(token) + "\n" for token in "自𠀀山至绍兴。")
    with pytest.raises(InputError, match=r"test\.\w+:1: a token a line, but no tag.*--from text"):
        found(save(name, content))
    assert found(save("a.txt", content), labelled=False) == found(save("a.txt", content), format="text")


def test_a_list_of_names_is_text(save, found):
    content = "大潭\n东海\n猫注\n泉\n越\n二圈\n"
    assert found(save("names.txt", content)) == [(content, [])]
