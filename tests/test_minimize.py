"""The training loop, and the run that it returns."""

import math
import pickle
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from course_utils import (
    AdaGrad,
    Adam,
    GradientDescent,
    LineFit,
    Momentum,
    Objective,
    RMSProp,
    himmelblau,
    minimize,
    plateau,
    quadratic,
    saddle,
)

pytestmark = pytest.mark.filterwarnings("error")
RULES = [GradientDescent, AdaGrad, RMSProp, Momentum, Adam]
BOWL = quadratic(5, 7)


def descent(optimizer, objective=BOWL, start=(-4, 3), steps=50, **options):
    return minimize(objective, optimizer, start=start, steps=steps, **options)


def line():
    x, noise = np.random.default_rng(0).normal(size=(2, 40))
    return LineFit(x, 2 * x + 1 + noise)


def test_the_rmsprop_worked_example():
    run = descent(RMSProp(0.1, gamma=0.9))
    assert_allclose(run.path[-1], (-0.10352260359924752, 0.0025296212056016548), rtol=1e-12)
    assert run.losses[-1] == pytest.approx(0.05362944016394148, rel=1e-12)
    assert (run.path.shape, run.losses.shape, run.diverged) == ((51, 2), (51,), False)
    assert repr(run) == "<RMSProp: f = 0.0536 at step 50>"


def test_rmsprop_dips_rebounds_and_hops():
    run = descent(RMSProp(0.1), steps=1000)
    assert run.losses[:110].argmin() == 92
    assert 92 + np.argmax(run.losses[92:] > 1e-3) == 117
    assert_allclose(np.abs(run.path[-2:]), 0.05, rtol=1e-6)


def test_the_adagrad_worked_example_is_slow_but_not_stuck():
    run = descent(AdaGrad(0.1), quadratic(1, 3), (3, 2), steps=2000)
    assert_allclose(run.path[50], (1.8402616348, 0.9079938557), atol=1e-10)
    assert np.argmax(run.losses < 1e-6) == 1853
    assert run.effective_rates[-1, 0] == pytest.approx(0.00203, abs=5e-6)


def test_plain_descent_follows_its_exact_solution():
    run, t = descent(GradientDescent(0.03)), np.arange(51)[:, None]
    assert_allclose(run.path, (-4, 3) * np.array([0.7, 0.58]) ** t, rtol=1e-12)
    assert_array_equal(run.losses, BOWL.loss(run.path))
    assert_array_equal(run.gradients, BOWL.gradient(run.path[:-1]))


@pytest.mark.parametrize(
    "start",
    [[-4, 3], np.array([-4, 3]), np.float32([-4, 3]), [[-4], [3]], (Fraction(-4), 3)],
    ids=repr,
)
def test_a_start_can_be_typed_in_many_ways(start):
    assert_array_equal(descent(RMSProp(), start=start).path, descent(RMSProp()).path)


def test_a_class_or_a_partial_does_for_an_instance():
    assert_array_equal(descent(RMSProp).path, descent(RMSProp()).path)
    assert_array_equal(descent(partial(RMSProp, 0.1)).path, descent(RMSProp(0.1)).path)


class FromATutorial:
    def __init__(self, lr=0.1):
        self.lr, self.cache = lr, None

    def update(self, params, grads):
        if self.cache is None:
            self.cache = np.zeros_like(params)
        self.cache += grads**2
        grads *= self.lr
        params -= grads / (np.sqrt(self.cache) + 1e-8)
        return params


class StateInTheClass(FromATutorial):
    cache = np.zeros(2)

    def __init__(self):
        self.lr = 0.1


class InheritsThatState(StateInTheClass):
    pass


class StateInADefault(FromATutorial):
    def __init__(self, cache=np.zeros(2)):  # noqa: B008
        self.lr, self.cache = 0.1, cache


class KeepsItsParams(FromATutorial):
    def update(self, params, grads):
        self.params = getattr(self, "params", params)
        self.params[:] = params
        return super().update(self.params, grads)


class ReturnsAList(FromATutorial):
    def update(self, params, grads):
        return list(super().update(params, grads))


@pytest.mark.parametrize("schedule", [None, lambda t: 1 / t])
@pytest.mark.parametrize(
    "rule",
    [
        FromATutorial,
        StateInTheClass,
        InheritsThatState,
        StateInADefault,
        KeepsItsParams,
        ReturnsAList,
    ],
)
def test_a_learners_rule_has_the_right_history_however_often_it_runs(rule, schedule):
    expected, optimizer = descent(AdaGrad(0.1), schedule=schedule), rule()
    for given in (optimizer, optimizer, rule, rule):
        run = descent(given, schedule=schedule)
        assert_array_equal(run.path, expected.path)
        assert_array_equal(run.gradients, expected.gradients)


class ChangesItsArgument:
    def loss(self, params):
        params **= 2
        return 5 * params[0] + 7 * params[1]

    def gradient(self, params):
        params *= (10, 14)
        return params[:, None]


def test_an_objective_that_changes_its_argument_does_not_move_the_run():
    run, expected = descent(RMSProp(0.1), ChangesItsArgument()), descent(RMSProp(0.1))
    assert_array_equal(run.path, expected.path)
    assert_array_equal(run.losses, expected.losses)


@pytest.mark.parametrize("rule", RULES)
def test_runs_that_go_nowhere(rule):
    for run in (descent(rule(0)), descent(rule(), start=(0, 0)), descent(rule(), lambda x, y: 3)):
        assert_array_equal(run.path, [run.path[0]] * 51)
        assert not run.diverged


def test_zero_steps():
    run = descent(RMSProp(), steps=0, record_state=True)
    assert (run.path.tolist(), run.losses.tolist(), run.state) == ([[-4, 3]], [143], {})
    assert run.effective_rates.shape == (0, 2) and not run.diverged


@pytest.mark.parametrize(("steps", "taken"), [(50, 4), (5, 4), (4, 4), (3, 3)])
@pytest.mark.parametrize("record_every", [1, 3])
def test_tolerance_stops_at_the_first_small_gradient(steps, taken, record_every):
    # The gradient's length halves at each step: 10, 5, 2.5, 1.25, 0.625.
    options = {"steps": steps, "tolerance": 0.625, "record_every": record_every}
    run = descent(GradientDescent(0.25), quadratic(1, 1), (3, 4), **options)
    assert run.steps[-1] == taken and len(run.steps) == len(set(run.steps))
    assert_array_equal(run.path[-1], np.array([3, 4]) / 2**taken)


def test_tolerance_met_at_the_start_takes_no_step():
    assert descent(RMSProp(), start=(0, 0), tolerance=0).steps.tolist() == [0]


def test_tolerance_is_not_fooled_by_one_level_minibatch():
    model = LineFit([0, 0, 0, 1], [0, 0, 0, 5])
    run = descent(GradientDescent(0), model, (0, 0), batch_size=1, tolerance=1e-3)
    assert run.steps[-1] == 50


@pytest.mark.parametrize("rule", RULES)
def test_a_schedule_equals_decaying_the_rate(rule):
    optimizer, params = rule(), np.array([-4.0, 3.0])
    for t in range(1, 21):
        optimizer.learning_rate = 0.05 / math.sqrt(t)
        params = optimizer.update(params, BOWL.gradient(params))
    run = descent(rule(0.05), steps=20, schedule=lambda t: 1 / math.sqrt(t))
    assert_allclose(run.path[-1], params, rtol=1e-10)


def test_minibatches_follow_the_seed_and_not_the_optimizer():
    def batches(optimizer, seed):
        seen = []

        class Watched(LineFit):
            def gradient(self, params, batch=None):
                seen.append(batch.tolist())
                return super().gradient(params, batch)

        descent(optimizer, Watched(range(10), range(10)), batch_size=4, seed=seed)
        return seen

    drawn = batches(RMSProp(), 1)
    assert drawn == batches(AdaGrad(), 1) != batches(RMSProp(), 2)
    assert {len(set(batch)) for batch in drawn} == {4} and set(np.ravel(drawn)) == set(range(10))


def test_a_model_of_ours_is_not_scored_until_its_losses_are_read(monkeypatch):
    calls, loss = [], LineFit.loss
    monkeypatch.setattr(LineFit, "loss", lambda *given: calls.append(given) or loss(*given))
    run = descent(RMSProp(0.1), line(), batch_size=2)
    assert run.path.shape == (51, 2) and not calls
    assert run.losses[-1] == loss(line(), run.path[-1]) and calls


def test_losses_do_not_follow_later_changes_to_the_path():
    run = descent(RMSProp(0.1), line(), batch_size=2)
    run.path -= line().minimum
    assert_array_equal(run.losses, descent(RMSProp(0.1), line(), batch_size=2).losses)


def test_a_run_on_a_model_can_be_pickled():
    run = descent(RMSProp(0.1), line(), schedule=lambda t: 1 / t)
    assert_array_equal(pickle.loads(pickle.dumps(run)).losses, run.losses)


def test_an_objective_that_drifts_is_scored_as_it_was_at_each_step():
    class Drifting:
        n_examples, target = 5, 0

        def loss(self, params):
            return (params[0] - self.target) ** 2

        def gradient(self, params, rows):
            self.target += 1
            return 0 * params

    for batch_size in (None, 2):
        run = descent(GradientDescent(), Drifting(), start=0, steps=3, batch_size=batch_size)
        assert run.losses.tolist() == [0, 1, 4, 9]


def test_losses_are_over_all_examples_whatever_the_batch():
    run = descent(RMSProp(0.1), line(), batch_size=2)
    assert_allclose(run.losses, line().loss(run.path))


@pytest.mark.parametrize(
    ("every", "kept"), [(20, [0, 20, 40, 50]), (25, [0, 25, 50]), (99, [0, 50])]
)
def test_record_every_thins_the_same_run(every, kept):
    full = descent(RMSProp(0.1), record_state=True)
    run = descent(RMSProp(0.1), record_state=True, record_every=every)
    assert run.steps.tolist() == kept
    assert_array_equal(run.path, full.path[kept])
    assert_array_equal(run.losses, full.losses[kept])
    assert_array_equal(run.state["E"], full.state["E"][np.array(kept[1:]) - 1])
    with pytest.raises(ValueError, match="record_every=1"):
        _ = run.effective_rates


@pytest.mark.parametrize(
    ("rule", "name"), [(AdaGrad, "G"), (FromATutorial, "cache"), (InheritsThatState, "cache")]
)
def test_state_is_recorded_under_its_own_name(rule, name):
    run = descent(rule(), record_state=True)
    assert list(run.state) == [name]
    assert_allclose(run.state[name], np.cumsum(run.gradients**2, axis=0))


def test_state_leaves_out_hyperparameters_and_is_kept_only_on_request():
    state = descent(Adam(), record_state=True).state
    assert set(state) == {"m", "E", "t"} and state["t"].tolist() == list(range(1, 51))
    assert descent(GradientDescent(), record_state=True).state == descent(Adam()).state == {}


def test_state_that_begins_late_is_nan_until_then():
    class Remembers:
        latest = None

        def update(self, params, gradients):
            self.previous, self.latest = self.latest, gradients
            return params - 0.01 * gradients

    run = descent(Remembers, record_state=True)
    assert_array_equal(run.state["previous"], [[np.nan] * 2, *run.gradients[:-1]])


def test_effective_rates_are_step_over_gradient():
    run = descent(RMSProp(0.1), record_state=True)
    assert_allclose(run.effective_rates, 0.1 / np.sqrt(run.state["E"] + 1e-8), rtol=1e-10)
    rates = descent(GradientDescent(0.02), start=(1, 0)).effective_rates
    assert_allclose(rates, [[0.02, np.nan]] * 50)


class Spirals(Momentum):
    def __post_init__(self):
        self.v = 0.0


class Uphill:
    loss = BOWL.loss

    def gradient(self, params, batch):
        return -BOWL.gradient(params)


BLOW_UPS = {
    "just past the limit": (GradientDescent(0.15), {}),
    "barely past it": (GradientDescent(0.144), {}),
    "a short blow-up": (GradientDescent(0.15), {"steps": 12}),
    "a steady climb": (RMSProp(1), {"objective": Uphill()}),
    "overflow": (GradientDescent(1e6), {}),
    "two huge steps": (GradientDescent(1e6), {"steps": 2}),
    "momentum": (Momentum(0.3), {}),
    "a tiny objective": (GradientDescent(0.15e12), {"objective": quadratic(5e-12, 7e-12)}),
    "a huge objective": (GradientDescent(0.15e-12), {"objective": quadratic(5e12, 7e12)}),
    "a negative objective": (GradientDescent(1.2), {"objective": lambda x, y: x * x + y * y - 1e6}),
    "a start of height 0": (GradientDescent(1.2), {"objective": lambda x, y: x * x + y * y - 25}),
    "overflow downwards": (GradientDescent(1e6), {"objective": saddle()}),
    **{f"spiral {n}": (Spirals(0.01, 1.3), {"steps": n}) for n in range(100, 108)},
    **{
        f"noise {seed}": (
            GradientDescent(1.2),
            {"objective": line(), "batch_size": 1, "seed": seed, "steps": 400},
        )
        for seed in range(8)
    },
}
BOUNDED = {
    "just inside the limit": (GradientDescent(0.14), {"steps": 250}),
    "on the limit": (GradientDescent(1 / 7), {"start": (0, 3), "steps": 5000}),
    "the rebound": (RMSProp(0.1), {"steps": 118}),
    "a hop far above the start": (RMSProp(1), {"start": (1e-9, 1e-9), "steps": 200}),
    "a hop that grows, then settles": (
        GradientDescent(1.05),
        {"objective": plateau(), "start": (1e-6, 0), "steps": 400},
    ),
    "a hop beside another minimum": (
        GradientDescent(0.026),
        {"objective": himmelblau(), "start": (3.000001, 2), "steps": 400},
    ),
    "one huge step": (GradientDescent(1e6), {"steps": 1}),
    "a huge first step": (RMSProp(1e6), {}),
    "a huge objective": (RMSProp(0.1), {"objective": quadratic(5e100, 7e100), "steps": 300}),
    "a leap onto a plain": (GradientDescent(1e6), {"objective": plateau()}),
    "falling for ever": (GradientDescent(0.1), {"objective": saddle()}),
    **{
        f"noise at the minimum {seed}": (
            GradientDescent(1e-4),
            {
                "objective": line(),
                "start": line().minimum,
                "batch_size": 1,
                "seed": seed,
                "steps": 400,
            },
        )
        for seed in range(8)
    },
}


@pytest.mark.parametrize("record_every", [1, 7, 10_000])
@pytest.mark.parametrize("case", BLOW_UPS)
def test_a_blow_up_is_a_result(case, record_every):
    optimizer, options = BLOW_UPS[case]
    run = descent(optimizer, **options, record_every=record_every)
    assert run.diverged and run.status.startswith("diverged at step")
    assert np.isfinite(run.path).all() and np.isfinite(run.losses).all()


@pytest.mark.parametrize("record_every", [1, 7, 10_000])
@pytest.mark.parametrize("case", BOUNDED)
def test_a_bounded_run_is_not_divergence(case, record_every):
    optimizer, options = BOUNDED[case]
    run = descent(optimizer, **options, record_every=record_every)
    assert not run.diverged and run.steps[-1] == options.get("steps", 50)


@pytest.mark.parametrize("rate", [0.05, 0.2])
def test_noise_around_a_minimum_is_not_divergence(rate):
    setup = {"objective": line(), "start": line().minimum, "batch_size": 1}
    assert not any(descent(GradientDescent(rate), seed=s, **setup).diverged for s in range(200))
    assert descent(GradientDescent(2), **setup).diverged


def test_a_run_is_not_cut_short_while_it_is_finite():
    run = descent(GradientDescent(0.15), steps=3000)
    # f = 80·0.25ᵗ + 63·1.21ᵗ starts at 143, and first passes 286 at t = 8.
    assert run.status == "diverged at step 8" and run.steps[-1] == 3000


def overflow():
    raise OverflowError("too high")


def logarithm(x):
    if x <= 0:
        raise ValueError("too low")
    return math.log(x)


class GivesNaN:
    def update(self, params, gradients):
        return params * np.nan


@pytest.mark.parametrize(
    ("objective", "optimizer", "cause"),
    [
        (Objective(np.log, lambda x: 1 / x), GradientDescent(9), "the loss there is nan"),
        (logarithm, GradientDescent(9), "the loss there is nan (ValueError: too low)"),
        (
            Objective(lambda x: x * x, lambda x: 2 * x if x > 1 else overflow()),
            GradientDescent(),
            "the gradient is not finite (OverflowError: too high)",
        ),
        (lambda x: np.sqrt(x - 1), GradientDescent(), "the gradient is not finite"),
        (lambda x: x * x, GivesNaN, "the update gave NaN"),
        (lambda x: 1e9 * np.tanh(x), GradientDescent(1e300), "it overflowed"),
    ],
)
def test_a_sudden_end_names_its_cause(objective, optimizer, cause):
    run = descent(optimizer, objective, start=1, record_state=True)
    assert run.status == f"diverged at step 1: {cause}"
    assert run.path.tolist() == [[1]]


def returning(value):
    return type("Mine", (), {"update": lambda self, params, gradients: value})


def objective_with(loss, gradient):
    return type("Mine", (), {"loss": lambda _, p: loss, "gradient": lambda _, p: gradient})()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"start": (1, 2, 3)}, "start has 3 numbers; the objective takes 2"),
        ({"start": (1, math.nan)}, "start must be finite"),
        ({"start": []}, "start must be a flat list"),
        ({"start": np.eye(2)}, "start must be a flat list"),
        *[({"start": s}, "start must be a number") for s in (None, "12", ["1", "2"], [1, None])],
        ({"start": [1, [2, 3]]}, "start must be a number"),
        ({"start": [1, 10**400]}, "start must be a number"),
        *[({"steps": n}, "steps must be a whole number") for n in (2.5, "5", None, math.nan)],
        ({"steps": math.inf}, "steps must be a whole number"),
        ({"steps": -1}, "steps must be from 0"),
        ({"record_every": 0}, "record_every must be from 1"),
        ({"seed": -1}, "seed must be from 0"),
        ({"tolerance": -1}, "tolerance must be finite and 0 or more"),
        ({"tolerance": math.nan}, "tolerance must be finite"),
        ({"tolerance": [1, 2]}, "tolerance must be one number"),
        ({"schedule": 0.5}, "schedule must be a function"),
        ({"schedule": lambda t: 2.0 - t}, r"schedule\(3\) must be finite and 0 or more"),
        ({"schedule": lambda t: None}, r"schedule\(1\) must be a number"),
        ({"schedule": lambda t: [1, 2]}, r"schedule\(1\) must be one number"),
        ({"batch_size": 4}, "batch_size needs a model"),
        ({"objective": line(), "batch_size": 41}, "batch_size must be from 1 to 40"),
        ({"objective": quadratic}, "quadratic makes an objective: call it"),
        ({"objective": "x**2"}, "objective must be a function"),
        ({"objective": lambda x, y: 1 / (x + 4)}, "loss at the start is inf"),
        ({"objective": objective_with(None, (1, 2))}, "loss must be a number"),
        ({"objective": objective_with((1, 2), (1, 2))}, "loss must be one number"),
        ({"objective": objective_with(1, None)}, "gradient must be a number"),
        ({"objective": objective_with(1, (1, 2, 3))}, r"gradient has shape \(3,\), not \(2,\)"),
        ({"optimizer": returning(None)}, "Mine.update .* is `return` missing"),
        ({"optimizer": returning(1.0)}, r"Mine.update has shape \(\), not \(2,\)"),
        ({"optimizer": returning("new")}, "result of Mine.update must be a number"),
        *[({"optimizer": o}, "is not an optimizer") for o in ("adam", BOWL, [Adam], {"a": Adam})],
        ({"optimizer": lambda point, slope: point - slope}, r"update\(params, gradients\)"),
        ({"optimizer": lambda: None}, "is not an optimizer"),
    ],
)
def test_bad_input_gets_one_clear_error(given, words):
    with pytest.raises((TypeError, ValueError), match=words) as caught:
        descent(**{"optimizer": RMSProp()} | given)
    assert caught.value.__context__ is None
