"""From a text to its spans: offsets, wrapped lines, windows and word lists."""

import random
import textwrap

import pytest
import torch

import toponym_ner
from modeling_toponym import CRF, ToponymConfig
from toponym_ner import Document
from toponym_ner.checkpoints import load_tokenizer
from toponym_ner.pipeline import Recognizer, Windowing, batches, unwrap
from toponym_ner.training.examples import make_examples

LONG = "之" * 509 + "阳明洞" + "之" * 600 + "绍兴"
PROSE = "先生讳守仁字伯安姓王氏其先出晋光禄大夫览之裔本琅琊人至曾孙右军将军羲之徙居山阴"
PROSE += "又二十三世迪功郎寿自达溪徙余姚今遂为余姚人"


@pytest.fixture(scope="module")
def tag(tiny_model):
    return toponym_ner.load(tiny_model)


def spans(entities):
    return [(entity["start"], entity["end"]) for entity in entities]


def passages(text):
    return [passage for passage, _ in unwrap(text)]


CASES = [
    ("1508年行3.5里至龙场", [(11, 13)]),
    ("\u3000\u3000归至\r\n绍兴", [(6, 8)]),
    ("筑室阳\n　　明洞中", [(2, 8)]),
    ("大潭\n东海\n猫注", [(0, 2), (3, 5), (6, 8)]),
    ("归至𠀀山。", [(2, 4)]),
    ("归至\u200b绍\u200b兴。", [(3, 6)]),
    *((f"徙居{name}", [(2, 4)]) for name in ("山隂", "山陰", "山阴")),
    pytest.param(LONG, [(509, 512), (1112, 1114)], id="long"),
    ("", []),
    (" \n\u3000\n", []),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_names_keep_their_offsets_in_prediction(tag, text, expected):
    entities = tag(text)
    assert spans(entities) == expected
    assert [entity["text"] for entity in entities] == [text[start:end] for start, end in expected]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_names_keep_their_offsets_in_training(tag, text, expected):
    document, windowing = Document(text), tag.recognizer.windowing
    document = Document(text, tuple(document.span(start, end, "LOC") for start, end in expected))
    examples, _ = make_examples([document], windowing, ["LOC"])
    labelled = {
        (start, label)
        for example, window in zip(examples, windowing.windows(text, expected), strict=True)
        for start, label in zip(window.starts, example.labels[1:-1], strict=True)
        if label
    }
    visible = [[at for at in range(start, end) if text[at] not in "\n　\u200b"] for start, end in expected]
    assert labelled == {(at, 1 if at == name[0] else 2) for name in visible for at in name}


def test_a_list_of_texts_gives_what_each_gives_alone(tag):
    texts = ["归至绍兴。", "", LONG, "[SEP]归至龙场。", "\ud800归至\U0002b820山。"]
    assert [spans(found) for found in tag(texts)] == [spans(tag(text)) for text in texts]
    assert spans(tag(texts[3]))[-1] == (7, 9)
    assert spans(tag(texts[4]))[-1] == (3, 5)
    assert tag([]) == []


@pytest.fixture(scope="module")
def runs_of_shan(tiny_model):
    """Finds each run of 山, through windows of 16 tokens, and wavers on 乙辛 unless 用 comes before it."""
    tokenizer = load_tokenizer(tiny_model)
    config = ToponymConfig(vocab_size=1, max_seq_length=18, window_overlap=4, tag_scheme="BIO")
    shan, use, *bearing = tokenizer.convert_tokens_to_ids(list("山用乙辛"))

    def emit(ids, mask):
        emissions = torch.where((ids == shan)[..., None], torch.tensor([0.0, 15, 30]), torch.tensor([30.0, 0, 0]))
        for offset, token in enumerate(bearing):
            emissions[ids == token] = torch.tensor([0.5, -9 * offset, 9 * offset - 9])
            emissions[..., 0] += 4 * ((ids == token) & (ids.roll(1 + offset, 1) == use))
        return emissions

    return Recognizer(
        tokenizer=tokenizer, config=config, crf=CRF(1, scheme="BIO"), emit=emit, device=torch.device("cpu")
    )


@pytest.mark.parametrize("seed", range(5))
def test_names_of_any_length_come_once_and_whole_wherever_the_windows_fall(runs_of_shan, seed):
    draw, text, expected = random.Random(seed), "", []
    while len(text) < (45_000 if seed == 0 else 2_000):
        text += "之" * draw.randint(1, 9)
        length = draw.choice([1, 2, 3, 5, 9, 40])
        expected.append((len(text), len(text) + length))
        text += "山" * length
    assert spans(runs_of_shan(text)) == expected


def test_a_preferred_word_is_evidence_and_no_override(runs_of_shan):
    text = "自山山山去乙辛，用乙辛，二更收。"
    assert spans(runs_of_shan(text)) == [(1, 4)]
    assert spans(runs_of_shan(text, prefer=["乙辛"])) == [(1, 4), (5, 7)]


def test_forbidden_words_match_across_scripts_but_not_across_unknown_characters(tag):
    text = "归至紹興。归至𠀀山。"
    assert spans(tag(text, forbid=["绍兴", "𠀁山"])) == [(7, 9)]
    assert spans(tag(text, forbid=["𠀀山"])) == [(2, 4)]


def test_scores_and_labels_filter(tag):
    text = "归至绍兴。徙居守仁"
    assert [entity["label"] for entity in tag(text)] == ["LOC", "PER"]
    assert [entity["text"] for entity in tag(text, entity_types=["PER"])] == ["守仁"]
    assert tag(text, min_score=1.1) == []


@pytest.mark.parametrize("width", [8, 13, 20, 31, 59])
@pytest.mark.parametrize("joint", ["\n", "\r\n", "\n　　"])
def test_hard_wrapped_lines_are_joined(width, joint):
    text = joint.join(textwrap.wrap(PROSE, width))
    [(passage, offsets)] = unwrap(text)
    assert passage == "".join(text[offset] for offset in offsets) == PROSE


@pytest.mark.parametrize("width", [5, 8, 12, 20, 35, 50])
def test_a_file_of_many_short_wrapped_paragraphs_breaks_no_paragraph(width):
    draw = random.Random(width)
    paragraphs = [(PROSE * 3)[start : start + draw.randint(15, 120)] for start in range(60)]
    found = "|".join(passages("\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)))
    assert all(paragraph in found for paragraph in paragraphs)


def test_each_section_may_have_its_own_width():
    sections = [textwrap.fill(PROSE, width) for width in (11, 16, 22)]
    assert (
        passages("\n\n".join([*sections, "\n".join(["大潭", "鸟仔峙"] * 15)])) == [PROSE] * 3 + ["大潭", "鸟仔峙"] * 15
    )


@pytest.mark.parametrize(("narrowest", "widest"), [(9, 11), (10, 12), (18, 23)])
def test_ragged_lines_and_page_breaks_are_joined(narrowest, widest):
    draw, rest, text = random.Random(0), PROSE * 4, ""
    while rest:
        width = draw.randint(narrowest, widest)
        text, rest = text + rest[:width] + draw.choice(["\n", "\n", "\n\f"]), rest[width:]
    assert passages(text) == [PROSE * 4]


def test_double_spaced_lines_are_joined():
    assert passages("\n\n".join(textwrap.wrap(PROSE, 12))) == [PROSE]


def test_short_lines_and_blank_lines_end_a_wrapped_paragraph():
    paragraphs = ["年谱一", PROSE[:45], "大潭", "东海", PROSE[:40], "", PROSE[5:50]]
    text = "\n".join("\n".join(textwrap.wrap(paragraph, 20)) for paragraph in paragraphs)
    assert passages(text) == [paragraph for paragraph in paragraphs if paragraph]


def test_wrapped_english_is_joined_with_spaces():
    prose = "The packet left New York on Monday and made the Old Head of Kinsale after eleven days of fair wind. " * 4
    assert passages(textwrap.fill(prose, 60)) == [prose.strip()]


@pytest.mark.parametrize(
    "entries",
    [
        ["大潭", "东海", "猫注"],
        ["浙江省绍兴府余姚县龙泉", "山阴"],
        ["鸟仔峙", "无乜线", "黄山马", "大潭"],
        ["紹興府", "　　山陰縣", "　　會稽縣"],
        ["浙江绍兴府余姚县", "南昌", "贵州龙场驿", "江西南安府大庾县青龙铺", "赣州府", "广西思恩府田州"],
        [
            "自无乜线至深圈使壬丙三更",
            "自大潭过东海用乾巽十二更",
            "自三圈往北海用乾巽二十八更",
            "自双峙去铁峙用乾巽二更",
        ],
        [
            "大潭过东海用乾巽十二更",
            "猫注去干豆用乙辛三更收",
            "无乜线至深圈使壬丙三更",
            "双峙去铁峙用乾巽二十二更",
            "三圈往北海用乾巽八更",
        ],
    ],
)
def test_lists_with_one_entry_a_line_are_not_joined(entries):
    assert passages("\n".join(entries)) == [entry.strip() for entry in entries]


def test_a_long_list_of_varied_route_lines_of_similar_width_is_not_joined():
    draw, names = random.Random(0), [PROSE[start : start + 2 + start % 3] for start in range(60)]
    frames = [
        "自{}至{}用壬丙三更收",
        "{}过{}用乾巽十二更",
        "从{}往{}驶乙辛八更见之",
        "用单卯针五更离{}取{}",
        "{}去{}四更到",
    ]
    entries = [draw.choice(frames).format(*draw.sample(names, 2)) for _ in range(60)]
    assert passages("\n".join(entries)) == entries


def test_progress_counts_each_character_once_where_windows_overlap(tag):
    texts, counts = [LONG, "归至绍兴。\n筑室阳明洞中。"], []
    list(toponym_ner.tag(tag, texts, progress=counts.append))
    assert sum(counts) == sum(map(len, texts))


def test_a_labelled_name_joins_the_lines_that_it_crosses():
    assert [passage for passage, _ in unwrap("至绍\n兴\n龙场", [(1, 4), (5, 7)])] == ["至绍兴", "龙场"]


def test_the_stock_pipelines_truncation_does_not_reach_the_windows(tiny_model):
    tokenizer = load_tokenizer(tiny_model)
    tokenizer(LONG, truncation=True, max_length=9)
    assert list(Windowing(tokenizer, ToponymConfig()).windows(LONG))[-1].ends[-1] == len(LONG)


def test_several_threads_give_the_names_of_one_and_keep_torchs_setting(tag):
    alone = tag([LONG] * 4)
    torch.set_num_threads(2)
    try:
        assert [spans(found) for found in tag([LONG] * 4)] == [spans(found) for found in alone]
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


def test_the_bf16_copy_finds_the_same_names_and_leaves_the_model_in_fp32(tiny_model, tag):
    fast = toponym_ner.load(tiny_model, bf16=True)
    assert spans(fast(LONG)) == spans(tag(LONG))
    assert {weight.dtype for weight in fast.model.parameters()} == {torch.float32}


def test_batches_hold_every_row_once_within_the_budget():
    lengths = [random.Random(index).randint(1, 60) for index in range(200)]
    groups = list(batches(lengths, 128))
    assert sorted(index for group in groups for index in group) == list(range(200))
    assert all(len(group) * max(lengths[index] for index in group) <= 128 for group in groups)
