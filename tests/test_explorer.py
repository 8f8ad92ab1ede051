"""The explorer's Python side: which sliders it offers, and the frames that it sends."""

import json
import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
from course_utils.explorer import frames, widget
from course_utils.explorer.bundle import bundle
from course_utils.explorer.knobs import values_for
from course_utils.jupyter.saving import WIDGET_VIEW, keep_stills
from tools.site.frames import opening

BOWL, START = quadratic(5, 7), (-4, 3)
X = np.linspace(0, 2, 40)
LINE = LineFit(X, 2 * X + 1 + np.sin(40 * X))


class Tutorial:
    def __init__(self, lr=0.1, rho=0.9, eps=1e-8):
        self.lr, self.rho, self.eps, self.cache = lr, rho, eps, None

    def update(self, params, gradients):
        if self.cache is None:
            self.cache = np.zeros_like(params)
        self.cache *= self.rho
        self.cache += (1 - self.rho) * gradients**2
        params -= self.lr * gradients / np.sqrt(self.cache + self.eps)
        return params


class Plain:
    def __init__(self, lr=0.1):
        self.lr = lr


class OneByOne(Plain):
    def update(self, params, gradients):
        return [p - self.lr * math.tanh(g) for p, g in zip(params, gradients, strict=True)]


class MixesRuns(Plain):
    def update(self, params, gradients):
        return params - self.lr * gradients / np.linalg.norm(gradients)


class Fussy(Plain):
    def update(self, params, gradients):
        if self.lr > 1:
            raise RuntimeError("too fast")
        return params - self.lr * np.sign(gradients)


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(frames, "SPELL", math.inf)


def knobs(explorer):
    return {knob["name"]: knob for knob in explorer.spec()["knobs"]}


def unpacked(reply, data):
    """The items of a reply, each with its numbers."""
    items = json.loads(json.dumps(reply, allow_nan=False))["items"]
    for item in items:
        block = data[item["at"] : item["at"] + item["bytes"]]
        item["numbers"] = np.frombuffer(block, "<f8" if item["wide"] else "<f4")
        if "rows" in item:
            item["columns"] = item["numbers"].reshape(-1, item["rows"])
    return items


def ask(explorer, part, **changes):
    setting = explorer.spec()["setting"] | changes
    request = {"id": 1, "kind": "now", "setting": setting, "jobs": [{"part": part}]}
    return unpacked(*explorer.answer(request))[0]


def along(explorer, name, part=0, **changes):
    job = {
        "part": part,
        "knob": list(knobs(explorer)).index(name),
        "values": knobs(explorer)[name]["values"],
    }
    setting = explorer.spec()["setting"] | changes
    reply = explorer.answer({"id": 1, "kind": "ahead", "setting": setting, "jobs": [job]})
    return [(item["value"], item) for item in unpacked(*reply)]


def assert_frame_is(frame, run):
    expected = np.array([*run.path.T, run.losses])
    if not frame["wide"]:
        expected = np.clip(expected, -1e30, 1e30).astype("f4")
    np.testing.assert_array_equal(frame["columns"][[*frame["path"], frame["loss"]]], expected)
    assert frame["status"] == run.status


def curves(frame):
    return {curve["label"]: frame["columns"][curve["values"]] for curve in frame["curves"]}


def test_the_learning_rate_offers_the_values_that_lessons_name():
    values = values_for("learning_rate", 0.1)
    assert {0.001, 0.1, 0.14, 0.15, 10} <= set(values)
    assert max(np.divide(values[1:], values[:-1])) < 1.21


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(["learning_rate", "epsilon", "gamma", "clip"]),
    st.floats(1e-30, 1e30) | st.integers(0, 10**6) | st.sampled_from([0.0, 0.1 * 3, -2.5]),
)
def test_a_slider_rises_holds_the_callers_value_and_repeats_no_text(role, own):
    values = values_for(role, own)
    assert own in values
    assert values == sorted(values)
    assert 2 <= len({f"{value:.10g}" for value in values}) == len(values) <= 402


def test_a_value_that_prints_as_a_round_one_takes_its_place():
    assert [v for v in values_for("learning_rate", 0.1 * 3) if f"{v:.10g}" == "0.3"] == [0.1 * 3]


def test_a_range_keeps_its_ends_and_a_list_is_taken_as_it_is():
    angles = values_for("angle", 0, (0, 90))
    assert (angles[0], angles[-1], 45 in angles) == (0, 90, True)
    assert values_for("gamma", 0.9, [0.99, 0, 0.5]) == [0, 0.5, 0.9, 0.99]


def test_counts_stay_whole():
    assert {type(value) for value in values_for("batch_size", 4, (1, 200))} == {int}
    assert {type(value) for value in values_for("window", 5)} == {int}


def test_the_usual_sliders():
    assert repr(explore(BOWL, RMSProp, start=START)) == (
        "<Explorer of RMSProp, with sliders for learning_rate, gamma, steps>"
    )
    assert list(knobs(explore(BOWL, Tutorial, start=START))) == ["learning_rate", "gamma", "steps"]


def test_sliders_can_be_added_and_taken_away():
    explorer = explore(BOWL, RMSProp, start=START, sliders={"gamma": None, "epsilon": (1e-8, 1)})
    assert list(knobs(explorer)) == ["learning_rate", "epsilon", "steps"]


def test_a_learners_numeric_hyperparameters_get_sliders():
    class Clipped(Fussy):
        def __init__(self, lr, clip=2.0, verbose=False, mode="a"):
            self.lr = lr

    explorer = explore(BOWL, Clipped, start=START, sliders={"clip": (1, 3)})
    assert explorer.settings == {"learning_rate": 0.1, "clip": 2.0, "steps": 50, "start": START}
    assert knobs(explorer)["clip"]["values"][-1] == 3


def test_a_name_with_two_meanings_stays_on_its_slider_and_its_range_goes_by_what_it_does():
    class Vague(Tutorial):
        def __init__(self, alpha=0.1, decay=0.9):
            super().__init__(alpha, decay)

    explorer = explore(BOWL, Vague, start=START, step_marks={"γ": lambda gamma: 10 * gamma})
    assert [knob["label"] for knob in knobs(explorer).values()] == ["alpha", "decay", "steps"]
    assert knobs(explorer)["decay"]["values"] == values_for("gamma", 0.9)
    assert ask(explorer, "axis")["steps"] == [["γ", 9]]


@pytest.mark.parametrize(
    ("rates", "shared_rate", "names"),
    [
        ((0.1, 0.1), None, ["learning_rate"]),
        ((0.1, 0.5), True, ["learning_rate"]),
        ((0.1, 0.5), None, ["GradientDescent learning_rate", "AdaGrad learning_rate"]),
        ((0.1, 0.1), False, ["GradientDescent learning_rate", "AdaGrad learning_rate"]),
    ],
)
def test_a_race_shares_a_rate_or_not(rates, shared_rate, names):
    race = [GradientDescent(rates[0]), AdaGrad(rates[1])]
    explorer = explore(BOWL, race, start=START, shared_rate=shared_rate)
    assert list(knobs(explorer)) == [*names, "steps"]
    second = minimize(BOWL, AdaGrad(rates[len(names) - 1]), start=START, steps=50)
    np.testing.assert_array_equal(explorer.runs["AdaGrad"].path, second.path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"controls": "spin"}, "no control 'spin'"),
        ({"sliders": ["gamma"]}, "must be a dict"),
        ({"sliders": {"gamma": (0.9, 0.1)}}, r"needs \(low, high\)"),
        ({"sliders": {"gamma": np.linspace(0, 0.9, 500)}}, "at most 401"),
        ({"sliders": {"steps": (1, 10**6)}}, "most steps"),
        ({"sliders": {"gama": (0, 1)}}, "takes gama"),
        ({"steps": 10**9}, "steps"),
        ({"gamma": 1}, "gamma"),
        ({"learning_rate": math.nan}, "learning_rate"),
        ({"start": (1, 2, 3)}, "start has 3 numbers"),
        ({"batch_size": 4}, "needs a model"),
        ({"optimizers": []}, "number of optimizers"),
        ({"optimizers": [Adam] * 8, "shared_rate": False}, "the limit is 24"),
        ({"objective": lambda x, y, z: x, "start": (1, 2, 3)}, "two parameters"),
        ({"chart": "speed"}, "no chart 'speed'"),
        ({"chart": lambda run: run.losses}, "must return a dict"),
        ({"chart": lambda run: {"few": [1, 2]}}, "'few' needs a value for each of the 50 steps"),
        ({"chart_range": (2, 1)}, r"chart_range must be \(low, high\)"),
        ({"chart_range": (0, 1), "chart_log": True}, "must start above 0"),
        ({"marks": [0.2]}, "dict by label"),
        ({"marks": {"top": "high"}}, "The mark 'top' must be a number"),
        ({"step_marks": {"window": lambda gamma: "long"}}, "The mark 'window' must be a number"),
        ({"step_marks": {"window": lambda gama: 1}}, "asks for gama, but no sliders"),
        ({"optimizers": [RMSProp] * 2, "marks": {"γ": lambda gamma: 1}}, "but 2 sliders"),
        (
            {"objective": lambda x: x * x, "start": 2, "bounds": ((0, 1), (0, 1))},
            r"be \(left, right\)",
        ),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        explore(**{"objective": BOWL, "optimizers": RMSProp, "start": START} | arguments)


@pytest.mark.parametrize("rule", [GradientDescent, RMSProp, Adam, Tutorial, OneByOne, MixesRuns])
def test_every_frame_along_a_slider_is_what_minimize_gives(rule):
    explorer = explore(BOWL, rule, start=START)
    for rate, frame in along(explorer, "learning_rate"):
        assert_frame_is(frame, minimize(BOWL, rule(rate), start=START, steps=50))


def test_a_rotation_turns_the_scene_the_start_and_the_runs():
    valley, start = partial(quadratic, 1, 100), partial(turn, (-4, 1))
    explorer = explore(valley, AdaGrad(0.5), start=start, sliders={"angle": [0, 30, 45]})
    for angle, frame in along(explorer, "angle"):
        run = minimize(valley(angle), AdaGrad(0.5), start=start(angle), steps=50)
        assert_frame_is(frame, run)
    names = [scene["name"] for _, scene in along(explorer, "angle", part="scene")]
    assert names == [valley(angle).name for angle in (0, 30, 45)]


def test_batch_size_seed_and_schedule_reach_minimize():
    options = {"start": (0, 0), "steps": 20, "seed": 3, "schedule": lambda t: 1 / t}
    explorer = explore(LINE, GradientDescent(0.1), batch_size=4, **options)
    for size, frame in along(explorer, "batch_size"):
        run = minimize(LINE, GradientDescent(0.1), batch_size=size, **options)
        assert_frame_is(frame, run)
    for rate, frame in along(explorer, "learning_rate"):
        run = minimize(LINE, GradientDescent(rate), batch_size=4, **options)
        assert_frame_is(frame, run)


def test_a_moved_start_gives_way_when_the_slider_that_turns_it_moves():
    valley, start = partial(quadratic, 1, 100), partial(turn, (-4, 1))
    explorer = explore(valley, AdaGrad(0.5), start=start, sliders={"angle": [0, 30, 45]})
    for angle, frame in along(explorer, "angle", start=[1, 1]):
        assert_frame_is(frame, minimize(valley(angle), AdaGrad(0.5), start=start(angle), steps=50))


def test_details_carry_a_learners_state_under_its_own_name():
    frame = ask(explore(BOWL, Tutorial, start=START), 0, detail=True)
    first_step = {name: frame["columns"][columns, 1] for name, columns in frame["details"]}
    gradient = np.array([-40, 42])
    cache = 0.1 * gradient**2
    rate = 0.1 / np.sqrt(cache)
    assert list(first_step) == ["gradient g", "step", "effective rate", "cache"]
    np.testing.assert_allclose([*first_step.values()], [gradient, -rate * gradient, rate, cache])


def test_a_rule_that_raises_spoils_only_its_own_frames():
    for rate, frame in along(explore(BOWL, Fussy, start=START), "learning_rate"):
        assert (frame["status"] == "RuntimeError: too fast") == (rate > 1) == ("failed" in frame)


def test_looking_ahead_stops_when_its_time_is_up_but_always_makes_progress(monkeypatch):
    monkeypatch.setattr(frames, "SPELL", -1)
    explorer = explore(partial(quadratic, 1, 9), Tutorial, start=START, sliders={"angle": (0, 90)})
    assert len(along(explorer, "angle", "scene")) == len(along(explorer, "learning_rate")) == 1


def test_the_opening_has_the_picture_and_then_the_nearest_frames():
    explorer = explore(BOWL, RMSProp(0.1), start=START)
    assert [item["part"] for item in unpacked(*explorer.opening())] == [0, "scene", "axis"]
    ahead = unpacked(*opening(explorer, 4 * 3 * 51 * 4))[3:]
    assert [item["value"] for item in ahead] == [0.09, 0.11, 0.88, 0.92]
    assert_frame_is(ahead[-1], minimize(BOWL, RMSProp(0.1, 0.92), start=START, steps=50))


def test_one_parameter_has_a_curve_and_noise_in_a_plain_object():
    class Mean:
        n_examples = len(X)

        def loss(self, params):
            return np.mean((params[0] - X) ** 2)

        def gradient(self, params, batch):
            return [2 * np.mean(params[0] - X[batch])]

    options = {"start": 2, "steps": 300, "batch_size": 1}
    explorer = explore(Mean(), [AdaGrad, RMSProp], bounds=(-1, 3), **options)
    assert_frame_is(ask(explorer, 1), minimize(Mean(), RMSProp(), **options))
    heights = ask(explorer, "scene")["numbers"]
    np.testing.assert_allclose(heights, np.linspace(-2, 2, len(heights)) ** 2 + X.var(), rtol=1e-6)


def test_a_curves_heights_hold_still_while_its_slider_moves():
    explorer = explore(lambda x, c: c * x * x, GradientDescent, start=2, c=2, sliders={"c": (1, 4)})
    ((low, high),) = {tuple(scene["heights"]) for _, scene in along(explorer, "c", "scene")}
    assert low < 0 and 16 < high < 30


def test_a_steep_wall_does_not_flatten_the_steps_on_a_curve():
    explorer = explore(lambda x: x * x if x > 0 else 100 * x * x, GradientDescent, start=2)
    assert 4 < ask(explorer, "scene")["heights"][1] < 20


def test_the_charts_show_the_runs_own_numbers():
    explorer = explore(BOWL, RMSProp(0.1), start=START)
    run = minimize(BOWL, RMSProp(0.1), start=START, steps=50, record_state=True)
    expected = {
        "loss": {"": run.losses[1:]},
        "position": dict(zip("xy", run.path[1:].T, strict=True)),
        "rate": dict(zip("xy", run.effective_rates.T, strict=True)),
        "state": dict(
            zip(
                ["|g| x", "|g| y", "√E x", "√E y"],
                [*abs(run.gradients.T), *run.state["E"].T ** 0.5],
                strict=True,
            )
        ),
    }
    for chart, series in expected.items():
        shown = curves(ask(explorer, 0, chart=chart))
        np.testing.assert_equal({label: values[1:] for label, values in shown.items()}, series)
        drawn = [line.get_ydata() for line in explorer.figure().axes[1].lines]
        np.testing.assert_equal(drawn, list(shown.values()))


@pytest.mark.parametrize(
    ("rule", "labels"),
    [(AdaGrad, ["|g|", "√G"]), (Adam, ["|g|", "m", "√E"]), (Tutorial, ["|g|", "cache"])],
)
def test_the_state_chart_takes_roots_only_of_the_courses_squares(rule, labels):
    assert list(curves(ask(explore(lambda x: x**4, rule, start=2, chart="state"), 0))) == labels


def test_a_matrix_of_state_is_shown_entry_by_entry():
    class Full(Plain):
        def update(self, params, gradients):
            self.G = np.outer(gradients, gradients)
            return params - self.lr * np.sign(gradients)

    frame = ask(explore(BOWL, Full, start=START, chart="state", controls="play"), 0)
    assert curves(frame)["G [0, 1]"][1] == -40 * 42
    assert len(dict(frame["details"])["G"]) == 4


def test_a_chart_of_ones_own_alone_for_any_number_of_parameters():
    def chart(run):
        return {"last": run.state["E"][:, -1]}

    options = {"chart": chart, "chart_label": "weight", "chart_range": (1e-3, 5), "chart_log": True}
    explorer = explore(lambda p: p @ p, RMSProp, start=np.ones(20), landscape=False, **options)
    for gamma, frame in along(explorer, "gamma"):
        assert curves(frame)["last"][1] == pytest.approx(4 * (1 - gamma), rel=1e-5)
        assert frame["extent"] == [1e-3, 5]
    (axes,) = explorer.figure().axes
    assert (axes.get_ylabel(), axes.get_ylim(), axes.get_yscale()) == ("weight", (1e-3, 5), "log")


def test_marks_follow_the_sliders_that_they_name():
    marks = {"2/c": 0.2, "α/2": lambda learning_rate: learning_rate / 2}
    step_marks = {"window": lambda gamma: 1 / (1 - gamma)}
    explorer = explore(BOWL, RMSProp, start=START, chart="rate", marks=marks, step_marks=step_marks)
    for rate, axis in along(explorer, "learning_rate", "axis"):
        assert axis["levels"] == [["2/c", 0.2], ["α/2", rate / 2]]
    assert ask(explorer, "axis", values=[0.1, 1, 50])["steps"] == []
    assert ask(explorer, "axis", values=[0.1, 0.75, 50])["steps"] == [["window", 4]]
    places = {text.get_text(): text.xy for text in explorer.figure().axes[1].texts}
    assert places == {"2/c": (1, 0.2), "α/2": (1, 0.05), "window": (4, 1)}
    assert ask(explorer, "axis", chart="loss")["levels"] == []


def test_a_loss_that_a_slider_makes_negative_stays_on_the_chart():
    def tilted(x, y, c):
        return x * x + 3 * y * y + c * x

    explorer = explore(tilted, GradientDescent(0.1), start=START, c=0, sliders={"c": (0, 3)})
    axis, losses = ask(explorer, "axis"), curves(ask(explorer, 0, values=[0.1, 3, 50]))[""]
    assert not axis["isLog"] and axis["extent"][0] < losses.min() < -2


def test_the_axis_grows_for_a_calm_run_but_not_for_a_blow_up():
    explorer = explore(BOWL, GradientDescent(1e-6), start=START, chart="rate")
    home = ask(explorer, "axis")["extent"]
    assert ask(explorer, 0, values=[0.1, 50])["extent"][1] > 0.1 > home[1]
    assert ask(explorer, 0, values=[10, 50])["extent"] == home


def test_on_badly_scaled_data_the_rate_slider_reaches_stable_rates():
    areas = np.linspace(500, 3000, 30)
    explorer = explore(LineFit(areas, 0.2 * areas + 50), GradientDescent, start=(0, 0))
    calm = [frame["divergedAt"] is None for _, frame in along(explorer, "learning_rate")]
    assert 20 < sum(calm) < len(calm) - 20


@pytest.mark.parametrize(
    ("function", "start", "is_log"),
    [
        (lambda x, y: x * x + y * y - 50, START, False),
        (lambda x, y: x * x + y * y + 1000, START, False),
        (lambda x, y: 3, START, False),
        (lambda x, y: 0, START, False),
        (lambda x, y: 1 / (x * x + y * y), (1, 0.5), True),
        (lambda x, y: x * math.log(x) + y * y, (2, 1), False),
        (lambda x, y: abs(x) + abs(y), START, True),
        (lambda p: 1e-12 * (p @ p), START, True),
        (lambda p: 1e12 * (p @ p), START, True),
        (lambda x, y: (x - 1e6) ** 2 + y * y, (1e6 + 3, 2), True),
        (BOWL, (0, 0), False),
    ],
)
def test_awkward_objectives_get_a_usable_view(function, start, is_log):
    explorer = explore(function, RMSProp(0.1), start=start)
    run = minimize(function, RMSProp(0.1), start=start, steps=50)
    json.dumps(explorer.spec(), allow_nan=False)
    axis, frame = ask(explorer, "axis"), ask(explorer, 0)
    assert axis["isLog"] == is_log
    assert axis["extent"][0] < run.losses[0] < axis["extent"][1]
    assert_frame_is(frame, run)
    for zoom in (6, 0):
        scene = ask(explorer, "scene", zoom=zoom, focus=frame["goal"]["point"])
        assert all(low < high for low, high in scene["bounds"])
    assert explorer.figure().axes[0].viewLim.contains(*start)


def test_zoom_aims_at_where_the_path_ends_or_else_at_its_best_point_in_view():
    explorer = explore(himmelblau(), GradientDescent, start=(1, 1))
    for start, minimum in (([1, 1], (3, 2)), ([-3, 3], (-2.805118, 3.131313))):
        np.testing.assert_allclose(
            ask(explorer, 0, start=start)["goal"]["point"], minimum, atol=1e-4
        )
    assert ask(explorer, 0, start=[-3, 3], values=[1, 50])["goal"]["point"] == [-3, 3]
    assert ask(explore(saddle(), Adam, start=START), 0, start=[9, 9])["goal"] is None


def test_settings_run_and_figure_follow_the_painter():
    explorer = explore(BOWL, RMSProp, start=START, bounds=((-5, 5), (-5, 5)))
    ask(explorer, "axis", values=[0.3, 0.5, 20], start=[1, 2], zoom=1, focus=[0.1, 0])
    along(explorer, "gamma", start=[3, 3])  # Looking ahead changes nothing.
    assert explorer.settings == {"learning_rate": 0.3, "gamma": 0.5, "steps": 20, "start": (1, 2)}
    expected = minimize(BOWL, RMSProp(0.3, 0.5), start=(1, 2), steps=20)
    np.testing.assert_array_equal(explorer.run.path, expected.path)
    ground = explorer.figure().axes[0]
    np.testing.assert_allclose(ground.lines[0].get_xydata()[-9:], expected.path[-9:], atol=1e-12)
    assert ground.get_xlim() == (-1.25, 1.25)
    ask(explorer, "axis", camera=[10, 20])
    assert explorer.figure().axes[0].azim == 10


@pytest.mark.parametrize("steps", [2.5, -1, 10**6])
def test_typed_steps_are_checked(steps):
    frame = ask(explore(BOWL, AdaGrad, start=START), 0, values=[0.1, steps])
    assert "steps must be" in frame["status"]


def test_the_live_view_is_shown_first_and_only_the_still_is_saved(monkeypatch):
    outputs = []
    monkeypatch.setattr(
        widget,
        "display",
        lambda data, metadata, raw: outputs.append({"data": data, "metadata": metadata}),
    )
    explorer = explore(BOWL, RMSProp, start=START)
    explorer._ipython_display_()
    assert set(outputs[0]["data"]) == {WIDGET_VIEW}
    (saved,) = keep_stills({"cells": [{"outputs": outputs}]})["cells"][0]["outputs"]
    assert set(saved["data"]) == {"image/png", "text/plain"}
    assert saved["data"]["text/plain"] == repr(explorer)


def test_the_bundle_holds_each_module_once_and_imports_nothing():
    source = bundle()
    assert source.count("export class Store") == 1
    assert not [line for line in source.splitlines() if line.startswith(("import ", "} from"))]
