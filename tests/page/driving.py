"""A graph whose names hold markup, and what a user does on the page."""

import csv
import io
from itertools import pairwise
from urllib.parse import quote

from playwright.sync_api import expect

ADMIN = "an-admin-token-for-the-page"
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True, "color_scheme": "dark"}

SOURCE = "<u>矿物 & 山"
MARKED = "<u>鄂西石"
IMAGE = "<img src=x onerror=alert(1)>"
AWKWARD = 'a"]#&?+/%山'
CITATION = "<script>alert(1)</script>区调报告"
MEMBERS = [f"第{number}号硅酸盐" for number in range(30)]
ANCESTRY = ["恐龙", "爬行动物", "脊椎动物", "动物"]

GRAPH = [
    ("石英", "属于", "矿物", "GENT", "GENT", ""),
    ("石英", "硬度", "7", "GENT", "", CITATION),
    ("石英", "定义", f"由二氧化硅构成的矿物{IMAGE}", "GENT", "", ""),
    ("石英", "<u>伴生", MARKED, "GENT", "<u>类", ""),
    ("萤石", "属于", "矿物", "GENT", "GENT", ""),
    ("萤石", "硬度", "4", "GENT", "", ""),
    ("萤石", "熔点", "1360℃", "GENT", "", ""),
    ("𠮷田石", "硬度", "3", "GENT", "", ""),
    (MARKED, "定义", IMAGE, "<u>类", "", ""),
    (MARKED, "位于", AWKWARD, "<u>类", "GARE", ""),
    (AWKWARD, "位于", "constructor", "GARE", "constructor", ""),
    ("黄山（安徽）", "海拔", "1864米", "GARE", "", ""),
    ("黄山（湖北）", "海拔", "800米", "GARE", "", ""),
    *((lower, "属于", upper, "BENT", "BENT", "") for lower, upper in [*pairwise(ANCESTRY), ("恐龙", "动物")]),
    ("动物", "捕食", "动物", "BENT", "BENT", ""),
    *((member, "属于", "矿物", "GENT", "GENT", "") for member in MEMBERS),
]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows([("subject", "predicate", "object", "subject_type", "object_type", "citation"), *rows])
    return text.getvalue().encode()


def put_source(client, name, rows):
    client.put(f"/admin/sources/{quote(name)}", files={"file": ("facts.csv", as_csv(rows))}).raise_for_status()


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def last_turn(page, status="answered"):
    turn = page.locator(".turn").last
    expect(turn.locator(".reply")).to_have_attribute("data-status", status)
    return turn


def ask(page, question, status="answered"):
    page.get_by_role("combobox", name="问题").fill(question)
    page.keyboard.press("Enter")
    expect(page.locator(".question").last).to_have_text(question)
    return last_turn(page, status)


def enter_token(page, token):
    page.get_by_role("dialog").get_by_label("令牌").fill(token)
    page.keyboard.press("Enter")


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
