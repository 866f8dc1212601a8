"""The conversation, in a browser."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.page.driving import (
    ADMIN,
    ANCESTRY,
    AWKWARD,
    CITATION,
    IMAGE,
    MARKED,
    PHONE,
    SOURCE,
    ask,
    enter_token,
    fits_the_width,
    last_turn,
    press,
)
from tests.service import GEOQA, running

NODES = """canvas => canvas._cyreg.cy.nodes().map(node => (
    {text: node.data("text"), zoom: node.cy().zoom(), ...node.renderedBoundingBox({includeOverlays: false})}))"""


def open_graph(turn):
    press(turn, "关系图")
    canvas = turn.get_by_role("img", name="关系图")
    expect(canvas).to_be_visible()
    return canvas


def tap(canvas, text):
    (node,) = (each for each in canvas.evaluate(NODES) if each["text"] == text)
    canvas.click(position={"x": node["x1"] + node["w"] / 2, "y": node["y1"] + node["h"] / 2})


def test_an_answer_shows_its_entities_facts_and_cypher(visit):
    page = visit()
    turn = ask(page, "石英的硬度是多少")
    expect(turn.locator(".answer")).to_contain_text("7")
    expect(turn.locator("mark").first).to_have_text("石英")
    expect(turn.get_by_role("cell")).to_have_text(["石英", "硬度", "7", SOURCE, CITATION])
    press(turn, "Cypher")
    expect(turn.get_by_role("table")).to_be_hidden()
    press(turn, "复制")
    expect(page.locator("#toast")).to_have_text("已复制查询")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith(":param {") and '"石英"' in copied and "MATCH" in copied


def test_marks_count_characters_as_the_service_does(visit):
    expect(ask(visit(), "𠮷田石和萤石哪个硬").locator("mark").nth(1)).to_have_text("萤石")


def test_examples_and_suggestions_are_asked_by_a_press(visit):
    page = visit()
    for offered in page.locator("#examples button span").first, page.locator(".next button").first:
        question = offered.text_content()
        offered.click()
        expect(page.locator(".question").last).to_have_text(question)
        last_turn(page)


def test_completion_by_keyboard(visit):
    page = visit()
    field, options = page.get_by_role("combobox", name="问题"), page.get_by_role("option")
    expect(field).to_be_focused()
    page.keyboard.insert_text("𠮷田石和<u")
    expect(options.locator("b, span, small")).to_have_text([MARKED, IMAGE, "<u>类"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(field).to_have_value(f"𠮷田石和{MARKED}")
    expect(page.locator(".turn")).to_have_count(0)
    field.fill("萤石的")
    expect(options.locator("b")).to_have_text(["硬度", "熔点"])
    page.keyboard.press("Escape")
    expect(options).to_have_count(0)


def test_each_refusal_looks_different_and_offers_a_step(visit):
    page, looks = visit(), set()

    def refused(question, status):
        turn = ask(page, question, status)
        looks.add(turn.locator(".reply").evaluate("reply => getComputedStyle(reply).backgroundColor"))
        return turn

    press(refused("今天天气怎么样", "out_of_scope"), "换个问法")
    expect(page.locator("#question")).to_have_value("今天天气怎么样")
    press(page, "新对话")
    press(refused("阿巴拉岩的硬度是多少", "unknown_entity"), "修改名称")
    page.keyboard.insert_text("萤石")
    expect(page.locator("#question")).to_have_value("萤石的硬度是多少")
    press(refused("石英的熔点是多少", "no_data"), "看看“石英”有什么")
    expect(last_turn(page).locator(".answer")).to_contain_text(IMAGE)
    refused("黄山的海拔是多少", "ambiguous").locator(".choices button", has_text="湖北").click()
    expect(last_turn(page).locator(".answer")).to_contain_text("800米")
    assert len(looks) == 4


def test_a_follow_up_survives_a_reload_and_is_shared_with_what_it_leans_on(visit):
    page = visit()
    ask(page, "萤石的熔点是多少")
    ask(page, "石英的硬度是多少")
    page.reload()
    press(ask(page, "萤石呢"), "分享")
    expect(page.locator("#toast")).to_have_text("链接已复制")
    other = visit("#" + page.evaluate("navigator.clipboard.readText()").partition("#")[2])
    expect(other.locator(".question")).to_have_text(["石英的硬度是多少", "萤石呢"])
    expect(last_turn(other).get_by_role("cell")).to_have_text(["萤石", "硬度", "4", SOURCE])


def test_the_graph_grows_by_a_press_and_by_keyboard(visit):
    turn = ask(visit(), "石英的硬度是多少")
    canvas, about = open_graph(turn), turn.locator(".about")
    expect(canvas).to_have_attribute("aria-label", "关系图：2 个节点，1 条事实")
    tap(canvas, "石英")
    expect(canvas).to_have_attribute("aria-label", "关系图：4 个节点，3 条事实")
    tap(canvas, MARKED)
    expect(about.locator("p")).to_have_text([f"{MARKED} <u>类", IMAGE])
    turn.get_by_label("实体").select_option(AWKWARD)
    turn.get_by_role("button", name="再展开一些").press("Enter")
    expect(about).to_contain_text("它的关系已全部画出")
    assert {each["text"] for each in canvas.evaluate(NODES)} == {"石英", "7", "矿物", MARKED, AWKWARD, "constructor"}


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_a_crowded_graph_is_whole_and_legible(visit, device):
    page = visit(**device)
    turn = ask(page, "矿物的相关实体")
    canvas = open_graph(turn)
    nodes, box = canvas.evaluate(NODES), canvas.bounding_box()
    assert len(nodes) > 12 and nodes[0]["zoom"] >= 0.7
    for node in nodes:
        assert 0 <= node["x1"] < node["x2"] <= box["width"] and 0 <= node["y1"] < node["y2"] <= box["height"]
    for a, b in combinations(nodes, 2):
        assert a["x2"] < b["x1"] or b["x2"] < a["x1"] or a["y2"] < b["y1"] or b["y2"] < a["y1"]
    for panel in "全部 32 项", "Cypher", "依据 32":
        press(turn, panel)
        assert fits_the_width(page)
    press(turn, "显示其余 28 条")
    expect(turn.locator("tbody tr")).to_have_count(32)


def test_ancestors_run_downwards_and_a_loop_can_be_drawn(visit):
    canvas = open_graph(ask(visit(**PHONE), "恐龙的知识推理是什么"))
    nodes = canvas.evaluate(NODES)
    assert [each["text"] for each in sorted(nodes, key=lambda node: node["y1"])] == ANCESTRY
    assert len({round(each["x1"] + each["w"] / 2) for each in nodes}) == 1
    tap(canvas, "动物")
    expect(canvas).to_have_attribute("aria-label", "关系图：4 个节点，5 条事实")


def test_a_failure_is_no_refusal_and_can_be_retried(visit):
    page = visit()
    page.route("**/ask", lambda route: route.fulfill(status=503, json={"detail": IMAGE}), times=1)
    page.locator("#question").fill("萤石的硬度是多少")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(IMAGE)
    expect(page.locator(".reply")).to_have_count(0)
    press(page, "重试")
    expect(last_turn(page).locator(".answer")).to_contain_text("4")


def test_a_question_that_is_too_long_stays_in_the_field(visit):
    page = visit()
    page.locator("#question").fill("石" * 201)
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("201")
    expect(page.locator("#question")).to_have_value("石" * 201)


def test_a_private_graph_asks_for_its_token(visit, data_dir):
    token = "a-token-for-asking-only"
    environment = {"GEOQA_DATA_DIR": str(data_dir), "GEOQA_ADMIN_TOKEN": ADMIN, "GEOQA_ASK_TOKEN": token}
    with running([GEOQA, "serve"], environment) as private:
        page = visit(port=private.port)
        enter_token(page, "a guess")
        expect(page.get_by_role("dialog")).to_contain_text("令牌不对")
        enter_token(page, token)
        expect(page.locator("#examples button").first).to_be_visible()
        open_graph(ask(page, "石英的硬度是多少"))
        page.get_by_role("link", name="管理").click()
        expect(page.get_by_role("dialog")).to_contain_text("输入管理令牌")
