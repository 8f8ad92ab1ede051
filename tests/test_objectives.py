"""The catalogue of landscapes, and functions as learners write them."""

import math
from functools import partial

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal

from course_utils import (
    GradientDescent,
    Objective,
    RMSProp,
    himmelblau,
    minimize,
    plateau,
    quadratic,
    rosenbrock,
    saddle,
    turn,
)

pytestmark = pytest.mark.filterwarnings("error")
X, Y = sympy.symbols("x y")
COS, SIN = sympy.sqrt(3) / 2, sympy.Rational(1, 2)
CATALOGUE = [
    (quadratic(5, 7), 5 * X**2 + 7 * Y**2),
    (quadratic(1, 100, angle=30), (COS * X + SIN * Y) ** 2 + 100 * (COS * Y - SIN * X) ** 2),
    (saddle(), X**2 - Y**2),
    (plateau(), (X**2 + Y**2) / (1 + X**2 + Y**2)),
    (rosenbrock(), (1 - X) ** 2 + 100 * (Y - X**2) ** 2),
    (himmelblau(), (X**2 + Y - 11) ** 2 + (X + Y**2 - 7) ** 2),
]
POINTS = np.random.default_rng(0).uniform(-3, 3, (5, 8, 2))


def one_by_one(method, points=POINTS):
    return np.array([[method(point) for point in row] for row in points])


@pytest.mark.parametrize(("landscape", "formula"), CATALOGUE, ids=repr)
def test_heights_and_slopes_are_the_symbolic_ones(landscape, formula):
    exact = sympy.lambdify([(X, Y)], [formula, formula.diff(X), formula.diff(Y)])
    expected = one_by_one(exact)
    assert_allclose(one_by_one(landscape.loss), expected[..., 0], rtol=1e-12)
    assert_allclose(one_by_one(landscape.gradient), expected[..., 1:], rtol=1e-11)


@pytest.mark.parametrize("landscape", [landscape for landscape, _ in CATALOGUE], ids=repr)
def test_a_stack_gives_what_each_point_gives_to_the_last_bit(landscape):
    assert_array_equal(landscape.loss(POINTS), one_by_one(landscape.loss))
    assert_array_equal(landscape.gradient(POINTS), one_by_one(landscape.gradient))


def test_minima_are_declared_only_where_they_exist():
    for landscape in (quadratic(5, 7, 20), plateau(), rosenbrock()):
        assert landscape.loss(landscape.minimum) == 0
    assert saddle().minimum is None and quadratic(1, -1).minimum is None


def test_a_point_turned_with_the_valley_keeps_its_height():
    assert_allclose(turn((1, 0), 90), (0, 1), atol=1e-15)
    assert quadratic(1, 100, 45).loss(turn((-4, 1), 45)) == pytest.approx(116)


def changes_its_argument(v):
    v -= 1
    v += 1
    v **= 2
    return v[0] + 3 * v[1]


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: x**2 + 3 * y**2,
        lambda x, y: math.pow(x, 2) + 3 * math.pow(y, 2),
        lambda x, y: x * x + 3 * y * y if x > 0 else x**2 + 3 * y**2,
        lambda x, y, b=3: x**2 + b * y**2,
        partial(lambda x, y, b: x**2 + b * y**2, b=3),
        lambda *v: v[0] ** 2 + 3 * v[1] ** 2,
        lambda v: v[0] ** 2 + 3 * v[1] ** 2,
        lambda v, *args: np.sum([1, 3] * v**2),
        lambda v=None, scale=1: np.sum([1, 3] * v**2),
        lambda x=0, y=0: x**2 + 3 * y**2,
        lambda v: np.sum([1, 3] * v**2),
        lambda v: v @ np.diag([1, 3]) @ v,
        lambda v: np.linalg.norm(v) ** 2 + 2 * v[1] ** 2,
        lambda v: np.array([[v[0] ** 2 + 3 * v[1] ** 2]]),
        changes_its_argument,
    ],
)
def test_every_way_to_write_a_function_gives_the_same(function):
    mine, exact, points = Objective(function), quadratic(1, 3), POINTS.copy()
    assert_allclose(mine.loss(points), exact.loss(POINTS), rtol=1e-12)
    assert_allclose(mine.gradient(points), exact.gradient(POINTS), atol=1e-8)
    assert_allclose(mine.gradient(points[0, 0]), exact.gradient(POINTS[0, 0]), atol=1e-8)
    assert_array_equal(points, POINTS)


@pytest.mark.parametrize(
    "gradient",
    [
        lambda x, y: (2 * x, 1),
        lambda x, y: [[2 * x], [1]],
        lambda v: np.array([[2 * v[0]], [1.0]]),
        lambda v, out=np.ones(2): (out.put(0, 2 * float(v[0])), out)[1],  # noqa: B008
    ],
)
def test_every_way_to_write_a_gradient_gives_the_same(gradient):
    mine = Objective(lambda x, y: x**2 + y, gradient)
    assert_array_equal(mine.gradient((3, 4)), (6, 1))
    assert_array_equal(mine.gradient(POINTS), POINTS * (2, 0) + (0, 1))


@pytest.mark.parametrize("f", [lambda x: x**2, lambda v: v[0] ** 2, lambda v: v @ v, math.exp])
def test_one_parameter_may_be_a_number_or_a_vector(f):
    slope = math.exp(3) if f is math.exp else 6
    run = minimize(f, GradientDescent(0.1), start=3, steps=1)
    assert_allclose(run.path, [[3], [3 - 0.1 * slope]], rtol=1e-8)


@pytest.mark.parametrize(
    "f", [lambda x: math.log(x), lambda x: math.sqrt(x), lambda x: 1 // int(x)]
)
def test_outside_its_domain_a_function_is_nan(f):
    assert_array_equal(np.isnan(Objective(f).loss([[-0.5], [1]])), [True, False])


def test_other_errors_in_a_function_are_not_hidden():
    with pytest.raises(ValueError, match="invalid literal"):
        Objective(lambda x, y: int("one")).loss(POINTS)


@pytest.mark.parametrize(
    ("function", "point", "expected"),
    [
        (lambda x, y: 1e-12 * (x**2 + y**4), (1, 2), (2e-12, 32e-12)),
        (lambda x, y: 1e12 * (x**2 + y**4), (1, 2), (2e12, 32e12)),
        (lambda x, y: 1e12 + x**2 + 3 * y**2, (1, 2), (2, 12)),
        (lambda x, y: -1e9 + math.sin(x) + y, (1, 2), (math.cos(1), 1)),
        (lambda x, y: (x - 1e6) ** 2 + y**2, (0, 1), (-2e6, 2)),
        (lambda x, y: (x - 1e12) ** 2 + y**2, (1e12 + 4, 1), (8, 2)),
        (lambda x, y: 1 + max(x, 0) + abs(y), (-0.001, 0), (0, 0)),
        (lambda x, y: 3, (1, 2), (0, 0)),
    ],
)
def test_slopes_are_found_at_any_size_and_place(function, point, expected):
    assert_allclose(Objective(function).gradient(point), expected, rtol=1e-3)
    assert_allclose(Objective(function).gradient([point] * 3), [expected] * 3, rtol=1e-3)


def only_left_of_one(x, y):
    assert x <= 1
    return x + y


RIGHT = [
    (lambda x, y: x**3 + y**5, lambda x, y: (3 * x**2, 5 * y**4), (0, 0)),
    (lambda x, y: x**3 - 3 * x * y**2, lambda x, y: (3 * (x**2 - y**2), -6 * x * y), (0, 0)),
    (lambda x, y: abs(x) + abs(y), lambda x, y: np.sign([x, y]), (0, 1e-7)),
    (lambda x, y: max(x, 0) - max(y, 0), lambda x, y: (1.0 * (x > 0), -1.0 * (y > 0)), (0, 0)),
    (lambda x, y: 1e12 + x**2 + y**2, lambda x, y: (2 * x, 2 * y), (1, 2)),
    (lambda x, y: 1e-12 * (x**2 + y**2), lambda x, y: (2e-12 * x, 2e-12 * y), (1, 2)),
    (lambda x, y: x * x - 2e6 * x + 1e12 + y * y, lambda x, y: (2 * x - 2e6, 2 * y), (1e6 + 1, 1)),
    (lambda x, y: (x - 1e9) ** 2 + y**2, lambda x, y: (2 * (x - 1e9), 2 * y), (1e9 + 3, 1)),
    (lambda x, y: math.sin(1e6 * x) + y, lambda x, y: (1e6 * math.cos(1e6 * x), 1), (0.3, 1)),
    (lambda x, y: math.log(x) + y, lambda x, y: (1 / x, 1), (1e-6, 1)),
    (lambda x, y: np.float32(x * x + y * y), lambda x, y: (2 * x, 2 * y), (1.3, 2)),
    (lambda x, y: np.tanh(x) - 1 + 0 * y, lambda x, y: (np.cosh(x) ** -2, 0), (30, 0)),
    (only_left_of_one, lambda x, y: (1, 1), (0.9, 0)),
]


@pytest.mark.parametrize(("function", "gradient", "start"), RIGHT)
def test_a_right_gradient_is_accepted(function, gradient, start):
    assert_array_equal(Objective(function, gradient).gradient(start), gradient(*start))


@pytest.mark.parametrize(
    ("function", "gradient", "start"),
    [
        (lambda x, y: x**2 + y**2, lambda x, y: (x, y), (1, 2)),
        (lambda x, y: x**2 + y**2, lambda x, y: (x, y), (0, 0)),
        (lambda x, y: x**2 + y**2, lambda x, y: (-2 * x, -2 * y), (1, 2)),
        (lambda x, y: x**2 + y**2, lambda x, y: (2 * y, 2 * x), (1, 1)),
        (lambda x, y: x**2 + y**2, lambda x, y: (2 * x**2, 2 * y), (1, 1)),
        (lambda x, y: x**2 + y**2, lambda x, y: (2 * x, 2.01 * y), (1, 2)),
        (lambda x, y: x**2, lambda x, y: (2 * x, 2 * y), (1, 2)),
        (lambda x, y: 1e-12 * (x**2 + y**2), lambda x, y: (1e-12 * x, 2e-12 * y), (1, 2)),
        (lambda x, y: 1e12 * (x**2 + y**2), lambda x, y: (1e12 * x, 2e12 * y), (1, 2)),
        (lambda x, y: 1e10 + x**2 + y**2, lambda x, y: (x, y), (3, 4)),
        (lambda x, y: (x - 1e6) ** 2 + y**2, lambda x, y: (2 * (x - 1e6), y), (1e6, 2)),
        (lambda v: v @ v, lambda v: 2 * v * (np.arange(100) != 41), np.ones(100)),
    ],
)
def test_a_wrong_gradient_is_reported_every_time(function, gradient, start):
    mine = Objective(function, gradient)
    for _ in range(2):
        with pytest.raises(ValueError, match="gradient disagrees with the function"):
            minimize(mine, RMSProp(), start=start, steps=1)


def test_the_report_gives_both_numbers():
    with pytest.raises(ValueError, match=r"at \[1., 2.\] its entry 1 is 2, .* there is 4\."):
        Objective(lambda x, y: x**2 + y**2, lambda x, y: (2 * x, y)).gradient((1, 2))


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: Objective("x**2"), "objective must be a function"),
        (lambda: Objective(abs, gradient=(1, 2)), "gradient must be a function"),
        (lambda: Objective(lambda x, y: None).loss((1, 2)), "result must be a number.*None"),
        (lambda: Objective(lambda x, y: 1j).loss((1, 2)), "result must be a number"),
        (lambda: Objective(lambda v: v**2).loss((1, 2)), "must return one number.* 2"),
        (lambda: Objective(lambda x, y: x).loss((1, 2, 3)), r"takes \(x, y\), but got 3"),
        (lambda: Objective(sum, lambda v: 1.0).gradient((1, 2)), "must return 2 numbers.* 1"),
        (lambda: Objective(sum, lambda v: (1, None)).gradient((1, 2)), "must be a number"),
        (lambda: quadratic(5, 7).loss((1, 2, 3)), r"takes a point \(x, y\)"),
        (lambda: quadratic(5, math.nan), "must be finite"),
    ],
)
def test_a_fault_is_named(attempt, words):
    with pytest.raises((TypeError, ValueError), match=words):
        attempt()


SHAPES = {
    "quartic": (lambda x: x**4 + x, lambda x: 4 * x**3 + 1),
    "decay": (lambda x: (np.exp(-x) - 0.5) ** 2, lambda x: (1 - 2 * np.exp(-x)) * np.exp(-x)),
    "bump": (lambda x: -np.exp(-x * x), lambda x: 2 * x * np.exp(-x * x)),
    "kink": (lambda x: abs(x - 0.3), lambda x: np.sign(x - 0.3)),
    "softplus": (lambda x: np.logaddexp(0, 3 * x), lambda x: 3 / (1 + np.exp(-3 * x))),
    "parabola": (lambda x: (x - 1) ** 2 + 2, lambda x: 2 * (x - 1)),
}
PLACES = np.random.default_rng(0).uniform(-2, 2, 15)


@pytest.mark.parametrize("precision", [np.float64, np.float32])
@pytest.mark.parametrize("unit", [1e-14, 1e-9, 1e-6, 1e-3, 1, 1e9])
@pytest.mark.parametrize("shape", SHAPES)
def test_slopes_are_found_in_any_unit_and_precision(shape, unit, precision):
    f, slope = SHAPES[shape]
    found = Objective(lambda x: f(precision(x / unit))).gradient(unit * PLACES[:, None])
    assert_allclose(unit * found.ravel(), slope(PLACES), rtol=0.01, atol=1e-3)


def assert_right_or_too_rough(f, x, expected, may_refuse):
    try:
        (found,) = Objective(f).gradient(x)
    except ValueError as error:
        assert may_refuse and "too rough" in str(error)
    else:
        assert found == expected


@pytest.mark.parametrize("digits", [2, 4, 6])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_rounded_function_gets_its_slope_or_a_refusal(shape, digits):
    f, slope = SHAPES[shape]
    for x in PLACES:
        expected = pytest.approx(slope(x), rel=0.06, abs=0.01)
        assert_right_or_too_rough(lambda x: round(f(x), digits), x, expected, digits < 6)


def test_a_noisy_function_needs_its_gradient():
    rng = np.random.default_rng(0)

    def noisy(x, y):
        return x * x + y * y + 1e-3 * rng.normal()

    with pytest.raises(ValueError, match="different value each time.*give the gradient"):
        Objective(noisy).gradient((1, 2))
    assert Objective(noisy, lambda x, y: (2 * x, 2 * y)).gradient((1, 2)).tolist() == [2, 4]


DATA = np.random.default_rng(0).normal(size=(2, 200)).astype("float32")


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: abs(x) + abs(y - 1) + 1,
        lambda x, y: max(0, 1 - x) + max(0, abs(y) - 1) ** 2,
        lambda x, y: abs(x) ** 0.5 + y * y,
        lambda x, y: np.log(1 + np.exp(x)) + np.log(1 + np.exp(-y)),
        lambda x, y: 1 + x**4 + y**4,
        lambda w, b: np.mean((np.float32(w) * DATA[0] + np.float32(b) - DATA[1]) ** 2),
    ],
)
@pytest.mark.parametrize("rule", [GradientDescent(0.1), GradientDescent(10), RMSProp(10)])
def test_kinks_plains_minima_and_blow_ups_do_not_stop_a_run(function, rule):
    for start in ((-2, 1.5), (0, 0), (-29.7514, 34.3265)):
        run = minimize(function, rule, start=start, steps=40)
        assert run.diverged or run.steps[-1] == 40


def test_a_turned_saddle():
    assert saddle().name == "x² − y²"
    assert saddle(45).loss(turn((1, 2), 45)) == pytest.approx(-3)


@pytest.mark.parametrize("lift", [0, 100])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_smooth_penalty_does_not_hide_a_float32_loss(shape, lift):
    f, slope = SHAPES[shape]

    def penalised(x):
        return float(f(np.float32(x)) + np.float32(lift)) + 0.05 * x * x

    def gradient(x):
        return slope(x) + 0.1 * x

    for x in PLACES:
        assert Objective(penalised, gradient).gradient(x) == gradient(x)
        expected = pytest.approx(gradient(x), rel=0.01, abs=2e-3)
        is_beyond_float32 = lift and abs(gradient(x)) < 0.05  # nearly level ground, high up
        assert_right_or_too_rough(penalised, x, expected, is_beyond_float32)


def test_a_smooth_penalty_does_not_hide_a_rounded_loss():
    def penalised(x):
        return round((x - 3) ** 2, 6) + 0.1 * x * x

    run = minimize(penalised, GradientDescent(0.1), start=1, steps=60)
    assert run.path[-1, 0] == pytest.approx(3 / 1.1, abs=1e-3)


@pytest.mark.parametrize("lift", [1e10, 1e13, 1e15])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_lifted_function_gets_its_slope_or_a_refusal(shape, lift):
    f, slope = SHAPES[shape]
    for x in PLACES:
        expected = pytest.approx(slope(x), rel=0.03, abs=0.01)
        assert_right_or_too_rough(lambda x: lift + f(x), x, expected, lift > 1e10)


@pytest.mark.parametrize("frequency", [50, 500, 1e4, 1e6])
def test_a_fine_ripple_is_not_taken_for_rounding(frequency):
    bumpy = Objective(lambda x: x * x + np.sin(frequency * x) / frequency)
    expected = 2 * PLACES + np.cos(frequency * PLACES)
    assert_allclose(bumpy.gradient(PLACES[:, None]).ravel(), expected, rtol=1e-3)


@pytest.mark.parametrize("rule", [GradientDescent(0.1), RMSProp(0.02)])
@pytest.mark.parametrize("rows", [10, 200])
def test_many_kinks_are_not_taken_for_rounding(rule, rows):
    x, y = DATA[:, :rows].astype(float)
    run = minimize(lambda w, b: np.mean(abs(w * x + b - y)), rule, start=(1, 1), steps=120)
    signs = np.sign(run.path[:-1] @ [x, np.ones(rows)] - y)
    assert_allclose(run.gradients, signs @ np.c_[x, np.ones(rows)] / rows, atol=1e-4)


@pytest.mark.parametrize("x", [1e-3, 1e-5, -1e-4])
def test_a_jump_nearby_is_not_taken_for_rounding(x):
    assert Objective(lambda x: (x - 1) ** 2 + 5 * (x < 0)).gradient(x) == pytest.approx(2 * x - 2)


def test_a_float32_function_shows_up_a_gradient_that_is_a_tenth_too_large():
    for start in np.ndindex(5, 5):
        mine = Objective(
            lambda p: np.float32(p - 0.5) @ np.float32(p - 0.5), lambda p: 2.2 * (p - 0.5)
        )
        with pytest.raises(ValueError, match="disagrees"):
            mine.gradient(start)


def test_a_function_may_refuse_a_nudge():
    def positive_only(x):
        assert x > 0
        return x - math.log(x)

    assert Objective(positive_only).gradient(1e-6) == pytest.approx(1 - 1e6, rel=1e-6)
