"""The main journeys, in Chromium. Where REQUIRE_BROWSER is set, as in CI, none may be skipped."""

import csv
import os
import re
import shutil

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

import sortal

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
PATIENCE = 90_000  # milliseconds, since a first run compiles


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("Chromium is missing.")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on(
        "request", lambda r: re.match(r"(blob:)?http://127\.0\.0\.1", r.url) or faults.append(r.url)
    )
    yield page
    page.close()
    assert faults == []


def press(page, key):
    """A decision's key, and then the wait for another document."""
    shown = page.locator(".passage").get_attribute("data-row")
    page.keyboard.press(key)
    expect(page.locator(f'.passage[data-row="{shown}"]')).to_have_count(0)


def name_label(page, text):
    page.keyboard.press("/")
    page.get_by_role("combobox").fill(text)


def downloaded(page, action):
    with page.expect_download() as caught:
        action()
    with caught.value.path().open(newline="", encoding="utf-8") as file:
        return caught.value.suggested_filename, list(csv.DictReader(file))


def test_try_a_text_and_a_file(page, serve, write):
    server = serve("m", "--token", "open sesame")
    page.goto(server.url)
    page.get_by_label("Token", exact=True).last.fill("open sesame")
    page.keyboard.press("Enter")
    expect(page.get_by_role("textbox")).to_be_focused()
    page.keyboard.type(f"😡 My parcel never came {MARKUP}")
    expect(page.locator(".reading")).to_contain_text(MARKUP)
    expect(page.locator(".verdict")).to_have_text("delivery")
    expect(page.locator("mark:not(.against)", has_text="parcel")).to_have_text("parcel")
    assert page.locator("main img, .reading b").count() == 0

    path = write("new.csv", "March\n\nId;Text\n007;Where is my parcel\n008;=1+1\n")
    name, rows = downloaded(page, lambda: page.set_input_files("[type=file]", path))
    assert (name, rows[0]["Id"], rows[0]["predicted_label"]) == (
        "new-labelled.csv",
        "007",
        "delivery",
    )
    assert rows[1]["Text"] == "'=1+1"
    expect(page.locator(".drop")).to_contain_text("Took row 3 as the header.")
    page.set_input_files("[type=file]", write("bad.csv", b"text\ncaf\xe9\n"))
    expect(page.locator(".drop")).to_contain_text("bad.csv, line 2, is not UTF-8")

    page.get_by_role("button", name="Give the right label").click()
    page.get_by_role("combobox").fill("compl aint")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_have_text("compl aint")

    light = page.evaluate("getComputedStyle(document.body).color")
    page.get_by_label("Switch between light and dark").click()
    assert page.evaluate("getComputedStyle(document.body).color") != light


def test_from_no_labels_to_a_served_model_by_keyboard(page, serve, topics, tmp_path):
    texts, labels = topics(60, 2, signal=0.6)
    (tmp_path / "t.txt").write_text("\n".join(texts))
    server = serve("new.sortal", "--data", "t.txt")
    assert server("/v1/predict", {"texts": ["a"]}).status == 503
    page.goto(server.url)
    names = {"label000": MARKUP, "label001": "plain"}
    for _ in range(14):
        label = names[labels[int(page.locator(".passage").get_attribute("data-row"))]]
        if (offered := page.locator(".option", has_text=label)).count():
            press(page, offered.locator("kbd").inner_text())
        else:
            name_label(page, label)
            press(page, "Enter")
    skipped = page.locator(".passage").get_attribute("data-row")
    press(page, "s")
    press(page, "u")
    assert page.locator(".passage").get_attribute("data-row") == skipped
    expect(page.locator("main")).to_contain_text("accuracy on 14 held-out documents")
    assert page.locator("main img").count() == 0

    _, rows = downloaded(page, page.get_by_role("button", name="Export as CSV").click)
    assert [row["label"] for row in rows] == [names[labels[int(row["id"])]] for row in rows]
    assert (len(rows), (tmp_path / "new.sortal").exists()) == (14, False)
    expect(page.locator("#publish")).to_be_enabled()
    page.locator("#publish").press("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("is now served")
    assert server.labels("t0w1 t0w2") == [MARKUP]


def test_several_labels(page, serve, topics, tmp_path):
    texts, labels = topics(80, 3, multilabel=True, signal=0.6)
    pl.DataFrame({"text": texts, "tags": labels[:70] + [None] * 10}).write_parquet(
        tmp_path / "t.parquet"
    )
    server = serve("new.sortal", "--data", "t.parquet")
    server.trained()
    page.goto(server.url)
    row = page.locator(".passage").get_attribute("data-row")
    for option in page.locator('.option[aria-pressed="true"] kbd').all_inner_texts():
        page.keyboard.press(option)
    page.keyboard.press("1")
    name_label(page, "fresh")
    page.keyboard.press("Enter")
    expect(page.locator('.option[aria-pressed="true"]')).to_have_count(2)
    press(page, "Enter")
    (tmp_path / "out.csv").write_bytes(server("/workbench/labels.csv").body)
    exported = sortal.read(tmp_path / "out.csv")
    assert exported.labels[exported.ids.index(row)] == ["label000", "fresh"]


def test_from_a_cell_of_the_matrix_to_a_published_rule(page, serve, tickets_path):
    server = serve("m", "--data", tickets_path)
    page.goto(server.url + "#quality")
    page.locator(".matrix button").first.focus()
    page.keyboard.press("ArrowRight")
    true, given, count = re.fullmatch(
        r"(.+) given as (.+): (\d+)", page.locator(":focus").get_attribute("aria-label")
    ).groups()
    page.keyboard.press("Enter")
    expect(page.locator("dialog li")).to_have_count(int(count))
    expect(page.locator("dialog li").first.locator(".tag")).to_have_text([true, given])
    text = page.locator("dialog li p").first.inner_text()
    page.get_by_role("button", name="Write a rule").first.click()
    (editor := page.get_by_role("textbox", name="Rules")).fill("legal: lawyer")
    page.get_by_role("button", name="Use this rule").click()
    assert editor.input_value() == "legal: lawyer"
    expect(page.get_by_role("status")).to_contain_text("Save or discard")
    editor.fill("")
    page.get_by_role("button", name="Use this rule").click()
    expect(page.locator(".effect.wrongly b")).to_have_text("0")
    expect(page.locator(".documents")).to_contain_text(text)
    page.get_by_role("button", name="Discard").click()

    page.get_by_label("Label", exact=True).select_option("billing")
    page.get_by_role("button", name=re.compile("^payment")).click()
    page.get_by_role("button", name=re.compile("^bank")).click()
    expect(editor).to_have_value("billing: payment or bank")
    expect(page.locator(".documents li").first).to_contain_text(
        re.compile("(payment|bank).*→billing", re.I)
    )
    editor.fill("legal: my lawyer")
    expect(page.get_by_role("alert")).to_contain_text("Line 1, column 11")
    editor.fill(f'"{MARKUP}": lawyer')
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#publish")).to_be_enabled()
    assert server.labels("lawyer") != [MARKUP]
    page.locator("#publish").click()
    page.get_by_role("button", name="Check and publish").click()
    expect(page.get_by_role("dialog")).to_contain_text("is now served")
    assert (server.labels("lawyer"), page.locator("main img").count()) == ([MARKUP], 0)
