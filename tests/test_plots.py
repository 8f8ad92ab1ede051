"""Figures show the numbers that they were given, legibly, whatever those numbers are."""

import io
import math
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal

from course_utils import (
    AdaGrad,
    Adam,
    GradientDescent,
    LogisticRegression,
    Momentum,
    Objective,
    RMSProp,
    compare,
    explore,
    minimize,
    plots,
    quadratic,
    saddle,
    sweep,
)
from course_utils.plots.palette import COLOURS, badges

pytestmark = pytest.mark.filterwarnings("error")
BOWL = quadratic(5, 7)
RATES = np.logspace(-3, 1, 9)
NAME = r"_a<b & $\oops$"


def run_of(optimizer=None, objective=BOWL, start=(-4, 3), steps=50):
    return minimize(objective, optimizer or RMSProp(0.1), start=start, steps=steps)


def sweep_of(rule=GradientDescent, objective=BOWL, learning_rate=RATES, **lists):
    return sweep(objective, rule, start=(-4, 3), steps=50, learning_rate=learning_rate, **lists)


def comparison():
    X = np.random.default_rng(0).normal(size=(30, 2))
    return compare(LogisticRegression, X, X[:, 0] > 0, AdaGrad, steps=3, seeds=2)


def pixels(figure):
    return imread(io.BytesIO(figure.png()))


def inked(figure, axes, colour):
    """How many pixels inside the axes have that colour. The legend's samples do not count."""
    if axes.get_legend():
        axes.get_legend().remove()
    image = pixels(figure)[::-1, :, :3]
    left, bottom, right, top = axes.bbox.extents.round().astype(int)
    return np.sum(np.abs(image[bottom:top, left:right] - to_rgb(colour)).max(axis=-1) < 0.05)


def curve(axes, label):
    (line,) = (line for line in axes.lines if line.get_label() == label)
    return line.get_xydata()


FIGURES = {
    "bars": lambda: plots.bars([3, 2], xlabel="age", ylabel="weight"),
    "comparison": lambda: plots.comparison(comparison()),
    "contours": lambda: plots.contours(BOWL),
    "fit": lambda: plots.fit([0, 1], [1, 2], {"best": (1, 1)}),
    "gradients": lambda: plots.gradients(BOWL),
    "landscape": lambda: plots.landscape(run_of()),
    "lines": lambda: plots.lines({"a": [1, 2]}, ylabel="y", log="xy"),
    "loss": lambda: plots.loss(run_of()),
    "path": lambda: plots.path(run_of()),
    "rates": lambda: plots.rates(run_of()),
    "slope": lambda: plots.slope(lambda x: x * x, (-1, 1), tangent_at=0.5),
    "tuning": lambda: plots.tuning(sweep_of()),
    "tuning_map": lambda: plots.tuning_map(sweep_of(RMSProp, gamma=[0.5, 0.9])),
    "word_rates": lambda: plots.word_rates(["a", "b"], [0.1, 0.5], [1, 0.1], ["a"]),
}


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_is_labelled_and_opaque_and_leaves_the_readers_style_alone(name):
    with matplotlib.rc_context({"figure.facecolor": "none", "font.size": 5}):
        before = matplotlib.rcParams.copy()
        figure = FIGURES[name]()
        image = pixels(figure)
        assert dict.__eq__(matplotlib.rcParams, before)
    assert np.all(image[..., 3] == 1) and np.all(image[0, 0] == 1)
    panels = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in panels)
    pyplot = sys.modules.get("matplotlib.pyplot")
    assert pyplot is None or not pyplot.get_fignums()


def test_a_reader_who_saves_transparent_figures_still_sees_opaque_ones():
    with matplotlib.rc_context({"savefig.transparent": True}):
        assert np.all(pixels(plots.loss(run_of()))[..., 3] == 1)


def test_path_and_loss_are_the_runs_own():
    run = run_of()
    left, right = plots.path(run).axes
    assert_allclose(curve(left, "RMSProp"), run.path, atol=1e-14)
    assert_array_equal(curve(right, "RMSProp"), np.column_stack([run.steps, run.losses]))
    assert left.get_aspect() == 1


def test_the_path_on_the_surface_is_the_runs_own():
    run = run_of()
    (line,) = plots.landscape(run).axes[0].lines
    assert_array_equal(line.get_data_3d(), [*run.path.T, run.losses])


def test_contours_lie_at_their_levels():
    valley = quadratic(1, 4, angle=30)
    (rings,) = plots.gradients(valley).axes[0].collections[:1]
    for level, ring in list(zip(rings.levels, rings.get_paths(), strict=True))[:5]:
        assert len(ring.vertices) > 10
        assert_allclose(valley.loss(ring.vertices), level, rtol=0.01)


def test_arrows_are_the_gradient():
    arrows = plots.gradients(BOWL).axes[0].collections[-1]
    assert_allclose(np.column_stack([arrows.U, arrows.V]), BOWL.gradient(arrows.get_offsets()))


def test_rates_are_the_runs_own():
    run = run_of()
    assert_array_equal(curve(plots.rates(run).axes[0], "y")[:, 1], run.effective_rates[:, 1])


def test_tuning_shows_final_losses_and_leaves_out_blow_ups():
    result = sweep_of()
    xs, ys = curve(plots.tuning(result, floor=1e-99).axes[0], "GradientDescent").T
    assert_array_equal(xs, RATES)
    assert_array_equal(ys, np.where(RATES < 1 / 7, result.final, np.nan))


def test_the_map_has_its_first_hyperparameter_across():
    result = sweep_of(RMSProp, gamma=[0.5, 0.9])
    axes = plots.tuning_map(result, floor=1e-300).axes[0]
    assert_allclose(10 ** axes.images[0].get_array(), np.maximum(result.final.T, 1e-300))
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("learning rate", "gamma")


def test_the_map_tells_negative_losses_apart():
    result = sweep_of(RMSProp, lambda x, y: x * x + y * y - 100, gamma=[0.5, 0.9])
    assert np.ptp(plots.tuning_map(result).axes[0].images[0].get_array()) > 0


def test_runs_of_one_rule_keep_its_shape_and_differ_in_name_and_shade():
    lines = plots.loss([run_of(RMSProp(0.01 * i)) for i in range(1, 9)]).axes[0].lines
    for trait, kinds in {
        "get_label": 8,
        "get_color": 8,
        "get_linestyle": 4,
        "get_marker": 1,
    }.items():
        assert len({getattr(line, trait)() for line in lines}) == kinds


def test_each_rule_has_its_own_colour_and_shape_in_whatever_order():
    rules = [GradientDescent, AdaGrad, RMSProp, Momentum, Adam]
    lines = plots.loss([run_of(rule()) for rule in reversed(rules)]).axes[0].lines
    assert [line.get_color() for line in reversed(lines)] == list(COLOURS[:5])
    assert len({line.get_marker() for line in lines}) == 5


@pytest.mark.parametrize(
    "draw",
    [
        lambda: plots.loss({"mine": run_of(type("RMSProp", (Doubled,), {})(0.01, 1))}),
        lambda: plots.path(run_of()),
        lambda: plots.rates(run_of()),
        lambda: plots.tuning({"fading": sweep_of(RMSProp)}),
        lambda: plots.lines({"RMSProp, γ = 0.99": [1, 2]}, ylabel="y"),
        lambda: plots.fit([0, 1], [1, 2], {"by RMSProp": (1, 1)}),
        lambda: explore(BOWL, {"adaptive": RMSProp}, start=(-4, 3)).figure(),
    ],
)
def test_rmsprop_is_a_green_triangle_in_every_figure(draw):
    line = draw().axes[0].lines[0]
    assert (line.get_color(), line.get_marker()) == ("#009e73", (3, 0, 0))


def test_other_lines_leave_the_rules_their_colours():
    worn = badges(["Madam", "gradient descent", *"abcdef"])
    assert [badge.colour for badge in worn[:2]] == [COLOURS[5], COLOURS[0]]
    assert len({badge.colour for badge in worn}) == 8


@pytest.mark.parametrize(("steps", "marked"), [(100, None), (500, [500])])
def test_a_path_has_a_mark_at_every_step_or_only_at_its_end(steps, marked):
    race = [run_of(rule(), steps=steps) for rule in (AdaGrad, RMSProp, Adam)]
    assert [line.get_markevery() for line in plots.path(race).axes[0].lines[:3]] == [marked] * 3


def test_a_chart_marks_every_step_and_lets_a_falling_curve_leave():
    race = [GradientDescent(0.08), RMSProp(0.1)]
    axes = explore(BOWL, race, start=(-4, 3), chart_range=(1e-6, 1e3)).figure().axes[1]
    assert [(line.get_markevery(), line.get_linestyle()) for line in axes.lines] == [
        (None, "-")
    ] * 2
    assert axes.lines[0].get_ydata()[10:].max() < axes.get_ylim()[0] / 10


def test_a_map_is_darker_where_it_is_deeper():
    figure = plots.gradients(BOWL)
    image = pixels(figure)[::-1]
    places = figure.axes[0].transData.transform([(0.6, 0.6), (4.9, 4.9)]).astype(int)
    deep, high = (np.median(image[y - 4 : y + 1, x - 4 : x + 1, 0]) for x, y in places)
    assert deep < high - 0.1


@pytest.mark.parametrize("plot", [plots.path, plots.contours, plots.landscape])
def test_runs_share_a_map_only_if_they_share_a_landscape(plot):
    twins = [
        run_of(),
        run_of(objective=quadratic(5, 7)),
        run_of(objective=lambda x, y: 5 * x * x + 7 * y * y),
    ]
    assert (
        sum("RMSProp" in line.get_label() for axes in plot(twins).axes[-1:] for line in axes.lines)
        == 3
    )
    for other in (run_of(objective=quadratic(5, 8)), run_of(objective=abs, start=1)):
        with pytest.raises(ValueError, match="b ran on another objective than a"):
            plot({"a": run_of(), "b": other})


def test_objectives_made_in_a_loop_do_not_share_a_map():
    runs = {}
    for b in (1, 10):
        runs[b] = run_of(objective=lambda x, y: x * x + b * y * y)  # noqa: B023
    with pytest.raises(ValueError, match="10 ran on another objective than 1"):
        plots.path(runs)


def test_mirrored_landscapes_do_not_share_a_map_even_with_no_steps():
    runs = [run_of(objective=f, start=(1, 1), steps=0) for f in (BOWL, quadratic(7, 5))]
    with pytest.raises(ValueError, match="another objective"):
        plots.contours(runs)


def test_runs_on_one_noisy_objective_share_a_map():
    rng = np.random.default_rng(0)
    noisy = Objective(lambda p: BOWL.loss(p) + rng.random(), BOWL.gradient)
    runs = [run_of(rule, noisy) for rule in (AdaGrad, RMSProp)]
    assert_allclose(curve(plots.path(runs).axes[0], "RMSProp"), runs[1].path)


def test_one_parameter_is_drawn_on_its_curve():
    run = run_of(objective=lambda x: x**4, start=2)
    axes = plots.path(run).axes[0]
    assert_array_equal(curve(axes, "RMSProp"), np.column_stack([run.path, run.losses]))
    xs, ys = axes.lines[0].get_xydata().T
    assert_allclose(ys, xs**4)


def test_nothing_that_draws_is_loaded_until_a_figure_is_asked_for():
    script = """
import sys
import course_utils
from course_utils import *
from course_utils import explore, plots

explorer = explore(quadratic(5, 7), RMSProp, start=(-4, 3), chart="state", controls="all")
request = {"id": 1, "kind": "now", "setting": explorer.spec()["setting"]}
reply, _ = explorer.answer(request | {"jobs": [{"part": 0}, {"part": "scene"}, {"part": "axis"}]})
assert not any(item.get("failed") for item in reply["items"] + explorer.opening()[0]["items"])
print(sorted({"matplotlib", "ipywidgets", "anywidget", "IPython"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize("rate", [0.15, 1e6, 1e300])
@pytest.mark.parametrize("plot", [plots.path, plots.landscape])
def test_a_blow_up_does_not_wreck_the_axes(plot, rate):
    figure = plot([run_of(), run_of(GradientDescent(rate), steps=500)])
    figure.png()
    assert np.abs([figure.axes[0].get_xlim(), figure.axes[0].get_ylim()]).max() < 7
    assert figure.axes[1].get_ylim()[1] < 1e7


def test_the_loss_axis_holds_its_marks():
    axes = plots.loss(run_of(steps=2), marks={"low": 0.01, "high": 1e5}).axes[0]
    assert axes.viewLim.containsy(0.01) and axes.viewLim.containsy(1e5)


def test_a_blow_up_is_named_in_the_legend():
    run = run_of(GradientDescent(0.15))
    assert run.status in plots.loss(run).axes[0].get_legend().get_texts()[0].get_text()


@pytest.mark.parametrize(
    "draw",
    [
        lambda: plots.loss({NAME: run_of()}),
        lambda: plots.loss(run_of(), marks={NAME: 1}),
        lambda: plots.contours({NAME: run_of()}),
        lambda: plots.contours(Objective(lambda x, y: x * y, name=NAME)),
        lambda: plots.tuning({NAME: sweep_of()}),
        lambda: plots.lines({"a": [1, 2]}, ylabel=NAME),
        lambda: plots.digits(np.eye(64)[:1], [NAME]),
    ],
)
def test_names_stay_text(draw):
    figure = draw()
    figure.png()
    texts = [text for text in figure.findobj(Text) if NAME in text.get_text()]
    assert texts and not any(text.get_parse_math() for text in texts)


AWKWARD = {
    "math": lambda x, y: math.sin(x) + math.cosh(y),
    "if": lambda x, y: x * x + y * y if x > 0 else y * y - x,
    "vector": lambda v: np.linalg.norm(v),
    "pole": lambda x, y: 1 / (x * x + y * y),
    "NaN in part": lambda x, y: np.sqrt(-x) + y * y,
    "constant": lambda x, y: 3,
    "zero": lambda x, y: 0,
    "negative": lambda x, y: x * x + y * y - 100,
    "tiny": lambda x, y: 1e-12 * (x * x + y * y),
    "huge": lambda x, y: 1e12 * (x * x + y * y),
    "lifted": lambda x, y: 1e12 + x * x + y * y,
    "far away": lambda x, y: (x - 1e6) ** 2 + (y + 1e6) ** 2,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_objective_is_drawn_with_its_start_in_view(name):
    run = run_of(objective=AWKWARD[name], steps=10)
    figures = plots.path(run), plots.landscape(run), plots.gradients(AWKWARD[name])
    for figure in figures:
        figure.draw_without_rendering()
    view, losses = figures[0].axes
    assert view.viewLim.contains(-4, 3) and losses.viewLim.containsy(run.losses[0])


@pytest.mark.parametrize(
    "run",
    [
        run_of(steps=0),
        run_of(start=(0, 0)),
        run_of(GradientDescent(0)),
        run_of(GradientDescent(1e6)),
        run_of(GradientDescent(1e300)),
        run_of(GradientDescent(1e6), saddle()),
    ],
    ids=repr,
)
@pytest.mark.parametrize("plot", [plots.path, plots.rates])
def test_a_run_with_little_to_show_still_gives_a_picture(plot, run):
    figure = plot(run)
    colour = badges([run.name])[0].colour
    if plot is plots.path:
        assert inked(figure, figure.axes[1], colour) > 10
        assert figure.axes[0].viewLim.contains(*run.path[0])
    else:
        assert_array_equal(curve(figure.axes[0], "x")[:, 1], run.effective_rates[:, 0])
        is_measured = np.isfinite(run.effective_rates).any()
        assert (inked(figure, figure.axes[0], colour) > 10) == is_measured
    assert all(np.isfinite(axes.viewLim.extents).all() for axes in figure.axes)


def test_a_sweep_of_nothing_but_blow_ups_says_so():
    figure = plots.tuning(sweep_of(learning_rate=[1, 1e6]))
    assert figure.axes[0].get_title() == "Every run diverged"
    assert inked(figure, figure.axes[0], COLOURS[0]) == 0
    figure = plots.tuning_map(sweep_of(Doubled, learning_rate=[1, 1e6], factor=[1, 2]))
    assert figure.axes[0].get_title().endswith("white diverged")
    assert inked(figure, figure.axes[0], "white") > 0.95 * np.prod(figure.axes[0].bbox.size)


def test_visits_that_blow_up_leave_the_curve_in_view():
    figure = plots.slope(lambda x: x * x, (-1, 1), visits={"wild": [0.5, -1e10, 1e200]})
    assert inked(figure, figure.axes[0], COLOURS[0]) > 30
    assert figure.axes[0].get_xlim() == (-1, 1) and figure.axes[0].get_ylim()[1] < 2


class Doubled(GradientDescent):
    def __init__(self, learning_rate, factor):
        super().__init__(learning_rate * factor)


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda: plots.loss(BOWL), "Expected a Run"),
        (lambda: plots.loss([]), "Expected a Run"),
        (lambda: plots.rates([run_of(), run_of()]), "(?i)run"),
        (lambda: plots.tuning(run_of()), "Expected a Sweep"),
        (lambda: plots.tuning_map(sweep_of()), "exactly two hyperparameters"),
        (lambda: plots.contours(run_of(objective=abs, start=1)), "two parameters"),
        (lambda: plots.contours(quadratic), "call it"),
        (lambda: plots.contours(BOWL, bounds=(-5, 5)), "bounds must be"),
    ],
)
def test_bad_input_gets_one_clear_error(draw, words):
    with pytest.raises((TypeError, ValueError), match=words):
        draw()
