"""The review page, in Chromium. Every test fails on a console error or a request."""

import csv
import json
import re
import shlex
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import prob_psenn_tf as pp
from prob_psenn_tf.data.corrections import corrected
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.review import findings, page
from tests.helpers import ROOT, autoencoder, call, shipped_model, write_backbone, write_folder
from tests.prob_psenn_tf.training.test_one_class import tile
from tests.prob_psenn_tf.training.test_shortcuts import scan

pytestmark = pytest.mark.browser

NAMES = ['</script><img src=x onerror="alert(1)">', '=SUM(1,"2")', "ü; &amp;", *"3456789"]


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.fail("Install Chromium, and put it on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def tab(browser):
    tab, faults = browser.new_context().new_page(), []
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("pageerror", faults.append)
    tab.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield tab
    tab.context.close()
    assert not faults


@pytest.fixture(scope="module")
def found():
    """The shipped model, with awkward names, some wrong labels and one copy."""
    model, images, labels = shipped_model()
    assessment = model.assess(images)
    doubtful = (
        assessment.probabilities.max(axis=1).argsort().argsort() < 100
    )  # So that rates differ.
    tried = pp.data.Split(images, (assessment.labels + doubtful) % 10)
    model.reference.add(CalibrationSet.of(tried, assessment.probabilities, assessment.novelty))
    test = pp.data.Split(images, np.where(np.arange(400) % 7 == 3, labels // 2, labels))
    model.class_names, test = tuple(NAMES), test.take([*range(len(test)), 0])
    names = [f"{NAMES[label]}/{index}.png" for index, label in enumerate(test.labels)]
    splits = np.where(np.arange(len(test)) < 100, "train", "test")
    return examined(model, findings.Collection(test.images, names, splits, test.labels))


def examined(model, collection):
    return findings.examine(model, collection, collection.images, model.assess(collection.images))


def written(found, folder, **options):
    html = page.render(
        found, page.About(NAMES[0]), **{"heat_maps": 1, "promise": Promise(), **options}
    )
    (folder / "page.html").write_text(html, encoding="utf-8")
    return (folder / "page.html").as_uri()


@pytest.fixture(scope="module")
def address(found, tmp_path_factory):
    return written(found, tmp_path_factory.mktemp("page"))


def figures(tab):
    return dict(zip(*(tab.locator(tag).all_inner_texts() for tag in ("dt", "dd")), strict=True))


def cards(tab):
    return [int(name[4:]) for name in tab.locator(".card").evaluate_all("x => x.map(a => a.id)")]


def drag(tab, element, across, down):
    """From its middle, with the mouse."""
    element.hover()
    box = element.bounding_box()
    tab.mouse.down()
    tab.mouse.move(
        box["x"] + box["width"] / 2 + across, box["y"] + box["height"] / 2 + down, steps=3
    )
    tab.mouse.up()


def visit_every_view(tab, address):
    """At a phone's width. Returns the text of the first image's explanation."""
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto(address)
    for title in tab.locator("nav a").all_inner_texts():
        tab.locator("nav").get_by_text(title).click()
        expect(tab.locator("[aria-current]")).to_have_text(title)
        assert tab.locator("#view").inner_text()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, title
    tab.goto(f"{address}#view=images&image=0")
    expect(tab.locator("dialog")).to_contain_text(re.compile("The model says|Its novelty"))
    return tab.locator("dialog").inner_text()


def test_names_stay_text_in_every_view(tab, address):
    visit_every_view(tab, address)
    tab.goto(f"{address}#view=classes&sort=name")
    expect(tab.locator("article h2")).to_have_text(NAMES)
    assert tab.title() == NAMES[0]
    assert not tab.locator("img[src=x]").count()


def test_the_figures_are_the_librarys_at_any_rate(tab, address, found):
    images, labels, right = (x[100:] for x in (found.inputs, found.collection.labels, ~found.wrong))
    tab.goto(address)
    assert figures(tab)["Accuracy"] == f"{right.mean():.1%}"
    tab.get_by_role("link", name="Error rate").click()
    shown = set()
    for key in ("Home", "End"):
        tab.get_by_role("slider").press(key)
        rate = float(tab.locator("output").inner_text()[:-1]) / 100
        aside = found.model.decide(images, error_rate=round(rate, 3)).abstain
        shown.add(aside.sum())
        assert figures(tab)["Set aside"] == f"{aside.mean():.2%}"
        assert figures(tab)["Errors among the answers"] == f"{1 - right[~aside].mean():.2%}"
        shares = [float(text[:-1]) for text in tab.locator("td:nth-child(3) a").all_inner_texts()]
        assert shares == pytest.approx(
            [100 * aside[labels == i].mean() for i in range(10)], abs=0.051
        )
    assert len(shown) == 2
    tab.evaluate("""() => {
        const write = history.replaceState.bind(history);
        const slider = document.getElementById("rate");
        window.writes = 0;
        history.replaceState = (...words) => (writes++, write(...words));
        for (let i = 0; i < 200; slider.value = i++ % 2) slider.dispatchEvent(new Event("input"));
    }""")
    assert tab.evaluate("writes") <= 1


def test_filters_sorting_and_search_survive_a_reload(tab, address, found):
    tab.goto(f"{address}#view=images")
    for name, value in {"result": "wrong", "split": "test", "sort": "novelty"}.items():
        tab.locator(f"[name={name}]").select_option(value)
    order = np.argsort(-found.assessment.novelty)
    expected = [i for i in order if i >= 100 and found.wrong[i]]
    assert cards(tab) == expected[:120]
    tab.get_by_role("searchbox").press_sequentially(" 1.PNG ")
    tab.reload()
    assert cards(tab) == [i for i in expected if i % 10 == 1]


def test_a_confused_pair_leads_to_its_images(tab, address, found):
    tab.goto(address)
    own, assessment = found.collection.labels, found.assessment.labels
    recalls = [np.mean(assessment[100:][own[100:] == i] == i) for i in range(10)]
    tied = np.sum(np.equal(recalls, min(recalls)))
    worst = f"{tied} classes" if tied > 1 else NAMES[np.argmin(recalls)]
    expect(tab.locator(".split a")).to_have_text(worst)
    tab.locator("ol a").first.click()
    expect(tab.get_by_role("status")).to_be_visible()
    pairs = 10 * np.minimum(own, assessment) + np.maximum(own, assessment)
    commonest = np.bincount(pairs[100:][found.wrong[100:]]).max()
    assert len(cards(tab)) == commonest
    assert len(set(pairs[cards(tab)])) == 1
    tab.get_by_role("link", name="Duplicates").click()
    expect(tab.locator("article h3")).to_have_text("Across splits")
    assert cards(tab) == [0, len(pairs) - 1]


def test_the_keyboard_opens_an_explanation_and_moves_on(tab, address, found):
    tab.goto(f"{address}#view=images&result=wrong&sort=sure")
    first, second, *_ = cards(tab)
    tab.locator(".card").first.press("Enter")
    expect(tab.locator("dialog")).to_contain_text("Where it looked")
    e = found.model.explain(found.inputs[first])
    shown = tab.locator("dialog figcaption", has_text="distance ").all_inner_texts()
    expected = [p.distance for p in (*e.evidence, *e.counter_arguments)]
    assert [float(text.split()[1]) for text in shown[:15]] == pytest.approx(expected, rel=0.006)
    tab.keyboard.press("ArrowRight")
    expect(tab.locator("#detail-title")).to_contain_text(found.collection.names[second])
    tab.keyboard.press("Escape")
    expect(tab.locator(f"#item{second}")).to_be_focused()


def downloaded(tab):
    tab.locator("#to-corrections").click()
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download").click()
    return download.value.path()


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_back_returns_to_the_place_the_split_and_the_focus(tab, address):
    tab.goto(f"{address}#view=overview&split=train")
    tab.locator("#to-images").click()
    tab.locator(".card").nth(90).click()
    top, place = tab.evaluate("scrollY"), tab.locator(".card").nth(90)
    tab.locator("dialog").evaluate("d => d.scrollTop = 200")
    tab.keyboard.press("ArrowRight")
    assert tab.locator("dialog").evaluate("d => d.scrollTop") == 0
    tab.keyboard.press("ArrowLeft")
    tab.keyboard.press("Escape")
    expect(place).to_be_focused()
    tab.locator("#to-classes").evaluate("a => a.click()")
    expect(tab.locator("[name=split]")).to_have_value("train")
    tab.go_back()
    expect(place).to_be_focused()
    assert top > 0
    assert tab.evaluate("scrollY") == top
    tab.go_back()
    expect(tab.locator("[aria-current]")).to_have_text("Overview")


def test_a_suspect_takes_one_key_and_test_images_are_kept_apart(tab, address, found):
    tab.goto(f"{address}#view=suspects")
    listed, own = cards(tab), found.collection
    assert set(listed) == set(np.flatnonzero(found.are_suspect[:100]))
    assert len(listed) > 3
    for key in "d" + "du" + "akdau":  # The first key only chooses an image.
        tab.keyboard.press(key)
    first, other = listed[0], NAMES[found.suggested[listed[0]]]
    expect(tab.locator(f"#item{first} strong")).to_have_text(
        f"{NAMES[own.labels[first]]} → {other}"
    )
    tab.locator(f"#item{first}").click()
    expect(tab.locator("dialog .lead")).to_contain_text(f"never saw this image says {other}")
    tab.keyboard.press("Escape")
    assert [row["action"] for row in rows_of(downloaded(tab))] == ["relabel", "keep", "drop"]


def test_no_key_acts_on_a_card_that_is_out_of_sight_or_decided(tab, address):
    tab.set_viewport_size({"width": 360, "height": 500})
    tab.goto(f"{address}#view=suspects")
    listed = cards(tab)
    tab.locator(f"#item{listed[-1]}").focus()
    tab.evaluate("scrollTo(0, 0)")
    tab.keyboard.press("d")
    expect(tab.locator("#last-mark")).to_contain_text("Nothing was marked")
    for _ in listed:
        tab.keyboard.press("k")
    expect(tab.locator("#last-mark")).to_contain_text("Every suspect has a mark")
    tab.keyboard.press("d")
    assert [row["action"] for row in rows_of(downloaded(tab))] == ["keep"] * len(listed)


def test_a_second_click_marks_nothing(tab, address):
    tab.goto(f"{address}#view=images&image=5")
    tab.locator("#detail-d5").dispatch_event("click", {"detail": 2})
    expect(tab.get_by_role("button", name="Relabel")).to_be_disabled()
    tab.get_by_label("Another label").select_option(label="7")
    tab.get_by_role("button", name="Relabel").dblclick()
    tab.keyboard.press("Escape")
    assert [(row["action"], row["label"]) for row in rows_of(downloaded(tab))] == [("relabel", "7")]


def test_two_tabs_undo_their_own_marks_and_never_drop_every_copy(tab, address):
    other = tab.context.new_page()
    for own, key in ((tab, "d"), (other, "k")):
        own.goto(f"{address}#image=5")
        own.locator(f"#detail-{key}5").click()
    for own in (tab, other):
        own.locator("#detail-undo").click()
    tab.goto(f"{address}#view=duplicates")
    assert rows_of(downloaded(tab)) == []

    tab.locator("#to-duplicates").click()
    tab.locator("#copy-d0").click()
    other.goto(f"{address}#image=0")
    other.locator("#detail-k0").click()
    expect(tab.locator("#item0")).to_contain_text("kept as")
    tab.locator("#copy-d400").click()
    expect(other.locator("#to-corrections")).to_have_text("Corrections (2)")
    other.locator("#detail-undo").click()
    assert [row["action"] for row in rows_of(downloaded(tab))] == ["keep", "drop"]


def test_back_returns_from_a_linked_image_to_the_one_being_read(tab, address):
    tab.goto(f"{address}#view=duplicates")
    tab.locator("#item0").click()
    for _ in range(2):
        tab.locator("dialog a", has_text="/400.png").click()
        expect(tab.locator("#detail-title")).to_contain_text("/400.png")
        tab.go_back()
        expect(tab.locator("#detail-title")).to_contain_text("/0.png")
    tab.locator("dialog a", has_text="/400.png").click()
    expect(tab.locator("#detail-title")).to_contain_text("/400.png")
    tab.keyboard.press("Escape")
    expect(tab.locator("dialog")).to_be_hidden()


def test_a_search_says_what_the_filters_hide(tab, address):
    tab.goto(f"{address}#view=images&split=train&q=/399.png")
    expect(tab.locator("#view")).to_contain_text("The filters hide 1 image of that name")
    tab.get_by_role("link", name="Clear the filters").click()
    expect(tab.locator(".card")).to_have_count(1)


def test_the_sensitivitys_slider_gives_the_librarys_cost(tab, address, found):
    tab.goto(f"{address}#view=sensitivity&class=3")
    tab.get_by_role("slider").press("Home")
    (cost,) = found.model.assess(found.inputs, sensitivity={"3": 0.5}).sensitivities
    assert f"{cost.false_alarms:.1%}" in figures(tab).values()
    expect(tab.locator("pre")).to_have_text("--sensitivity=3:0.5")


def test_a_mistake_shows_its_label_and_the_last_copy_stays(tab, address, found):
    tab.goto(address)
    items = json.loads(tab.locator("#content").text_content())["items"]
    assert all(item["label"] in [row["label"] for row in item["classes"]] for item in items)
    tab.goto(f"{address}#view=duplicates&image=0")
    expect(tab.locator("dialog")).to_contain_text("/400.png (test)")
    for key in "dd":
        tab.keyboard.press(key)
    expect(tab.locator("dialog")).to_contain_text("last of its copies")


def test_marks_survive_a_reload_and_their_file_corrects_the_dataset(tab, address, found):
    own = found.collection
    first, second, third = np.flatnonzero(own.labels == 1)[:3]
    tab.goto(f"{address}#view=corrections&image={first}")
    tab.get_by_label("Another label").press("ArrowDown")
    assert tab.evaluate("localStorage.length") == 0
    expect(tab.locator("#to-corrections")).to_have_text("Corrections")
    tab.get_by_label("Another label").select_option(label=NAMES[0])
    tab.get_by_role("button", name="Relabel").click()
    other = tab.context.new_page()
    for index, keys in ((second, "d"), (third, "du")):
        other.goto(f"{address}#view=overview&image={index}")
        expect(other.locator("#detail-title")).to_contain_text(own.names[index])
        for key in keys:
            other.keyboard.press(key)
    expect(tab.locator("#to-corrections")).to_have_text("Corrections (2)")
    tab.reload()
    tab.keyboard.press("Escape")
    path = downloaded(tab)
    text = path.read_text("utf-8")
    assert ",=" not in text
    assert '"=S' not in text
    every = pp.data.Split(own.images, own.labels, np.array(own.names))
    data = pp.data.Dataset(every, every.take(slice(0)), every.take(slice(0)), tuple(NAMES))
    train = corrected(data, path).train
    assert train.labels[first] == 0
    assert own.names[second] not in train.ids
    assert len(train) == 400


def test_past_the_limit_it_keeps_the_mistakes_and_the_figures(tab, found, tmp_path):
    tab.goto(written(found, tmp_path, at_most=20))
    assert figures(tab)["Accuracy"] == f"{1 - found.wrong[100:].mean():.1%}"
    tab.get_by_role("link", name="Images", exact=True).click()
    expect(tab.locator("#view")).to_contain_text("keeps the 20 most informative of 401")
    worst = np.argmax(found.assessment.probabilities.max(axis=1) * found.wrong)
    assert found.collection.names[worst] in tab.locator(".card").evaluate_all(
        "x => x.map(a => a.title)"
    )


@pytest.mark.parametrize(
    ("name", "shown"),
    [("psenn", "nearest prototypes"), ("senn", "each concept"), ("black_box", "how sure it is")],
)
def test_a_baseline_explains_as_far_as_it_can(name, shown, tab, tmp_path):
    write_folder(tmp_path / "pets", "abc")
    model = ROOT / f"tests/released/format1/{name}.keras"
    call("review", f"--checkpoint={model}", "--dataset=pets", cwd=tmp_path)
    assert shown in visit_every_view(tab, (tmp_path / "review.html").as_uri())


def test_photographs_with_and_without_labels_and_after_corrections(tab, tmp_path):
    write_folder(tmp_path / "pets", count=30, shape=(20, 30, 3))
    flags = f"--backbone={write_backbone(tmp_path / 'backbone')}", "--image_size=16", "--epochs=1"
    call("train", "--dataset=pets", *flags, "--workdir=run", cwd=tmp_path)
    for name, files in (("own", []), ("new", ["pets/dog"])):
        call("review", "--checkpoint=run", f"--output={name}.html", *files, cwd=tmp_path)
        text = visit_every_view(tab, (tmp_path / f"{name}.html").as_uri())
        assert "The answer" in text
        assert "like" in text
        rows = list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines()))
        assert len(rows) == (30 if files else 60)
        assert bool(rows[0]["suspicion"]) != bool(files)

    def next_round(number):
        """Follows the page's own commands, and returns its marks."""
        file = shutil.copy(downloaded(tab), tmp_path / f"corrections_{number}.csv")
        for command in tab.locator("pre").all_inner_texts():
            call(*shlex.split(command)[1:], cwd=tmp_path)
        visit_every_view(tab, (tmp_path / f"review_{number}.html").as_uri())
        tab.keyboard.press("Escape")
        return {(row["action"], row["file"], row["box"]) for row in rows_of(file)}

    address = (tmp_path / "own.html").as_uri()
    tab.goto(f"{address}#view=relies")
    for crop in (1, 4):
        tab.get_by_role("button", name="Ignore this").nth(crop).click()
    photo, box = (tab.locator(x).first.bounding_box() for x in (".editor", ".editor span"))
    assert photo["x"] <= box["x"] < box["x"] + box["width"] <= photo["x"] + photo["width"] + 4
    drag(tab, tab.locator(".editor i.bottom.right").first, -30, -30)
    tab.locator("#to-regions").click()
    for photo in (0, 1, 2):
        drag(tab, tab.locator(".editor").nth(photo), 60, 60)
    expect(tab.locator(".lead")).to_contain_text("drawn on 3 of")
    for index, key in ((1, "d"), (2, "k")):
        tab.goto(f"{address}#view=images&image={index}")
        tab.locator(f"#detail-{key}{index}").click()
    tab.goto(f"{address}#view=images&image=0")
    tab.get_by_label("Another label").select_option(index=1)
    tab.get_by_role("button", name="Relabel").click()
    tab.goto(address)
    expect(tab.locator(".lead")).to_contain_text("Cross-validated accuracy")
    first = next_round(1)
    assert sorted(mark[0] for mark in first) == [
        "drop",
        "ignore",
        "ignore",
        "keep",
        *["region"] * 3,
        "relabel",
    ]
    tab.locator("#to-overview").click()
    expect(tab.locator("#view")).to_contain_text("inside the regions")

    tab.locator("#to-corrections").click()
    expect(tab.locator(".card img")).to_have_count(8)
    tab.locator(".suspect", has_text="dropped").get_by_role("button").click()
    assert next_round(2) == {mark for mark in first if mark[0] != "drop"}


def test_a_shortcut_leads_and_boxes_follow_a_finger_in_the_files_pixels(browser, tmp_path):
    for seed in range(40):
        name = ("blue", "red")[seed % 2]
        scan(path := tmp_path / f"scans/{name}/{seed}.png", name, seed, is_tagged=seed % 2)
        Image.open(path).resize((256, 192), Image.Resampling.NEAREST).save(path)
    flags = f"--backbone={write_backbone(tmp_path / 'backbone')}", "--image_size=32", "--epochs=1"
    assert (
        "Possible shortcut"
        in call("train", "--dataset=scans", *flags, "--workdir=run", cwd=tmp_path)[0]
    )
    call("review", "--checkpoint=run", cwd=tmp_path)
    tab = browser.new_context(has_touch=True, viewport={"width": 360, "height": 900}).new_page()
    tab.goto((tmp_path / "review.html").as_uri())
    expect(tab.locator("#view section").first).to_contain_text(
        'photos of "red" show one and the same'
    )
    tab.locator("#to-relies").tap()
    expect(tab.locator("article").first).to_contain_text("possible shortcut")

    tab.locator("#to-regions").tap()
    fingers = tab.context.new_cdp_session(tab)

    def swipe(start, end):
        """In shares of the first photo's sides."""
        box = tab.locator(".editor").first.bounding_box()
        for kind, places in (("Start", [start]), ("Move", [end]), ("End", [])):
            points = [
                {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
                for x, y in places
            ]
            fingers.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
            )

    shown = tab.locator(".editor").first.bounding_box()
    assert shown["width"] / shown["height"] == pytest.approx(256 / 192, abs=0.01)
    tab.locator(".editor").first.tap()
    swipe((0.5, 0.1), (0.6, 0.9))
    expect(tab.locator(".editor span")).to_have_count(0)
    swipe((0.5, 0.75), (0.25, 0.25))
    swipe((0.375, 0.5), (0.625, 0.5))
    swipe((0.78, 0.78), (0.905, 0.53))
    swipe((0.75, 0.375), (0.75, 0.9))
    tab.locator("#undo").tap()
    (row,) = rows_of(downloaded(tab))
    assert row["action"] == "region"
    assert list(map(int, row["box"].split())) == pytest.approx([128, 48, 224, 96], abs=3)
    tab.context.close()


def test_a_model_of_one_class_leads_with_its_strangest_training_photo(tab, tmp_path):
    for seed in range(30):
        tile(tmp_path / f"tiles/train/good/{seed}.png", seed, is_defective=seed == 7)
    for seed, name in enumerate(("good", "stain"), 50):
        tile(tmp_path / f"tiles/test/{name}/{seed}.png", seed, name == "stain")
    flags = f"--backbone={write_backbone(tmp_path / 'backbone')}", "--image_size=32"
    call("train", "--dataset=tiles", *flags, "--workdir=run", cwd=tmp_path)
    call("review", "--checkpoint=run", cwd=tmp_path)
    assert "strangest place" in visit_every_view(tab, (tmp_path / "review.html").as_uri())
    tab.goto((tmp_path / "review.html").as_uri())
    expect(tab.locator("table")).to_contain_text("test: stain")
    expect(tab.locator(".card").first).to_contain_text("7.png")
    tab.get_by_role("button", name="Drop").first.click()
    tab.get_by_role("link", name="test: stain").click()
    tab.locator(".card").first.click()
    tab.locator("dialog").get_by_role("button", name="Keep").click()
    tab.keyboard.press("Escape")
    marks = rows_of(shutil.copy(downloaded(tab), tmp_path / "corrections_1.csv"))
    assert {(row["action"], row["label"]) for row in marks} == {("drop", ""), ("keep", "stain")}
    assert {row["label"] for row in rows_of(tmp_path / "review.csv")} == {"good", "stain"}
    call(*shlex.split(tab.locator("pre").first.inner_text())[1:], cwd=tmp_path)
    stained = tmp_path / "tiles/test/stain/51.png"
    before, after = (
        pp.load(tmp_path / x).assess(stained, 0.05).decision for x in ("run", "corrected_run_1")
    )
    assert after.threshold < before.threshold
    assert after.abstain.all()


def test_embeddings_of_200_classes(tab, tmp_path):
    x, labels = np.float32(np.random.default_rng(0).normal(size=(400, 5))), np.arange(400) % 200
    model = pp.ProbPSENN(*autoencoder((5,)), 200, value_range=None, inference_samples=2)
    model.fit_reference(x, labels)
    model.keep_examples(pp.data.Split(x, labels))
    collection = findings.Collection(x, list(map(str, range(400))), np.full(400, "all"), labels)
    visit_every_view(tab, written(examined(model, collection), tmp_path))
