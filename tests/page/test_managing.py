"""The admin view, in a browser."""

import pytest
from playwright.sync_api import expect

from geoqa.extract.candidates import Candidate
from geoqa.extract.queue import ReviewQueue
from tests.page.driving import ADMIN, IMAGE, PHONE, SOURCE, as_csv, ask, enter_token, fits_the_width, press

DROP = """(zone, [name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    zone.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


@pytest.fixture
def admin(visit):
    def admin(tab, **options):
        page = visit(f"#admin/{tab}", **options)
        enter_token(page, ADMIN)
        expect(page.locator(".tabs")).to_be_visible()
        return page

    return admin


def drop(page, name, content):
    page.locator(".drop").evaluate(DROP, [name, content])


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_text("utf-8-sig")


def names(service, kind="sources"):
    return {each["name"] for each in service.client.get(f"/admin/{kind}").json()}


def test_the_token_is_asked_for_and_can_be_forgotten(visit):
    page = visit("#admin")
    enter_token(page, "a guess")
    expect(page.get_by_role("dialog")).to_contain_text("令牌不对")
    press(page, "取消")
    press(page, "输入令牌")
    enter_token(page, ADMIN)
    expect(page.locator(".entries")).to_contain_text(SOURCE)
    press(page, "退出")
    expect(page.locator(".entries")).to_have_count(0)
    assert ADMIN not in page.evaluate("JSON.stringify([sessionStorage, localStorage, document.cookie, location])")


def test_a_source_is_previewed_loaded_downloaded_deleted_and_restored(admin, service):
    page, name = admin("sources", **PHONE), "<u>钻孔#1?"
    drop(page, f"{name}.csv", as_csv([("青石沟组", "厚度", IMAGE, "GENT", "", "")] * 2).decode())
    expect(page.locator(".figures dd")).to_have_text(["1", "1", "1", "0"])
    expect(page.locator(".report")).to_contain_text(IMAGE)
    expect(page.get_by_role("button", name="确认导入")).to_be_in_viewport()
    assert fits_the_width(page) and name not in names(service)
    press(page, "确认导入")
    expect(page.locator(".notice")).to_contain_text("已导入 1 条事实")
    assert service.ask("青石沟组的厚度是多少").json()["values"] == [IMAGE]
    assert f"青石沟组,厚度,{IMAGE}" in downloaded(page, f"下载 {name}")

    def remove(verb):
        press(page, f"{verb} {name}")
        press(page.get_by_role("dialog"), verb)

    remove("删除")
    expect(page.locator(".entries s")).to_have_text(name)
    assert name not in names(service)
    press(page, f"恢复 {name}")
    expect(page.locator(".entries s")).to_have_count(0)
    assert name in names(service)
    remove("删除")
    remove("彻底删除")
    expect(page.locator(".entries")).not_to_contain_text(name)


def test_a_refused_file_names_its_line_and_a_change_needs_a_new_preview(admin, service):
    page = admin("sources")
    drop(page, "bad.csv", "subject,predicate,object\n石英,颜色,无色\n,颜色,白色\n")
    expect(page.get_by_role("alert")).to_contain_text("line 3")
    page.get_by_label("读不了的行").select_option(label="全部跳过")
    press(page, "重新预览")
    expect(page.get_by_role("button", name="确认导入")).to_be_visible()
    page.get_by_label("名称").fill(SOURCE)
    press(page, "重新预览")
    expect(page.get_by_role("button", name="确认替换")).to_be_visible()
    press(page, "取消")
    assert service.ask("石英的硬度是多少").json()["values"] == ["7"]


def test_a_slow_load_shows_its_stage(admin):
    page, held = admin("sources"), []
    loads = [{"name": "slow", "stage": "reading", "rows": 12345}]
    page.route("**/admin/progress", lambda route: route.fulfill(json={"loads": loads}))
    page.route("**/admin/sources/slow?*", lambda route: held.append(route))
    drop(page, "slow.csv", "subject,predicate,object\n石英,颜色,无色\n")
    expect(page.locator("fieldset")).to_contain_text("正在读取，已处理 12,345 行")
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("连不上服务")


def test_a_dictionary_is_loaded_and_downloaded(admin, service):
    page = admin("dictionaries")
    page.locator("input[type=file]").set_input_files(
        {"name": "terms.txt", "mimeType": "text/plain", "buffer": "<u>叠层石\tBPAL\n".encode()}
    )
    expect(page.get_by_role("cell", name="古生物")).to_be_visible()
    press(page, "确认导入")
    assert "<u>叠层石\tBPAL" in downloaded(page, "下载 terms")
    assert names(service, "dictionaries") == {"terms"}


def test_candidates_are_marked_edited_accepted_and_rejected(admin, service, data_dir):
    sentence = f"萤石{IMAGE}硬度为5，呈紫色，熔点1360℃。"
    found = [("硬度", "5"), ("颜色", "紫色"), ("熔点", "1360℃")]
    ReviewQueue(data_dir).add(Candidate("萤石", *each, 0.9, 0, 0, sentence, document="<u>报告") for each in found)
    page = admin("review", **PHONE)
    rows = page.locator(".candidates > li")
    expect(rows.locator(".badge")).to_have_text(["与图谱冲突", "新事实", "图谱已有"])
    expect(rows.first.locator("blockquote")).to_have_text(sentence)
    expect(page.get_by_role("button", name="采纳 0 条")).to_be_disabled()
    assert fits_the_width(page)
    rows.nth(1).get_by_label("客体").fill("淡紫色")
    press(page, "采纳 1 条")
    expect(rows).to_have_count(2)
    page.get_by_label("全选").check()
    press(page, "丢弃 2 条")
    expect(page.get_by_text("没有待审核的事实")).to_be_visible()
    (fact,) = service.ask("萤石的颜色是什么").json()["facts"]
    assert (fact["object"], fact["source"], fact["citation"]) == ("淡紫色", "文本抽取", f"<u>报告: {sentence}")
    assert service.ask("萤石的硬度是多少").json()["values"] == ["4"]
    service.client.delete("/admin/sources/文本抽取", params={"purge": True}).raise_for_status()


def test_a_pasted_text_and_a_dropped_document_become_candidates(admin, service):
    page = admin("review")
    field, sentences = page.get_by_label("粘贴一段文字"), page.locator(".candidates blockquote")
    field.fill(field.get_attribute("placeholder"))
    press(page, "抽取事实")
    expect(sentences.locator("mark", has_text="白云岩")).to_be_visible()
    drop(page, "<u>报告.txt", "马鞍山铁矿位于安徽省东部，矿体平均厚度12米。")
    expect(page.locator(".candidates")).to_contain_text("<u>报告.txt")
    drop(page, "scan.pdf", "%PDF-1.7 and nothing more")
    expect(page.get_by_role("alert")).to_contain_text("scan.pdf")
    page.get_by_label("全选").check()
    press(page, f"丢弃 {sentences.count()} 条")
    expect(sentences).to_have_count(0)
    assert names(service) == {SOURCE}


def test_questions_reach_the_admin_who_labels_and_erases_them(visit, admin, service):
    service.client.delete("/admin/questions").raise_for_status()
    asking, flagged = visit(), "<u>鄂西石的定义是什么"
    ask(asking, "阿巴拉岩的硬度是多少", "unknown_entity")
    press(ask(asking, flagged), "报错")
    expect(asking.get_by_role("button", name="已报错")).to_be_visible()

    page = admin("questions")
    titles = page.locator(".entries .what p:first-child")
    expect(titles).to_have_text(["阿巴拉岩的硬度是多少缺少实体"])
    press(page, "被报错")
    expect(titles).to_have_text([f"{flagged}已回答"])
    press(page, "最缺的知识")
    expect(titles).to_have_text(["阿巴拉岩缺少实体"])
    press(page, "最常问")
    expect(titles).to_have_count(2)

    page.get_by_role("link", name="标注").click()
    page.get_by_label(f"类别：{flagged}").select_option("type")
    press(page.locator(".labels > li").first, "保存")
    expect(page.get_by_role("button", name="已保存")).to_be_visible()
    assert sorted(downloaded(page, "下载标注").splitlines()[-1].split("\t")) == sorted([flagged, "type"])

    page.get_by_role("link", name="提问记录").click()
    press(page, "清除全部记录")
    press(page.get_by_role("dialog"), "清除")
    expect(page.get_by_text("这里还没有记录")).to_be_visible()
