from toponym_ner.documents import Place
from toponym_ner.report import content

SHAOXING = Place("1", "紹興府", 120.58, 30.0)
SHANYIN = Place("2", "山陰", 120.58, 30.0)
NANCHANG = Place("3", "南昌府", 115.9, 28.68)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def names(page):
    return texts(page, "#name-rows button")


def test_highlights_survive_astral_characters_and_show_confidence(open_report, tagged):
    document = tagged(
        "𠀁\u200b自", ("𠀀山", "LOC", 0.99), "至", ("绍\n　兴", "LOC", 0.8), ("阳明", "PER", 0.3), "。\ud800"
    )
    page = open_report(document)
    assert texts(page, "mark") == ["𠀀山", "绍\n　兴", "阳明"]
    assert [mark.get_attribute("class") for mark in page.locator("mark").all()] == ["high", "medium", "low other"]
    assert texts(page, "#text p")[0].startswith(document.text[:-1])
    assert names(page) == ["𠀀山", "绍兴", "阳明"]
    assert page.aborted == []


def test_the_table_merges_spellings_searches_across_scripts_and_sorts(open_report, tagged):
    page = open_report(tagged(("绍兴",), ("山陰",), ("山隂",), ("山隂",), ("Ningbo", "GPE"), ("绍兴",)))
    assert list(zip(names(page), texts(page, "#name-rows .number"), strict=True)) == [
        ("山隂", "3"),
        ("绍兴", "2"),
        ("Ningbo", "1"),
    ]
    for query, found in {"山阴": ["山隂"], "紹興": ["绍兴"], " NING": ["Ningbo"], ".*": []}.items():
        page.fill("#search", query)
        assert names(page) == found
    page.fill("#search", "")
    page.click("th[data-sort=count]")
    assert names(page) == ["Ningbo", "绍兴", "山隂"]
    page.select_option("#label", "GPE")
    assert names(page) == ["Ningbo"]


def test_a_long_text_is_paged_and_every_passage_can_be_reached(open_report, tagged):
    filler = "𠀀" + "之" * (content.PAGE_LENGTH // 50)
    page = open_report(tagged("短", id="first"), tagged(*[filler, ("绍兴",)] * 130, "终", id="long"))
    page.click("#name-rows tr")
    assert page.locator("#passage-list li").count() == 100
    page.locator("#passages .more").dispatch_event("click")
    assert page.locator("#passage-list li").count() == 130
    page.locator("#passage-list li").last.click()
    assert texts(page, "#text h3") == ["long, part 3"]
    assert page.locator("mark.current").evaluate("mark => mark.nextSibling.data") == "终"
    assert 0 < page.locator("mark.current").bounding_box()["y"] < 800
    page.select_option("#contents", "first")
    assert texts(page, "#text p") == ["短"]


def test_pins_lead_to_passages_and_outlast_failing_tiles(open_report, tagged):
    linked = [("绍兴", "LOC", None, SHAOXING), ("山隂", "LOC", None, SHANYIN), ("南昌", "LOC", None, NANCHANG)]
    page = open_report(tagged(*linked, ("龙场",)))
    assert page.locator(".pin").count() == 2
    assert page.locator(".leaflet-image-layer").evaluate("image => image.naturalWidth") > 0
    assert page.aborted == []
    page.locator(".pin").first.click()
    assert texts(page, "#passage-list b") == ["绍兴", "山隂"]
    height = page.locator("#map").bounding_box()["height"]
    page.click("#enlarge")
    assert page.locator("#map").bounding_box()["height"] > height
    with page.expect_event("requestfailed"):
        page.click(".leaflet-control-zoom-in")
    assert all("/World_Shaded_Relief/" in url for url in page.aborted)
    assert page.locator(".pin").count() == 2


def test_the_route_graph_leads_to_passages_in_a_narrow_window(open_report, tagged):
    first = tagged("𠀀。自", ("无乜线",), "至", ("深圈",), "使壬丙三更")
    page = open_report(first, tagged("自", ("深圈",), "过", ("东海",), "，用乾巽使到十二更"))
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert texts(page, ".stop text") == ["无乜线", "深圈", "东海"]
    assert texts(page, ".leg text") == ["壬丙 3更", "乾巽 12更"]
    page.locator(".stop").nth(1).click()
    assert texts(page, "#passage-list b") == ["深圈", "深圈"]
    page.locator(".leg text").first.click()
    assert texts(page, "#passage-list b") == ["自无乜线至深圈使壬丙三更"]


def test_users_text_stays_text_everywhere(open_report, tagged):
    odd = "</script></title><!--<script><u id=x>`${1}`{{7*7}}{% x %}&amp;\"'\\\u2028"
    place = Place(odd, odd, 120, 30)
    parts = odd, "。自", (odd, "LOC", 0.5, place), "至", ("__proto__",), "用乙辛三更。", ("某", odd)
    page = open_report(tagged(*parts, id=odd))
    page.locator(".pin").hover()
    page.locator(".pin").click()
    for selector in ("h1 bdi", "#text h3", "mark", "#name-rows button", "#chosen", ".pin-label", ".stop title"):
        assert texts(page, selector)[0] == odd, selector
    assert odd in texts(page, "#label option")
    assert odd in texts(page, "#about")[0]
    assert page.locator("u").count() == 0
