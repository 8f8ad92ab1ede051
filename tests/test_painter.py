"""The painter in Chromium, on a bare page that this process answers as a kernel would."""

import json
import math
import time
from functools import partial

import numpy as np
import pytest
from explorer_page import BLUE, GREEN, ORANGE, SQUARE, Shown, distances
from playwright.sync_api import expect

from course_utils import (
    AdaGrad,
    Adam,
    GradientDescent,
    LineFit,
    RMSProp,
    explore,
    himmelblau,
    minimize,
    quadratic,
    saddle,
    turn,
)
from course_utils.explorer.bundle import bundle, read
from tools.site.frames import opening

slow = pytest.mark.slow
BOWL, START = quadratic(5, 7), (-4, 3)
usual = partial(explore, BOWL, start=START, bounds=SQUARE)
MOUNT = """async ([source, spec, opening]) => {
    const file = new Blob([source], { type: "text/javascript" });
    const { View } = await import(URL.createObjectURL(file));
    const receive = (text) => {
        const [reply, data] = JSON.parse(text);
        view.receive(reply, Uint8Array.from(data, (c) => c.charCodeAt()));
    };
    const send = (request) => answer(JSON.stringify(request)).then((text) => text && receive(text));
    const view = new View(document.body, JSON.parse(spec), send, { waiting: "Waiting" });
    receive(opening);
}"""


def path_of(optimizer, objective=BOWL, start=START, steps=50):
    return minimize(objective, optimizer, start=start, steps=steps).path


class Fussy:
    def __init__(self, lr=0.1):
        self.lr = lr

    def update(self, params, gradients):
        if self.lr > 1:
            raise RuntimeError("<b>too fast</b>" + ", far too fast" * 20)
        return params - self.lr * np.sign(gradients)


@pytest.fixture
def show(browser):
    """`show(explorer)` opens a page. Python answers only the kinds of request in `answers`."""
    errors = []

    def shown(explorer, width=1020, ahead=0, answers=("now", "rest"), style=""):
        requests = []

        def as_text(reply, data):
            return json.dumps([reply, data.decode("latin-1")], allow_nan=False)

        def answer(text):
            requests.append(request := json.loads(text))
            return as_text(*explorer.answer(request)) if request["kind"] in answers else None

        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 1080})
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.expose_function("answer", answer)
        page.set_content(f"<!doctype html><style>{read('style.css')}{style}</style>")
        first = as_text(*opening(explorer, ahead))
        page.evaluate(MOUNT, [bundle(), json.dumps(explorer.spec()), first])
        e = Shown(page.locator(".descent-panel"))
        e.requests, e.explorer = requests, explorer
        return e

    with browser.new_context() as context:
        yield shown
    assert not errors


def test_a_drag_ends_at_what_minimize_gives(show):
    e = show(usual(RMSProp(0.1), chart_range=(1e-30, 1e3)))
    e.drag(0, 0.6)
    e.drag(1, 0.3)
    e.rest()
    rate, gamma, _ = e.values()
    assert rate > 0.1 and gamma < 0.9
    run = minimize(BOWL, RMSProp(rate, gamma), start=START, steps=50)
    e.assert_shows(run.path, GREEN)
    losses = np.column_stack([run.steps, np.log10(run.losses).clip(-30)])
    e.assert_shows(losses, GREEN, ((0, 50), (-30, 3)), e.chart)
    assert e.explorer.settings == {
        "learning_rate": rate,
        "gamma": gamma,
        "steps": 50,
        "start": START,
    }


def test_any_value_can_be_typed(show):
    e = show(usual(GradientDescent, controls="steps"))
    e.type(0, "0.1234")
    e.type(1, "9")
    e.assert_shows(path_of(GradientDescent(0.1234), steps=9), BLUE)
    e.type(0, "fast")
    assert e.values() == [0.1234, 9]
    e.type(0, "-1")
    expect(e.notice).to_contain_text("learning_rate must be")
    assert len(e.pixels(BLUE)) == 0


def test_the_map_comes_back_after_the_surface(show):
    e = show(usual(RMSProp(0.1), controls=["surface", "reset"]))
    first = e.image()
    for way_back in ("3D", "Reset"):
        e.press("3D")
        assert np.abs(e.image() - first).mean() > 0.02
        e.press(way_back)
        np.testing.assert_array_equal(e.image(), first)


@slow
@pytest.mark.parametrize("seed", range(4))
def test_the_picture_depends_on_the_settings_and_not_on_the_way_there(show, seed):
    def make():
        options = {"sliders": {"c": (0.5, 3)}, "c": 1, "steps": 30, "controls": "all"}
        if seed % 2:
            return explore(lambda x, c: c * x**4, [AdaGrad, RMSProp], start=2, **options)
        return explore(
            lambda c: quadratic(c, 7), [GradientDescent, RMSProp], start=START, **options
        )

    rng, e = np.random.default_rng(seed), show(make(), answers=("now", "rest", "ahead"))
    state = {}

    def choose(e, chart):
        e.panel.get_by_label("Chart", exact=True).select_option(chart)

    for action in rng.permutation(
        3 * ["drag", "drag", "type", "chart", "click", "3D", "zoom", "More"] + ["Reset"]
    ):
        if action == "drag":
            e.drag(int(rng.integers(4)), rng.uniform(0.1, 0.7))
        elif action == "type":
            e.type(0, round(rng.uniform(0.01, 0.2), 4))
        elif action == "chart":
            state["chart"] = str(rng.choice(["position", "rate", "state"]))
            choose(e, state["chart"])
        elif action == "click" and not state.get("3D"):
            state["click"] = dict(zip("xy", rng.uniform(110, 270, 2).round(), strict=True))
            e.ground.click(position=state["click"])
        elif action == "3D" and not seed % 2:
            e.press("3D")
            state["3D"] = not state.get("3D")
        elif action == "zoom":
            e.press("Zoom in", "Zoom out")
        elif action == "More":
            e.press("More", "Less")
        elif action == "Reset":
            e.press("Reset")
            state = {}
    e.rest()

    straight = show(make())
    if "click" in state:
        straight.ground.click(position=state["click"])
    for slider, value in enumerate(e.values()):
        straight.type(slider, value)
    choose(straight, state.get("chart", "loss"))
    straight.press(*["3D"] * state.get("3D", False))
    straight.rest()
    assert straight.explorer.settings == e.explorer.settings
    np.testing.assert_array_equal(straight.image(), e.image())
    np.testing.assert_array_equal(straight.image(straight.chart), e.image(e.chart))
    assert straight.panel.inner_text() == e.panel.inner_text()


@slow
def test_a_foreseen_move_is_painted_without_python(show):
    e = show(usual(RMSProp(0.1)), ahead=10**6, answers=())
    e.drag(0, 0.6)
    e.assert_shows(path_of(RMSProp(e.values()[0])), GREEN)
    assert e.values()[0] > 0.1 and "now" not in {request["kind"] for request in e.requests}
    e.drag(1, 0.3)
    expect(e.notice).to_be_visible()
    expect(e.ground).to_have_css("opacity", "0.4")


@slow
def test_looking_ahead_fetches_every_position_and_then_falls_silent(show):
    e = show(usual(Fussy), answers=("now", "rest", "ahead"))
    count = 0
    while count == 0 or count < len(e.requests):
        count = len(e.requests)
        e.page.wait_for_timeout(700)
    for share in (0, 0.3, 1):
        e.drag(0, share)
        e.rest()
    assert {request["kind"] for request in e.requests[count:]} == {"rest"}


@slow
def test_a_slow_function_is_run_only_for_the_picture(show):
    class Slow(Fussy):
        def update(self, params, gradients):
            time.sleep(0.1)
            return super().update(params, gradients)

    e = show(usual(Slow, steps=3), answers=("now", "rest", "ahead"))
    e.click_at((2, 2))
    assert [job for r in e.requests for job in r["jobs"] if job["part"] == 0] == [{"part": 0}]


@slow
def test_clicking_and_dragging_move_the_start(show):
    e = show(usual(RMSProp(0.1)))
    e.point_at((3, -2))
    e.page.mouse.down()
    for point in ((3, -2), (2, 4)):
        e.point_at(point, moves=5)
        e.rest()
        assert e.explorer.settings["start"] == pytest.approx(point, abs=0.06)
        e.assert_shows(path_of(RMSProp(0.1), start=e.explorer.settings["start"]), GREEN)
    e.page.mouse.up()
    e.press("Reset")
    e.assert_shows(path_of(RMSProp(0.1)), GREEN)


@slow
def test_one_parameter_has_its_steps_on_the_curve_and_a_tangent(show):
    options = {"bounds": (-3, 3), "steps": 6, "chart": "position", "chart_range": (-4, 4)}
    e = show(explore(lambda x: x * x, GradientDescent(0.85), start=2, **options))
    view = ((-3, 3), (-0.54, 9.54))
    e.click_at((-2.5, 1), view)
    (start,) = e.explorer.settings["start"]
    assert start == pytest.approx(-2.5, abs=0.04)
    xs = start * (-0.7) ** np.arange(7)
    e.assert_shows(np.column_stack([xs, xs**2]), BLUE, view)
    e.assert_shows(np.column_stack([range(7), xs]), BLUE, ((0, 6), (-4, 4)), e.chart)
    e.press("More")
    e.scrub_to(2)
    nearby = xs[1] + np.array([-0.5, 0.5])
    tangent = np.column_stack([nearby, xs[1] ** 2 + 2 * xs[1] * (nearby - xs[1])])
    assert distances(e.placer(view)(tangent), e.pixels("black")).max() < 4


@slow
def test_marks_stand_where_the_sliders_put_them(show):
    marks = {
        "marks": {"α": lambda learning_rate: learning_rate},
        "step_marks": {"w": lambda gamma: 1 / (1 - gamma)},
    }
    e = show(usual(RMSProp(0.1), landscape=False, chart="position", chart_range=(-5, 5), **marks))
    place = e.placer(((0, 50), (-5, 5)), e.chart)
    assert e.chart.bounding_box()["width"] == e.panel.bounding_box()["width"]
    e.type(0, 4)
    e.type(1, 0.96)
    ink = np.argwhere(e.image(e.chart).max(axis=-1) < 0.5)[:, ::-1]
    assert distances(place([(35, 4), (45, 4), (25, -4.5), (25, 4.5)]), ink).max() < 4
    assert distances(place([(40, 0.1), (10, -4.5)]), ink).min() > 8


@slow
def test_play_pause_and_scrub(show):
    e = show(usual(RMSProp(0.1), controls="play"))
    whole, counter = e.image(), e.panel.locator("output")
    length = len(e.pixels(GREEN))
    e.scrub_to(5)
    assert len(e.pixels(GREEN)) < length / 2
    e.button("Play").click()
    expect(counter).not_to_have_text("step 5")
    e.button("Pause").click()
    expect(e.button("Play")).to_be_visible()
    paused = counter.inner_text()
    e.page.wait_for_timeout(400)  # Long enough for two steps, were it still playing.
    assert counter.inner_text() == paused != "step 50"
    e.scrub_to(48)
    e.button("Play").click()
    expect(counter).to_have_text("step 50")
    np.testing.assert_array_equal(e.image(), whole)


@slow
def test_the_table_and_arrows_describe_the_current_step(show):
    e = show(usual(RMSProp(0.5), controls="play"))
    e.scrub_to(1)
    row = ["RMSProp", "−40, 42", "1.58, −1.58", "0.0395, 0.0376", "E = 160, 176", "43.35"]
    expect(e.panel.locator("td")).to_have_text(row)
    place = e.placer()
    tips = [place((-2.42, 1.42)), place(START) - 45 * np.array([40, 42]) / 58]
    assert distances(tips, e.pixels("black")).max() < 3


@slow
def test_more_reveals_what_the_default_view_hides(show):
    e = show(usual(RMSProp(0.1)))
    expect(e.panel.locator("button:visible")).to_have_text(["More"])
    expect(e.panel.locator(".descent-slider:visible")).to_have_text(["learning rate α", "memory γ"])
    e.press("More")
    expect(e.panel.locator("button:visible")).to_have_count(6)
    expect(e.panel.locator("option")).to_have_text(["loss", "position", "rate", "state"])
    e.drag(2, 0.9)
    expect(e.panel.locator(".descent-legend")).to_contain_text(f"at step {e.values()[2]:.0f}")


@slow
def test_the_surface_turns_and_follows_the_sliders(show):
    e = show(usual(RMSProp(0.1), controls="surface"))
    e.press("3D")
    pictures = [e.pixels(GREEN)]
    e.ground.hover()
    e.page.mouse.down()
    e.ground.hover(position={"x": 350, "y": 200})
    e.page.mouse.up()
    pictures.append(e.pixels(GREEN))
    e.type(0, 0.01)
    pictures.append(e.pixels(GREEN))
    assert distances(*pictures[:2]).max() > 15 and distances(*pictures[1:]).max() > 15


@slow
@pytest.mark.parametrize("rate", [0.01, 1e-4, 1], ids=["arrives", "creeps", "diverges"])
def test_zoom_always_shows_the_path_and_the_ground(show, rate):
    e = show(explore(himmelblau(), GradientDescent, start=(1, 1), controls="zoom"))
    e.click_at((-2, 2))
    e.type(0, rate)
    e.press("Zoom in", "Zoom in")
    path = e.explorer.run.path
    centre = path[0 if rate == 1 else -1]
    np.testing.assert_allclose(
        np.mean(e.explorer.figure().axes[0].viewLim.get_points(), 0), centre, atol=0.01
    )
    assert distances([e.placer()((0, 0))], e.pixels(BLUE)).max() < 9
    assert len(e.pixels("#b0c4dc")) > 5000


@slow
def test_a_path_out_of_view_is_marked_at_the_edge_of_the_map_but_not_of_the_chart(show):
    e = show(explore(BOWL, GradientDescent(1e6), start=(-4, 0), bounds=SQUARE))
    ink = e.pixels(BLUE)
    at_edge = ink[ink[:, 0] > e.placer()((5, 0))[0] - 20]
    assert np.ptp(at_edge[:, 1]) > 10  # An arrowhead is wider than the line.
    e = show(
        explore(saddle(), GradientDescent(0.1), start=(-4, 1e-6), steps=100, chart_range=(-25, 25))
    )
    run = e.explorer.run
    line = e.placer(((0, 100), (-25, 25)), e.chart)(np.column_stack([run.steps, run.losses])[:90])
    assert (
        distances(
            e.pixels(BLUE, e.chart), np.linspace(line[:-1], line[1:], 99).reshape(-1, 2)
        ).max()
        < 4
    )


@slow
def test_a_loss_that_falls_off_the_chart_draws_no_plateau(show):
    e = show(usual(GradientDescent(0.08), chart_range=(1e-6, 1e3)))
    right_of_step_ten = e.placer(((0, 50), (-6, 3)), e.chart)((10, 0))[0]
    assert e.pixels(BLUE, e.chart)[:, 0].max() < right_of_step_ten


@slow
def test_a_deep_zoom_keeps_the_last_step_in_view(show):
    e = show(usual(RMSProp(0.1), controls="zoom"))
    e.press(*["Zoom in"] * 6)
    centre = np.mean(e.explorer.figure().axes[0].viewLim.get_points(), axis=0)
    np.testing.assert_allclose(centre, e.explorer.run.path[-1])
    assert (np.linalg.norm(e.pixels(GREEN) - e.placer()((0, 0)), axis=1) < 5).sum() > 50


@slow
def test_every_step_of_a_race_has_its_mark_in_its_rules_colour(show):
    e = show(usual([RMSProp(0.4), AdaGrad(1e-9), GradientDescent(0.13)], steps=40))
    marks = e.placer()(path_of(GradientDescent(0.13))[1:5])
    ink = e.pixels(BLUE)
    corners = np.array([(1.7, 0), (-1.7, 0), (0, 1.7), (0, -1.7)])
    assert distances((marks[:, None] + corners).reshape(-1, 2), ink).max() < 1.5
    assert len(e.pixels(GREEN)) > 100 and len(e.pixels(ORANGE)) > 20


@slow
def test_the_start_turns_with_the_valley_even_after_a_click(show):
    valley, start = partial(quadratic, 1, 100), partial(turn, (-4, 1))
    e = show(explore(valley, AdaGrad(0.5), start=start, sliders={"angle": (0, 90)}, bounds=SQUARE))
    e.click_at((2, 2))
    e.drag(1, 0.5)
    e.rest()
    e.assert_shows(path_of(AdaGrad(0.5), valley(45), start(45)), ORANGE)


@slow
def test_a_changed_global_changes_the_contours_with_the_paths(show):
    centre = [0]

    def shifted(x, y):
        return (x - centre[0]) ** 2 + y * y

    make = partial(explore, shifted, GradientDescent(0.1), start=START, bounds=SQUARE)
    e = show(make(), ahead=10**6)
    centre[0] = 3
    e.drag(0, 0.45)
    e.rest()
    fresh = show(make(learning_rate=e.values()[0]))
    np.testing.assert_array_equal(e.image(), fresh.image())


@slow
def test_code_that_raises_leaves_no_old_picture(show):
    def maker(c):
        return quadratic(1, math.sqrt(2 - c))

    e = show(explore(maker, Fussy, start=START, c=1, sliders={"c": (0, 3)}))
    first = e.image()
    e.drag(1, 1)
    expect(e.notice).to_contain_text("ValueError")
    assert e.image().min() == 1
    e.type(1, 1)
    e.drag(0, 0.95)
    expect(e.notice).to_contain_text("RuntimeError: <b>too fast</b>")
    assert len(e.pixels("#7f6fe0", e.chart)) == 0
    e.type(0, 0.1)
    expect(e.notice).to_be_hidden()
    np.testing.assert_array_equal(e.image(), first)


@slow
def test_page_keys_never_move_a_slider_and_reach_the_page(show):
    e = show(usual(RMSProp(0.1), controls="play"))
    e.page.evaluate(
        "heard = []; document.addEventListener('keydown',"
        " (event) => heard.push(event.defaultPrevented || event.key))"
    )
    e.drag(0, 0.5)
    for key in ("PageDown", "PageDown", "PageUp", "ArrowRight"):
        e.page.keyboard.press(key)
    e.scrub_to(3)
    e.page.keyboard.press("PageUp")
    e.rest()
    assert (e.values()[0], e.scrubber.input_value()) == (0.11, "3")
    assert e.page.evaluate("heard") == ["PageDown", "PageDown", "PageUp", "PageUp"]


CUT = """(panel) => {
    const whole = panel.getBoundingClientRect();
    const isCut = (part) => {
        const { left, right } = part.getBoundingClientRect();
        const overflows = part.scrollWidth > part.clientWidth + 1;
        return overflows || right > whole.right + 1 || left < whole.left - 1;
    };
    const parts = [...panel.querySelectorAll("td, th, span, b, input, button, div")];
    return parts.filter((part) => part.checkVisibility() && isCut(part)).map((p) => p.outerHTML);
}"""


@slow
@pytest.mark.parametrize("width", [390, 730, 1020])
def test_nothing_is_cut_and_nothing_shifts_under_the_hand(show, width):
    race = {"GradientDescent": GradientDescent, "a very long label " * 4: Adam, "Fussy": Fussy}
    e = show(usual(race, learning_rate=0.1, controls="all"), width)
    tracks, places = e.sliders.locator("[type=range]"), []
    for share in (0, 0.2, 0.5, 0.55, 0.7, 1):
        e.drag(0, share)
        e.rest()
        places.append(tracks.first.bounding_box())
        assert e.panel.evaluate(CUT) == []
    assert places == places[:1] * 6
    assert min(track.bounding_box()["width"] for track in tracks.all()) > 60


@slow
def test_a_phone_has_the_pictures_and_sliders_on_one_screen(show):
    e = show(usual([GradientDescent(0.1), AdaGrad(1), RMSProp(0.2)]), width=390)
    last = e.sliders.nth(3).bounding_box()
    assert last["y"] + last["height"] < 640
    e.assert_shows(path_of(RMSProp(0.2)), GREEN)


@slow
def test_a_slide_scales_the_panel_and_keeps_it_crisp(show):
    style = ".descent-panel { font-size: 24px; height: 900px; max-width: none }"
    e = show(usual(RMSProp(0.1)), width=1920, style=style)
    box = e.ground.bounding_box()
    assert box["height"] > 780 and e.panel.bounding_box()["width"] > 1900
    assert e.image().shape[:2] == (round(box["height"]), round(box["width"]))
    e.click_at((3, -2))
    assert e.explorer.settings["start"] == pytest.approx((3, -2), abs=0.05)


@slow
def test_names_stay_text(show):
    names = ["<i>a</i> &amp; b", "$x_1$ and $y_2$"]
    e = show(usual(dict.fromkeys(names, RMSProp), controls="play", chart_label="<i>c</i>"))
    expect(e.panel.locator(".descent-legend b")).to_have_text(names)
    expect(e.panel.locator("td:first-child")).to_have_text(names)
    expect(e.sliders).to_have_text(["learning rate α", *(f"{n} memory γ" for n in names), "steps"])
    expect(e.panel.locator("i")).to_have_count(0)


AREAS = np.linspace(500, 3000, 30)
AWKWARD = {
    "negative": (lambda x, y: x * x + y * y - 50, START),
    "constant": (lambda x, y: 3, START),
    "pole": (lambda x, y: 1 / (x * x + y * y), (1, 0.5)),
    "nan": (lambda x, y: x * math.log(x) + y * y, (2, 1)),
    "tiny": (lambda p: 1e-12 * (p @ p), START),
    "huge": (lambda p: 1e12 * (p @ p), START),
    "far": (lambda x, y: (x - 1e6) ** 2 + (y + 1e6) ** 2, (1e6 + 3, -1e6 + 2)),
    "raw areas": (LineFit(AREAS, 200 * AREAS + 5e4), (0, 0)),
}


@slow
@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_objective_shows_its_run_in_every_view(show, name):
    objective, start = AWKWARD[name]
    e = show(explore(objective, RMSProp(0.1), start=start, controls=["surface", "chart"]))
    e.drag(0, 0.4)
    e.rest()
    view = e.explorer.figure().axes[0].viewLim.get_points().T
    assert distances([e.placer(view)(e.explorer.run.path[-1])], e.pixels(GREEN)).max() < 5
    assert len(e.pixels(GREEN, e.chart)) > 300
    e.press("3D")
    assert len(e.pixels(GREEN)) > 30
    for chart in ("position", "rate", "state"):
        e.panel.get_by_label("Chart", exact=True).select_option(chart)
        e.rest()
        expect(e.notice).to_be_hidden()


@slow
@pytest.mark.parametrize(("rate", "steps"), [(0, 50), (1e6, 50), (1e300, 50), (0.1, 0)])
def test_extreme_settings(show, rate, steps):
    e = show(usual(GradientDescent(rate), steps=steps, controls="all"))
    assert e.values() == [rate, steps]
    assert distances([e.placer()(START)], e.pixels(BLUE)).max() < 9
