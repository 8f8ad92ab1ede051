"""No run leaves anything behind for the next, or the rule is told where it does."""

import itertools
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from course_utils import AdaGrad, GradientDescent, minimize, quadratic, sweep

BOWL, SETUP = quadratic(5, 7), {"start": (-4, 3), "steps": 20}
EXPECTED = minimize(BOWL, AdaGrad(0.1), **SETUP)


class Rooted:
    def __init__(self, learning_rate=0.1, G=0.0):
        self.learning_rate, self.G = learning_rate, G
        self.root = lambda: np.sqrt(self.G) + 1e-8

    def update(self, params, gradients):
        self.G += gradients**2
        return params - self.learning_rate * gradients / self.root()


class ListOnTheClass(Rooted):
    seen = []

    def update(self, params, gradients):
        self.seen.append(gradients**2)
        self.G = sum(self.seen)
        return params - self.learning_rate * gradients / self.root()


class HoldsAModule(Rooted):
    def __init__(self, learning_rate=0.1):
        super().__init__(learning_rate)
        self.library = np


ZEROS = np.zeros(2)


@pytest.mark.parametrize(
    "rule",
    [
        Rooted,
        Rooted(),
        ListOnTheClass,
        ListOnTheClass(),
        HoldsAModule(),
        partial(Rooted, G=ZEROS),
        lambda learning_rate=0.1: Rooted(learning_rate, ZEROS),
    ],
)
def test_state_on_self_is_each_runs_own(rule):
    for _ in range(2):
        assert_array_equal(minimize(BOWL, rule, **SETUP).path, EXPECTED.path)
    swept = sweep(BOWL, rule, **SETUP, learning_rate=[0.1] * 3)
    assert_array_equal(swept.losses, [EXPECTED.losses] * 3)


def test_an_instance_is_left_as_it_was_even_by_an_interrupt():
    class Interrupted(Rooted):
        def update(self, params, gradients):
            self.extra = super().update(params, gradients)
            raise KeyboardInterrupt

    optimizer = Interrupted(G=np.ones(2))
    before = dict(vars(optimizer))
    with pytest.raises(KeyboardInterrupt):
        minimize(BOWL, optimizer, **SETUP)
    assert vars(optimizer) == before and optimizer.G.tolist() == [1, 1]


def rule_from(body, outside=""):
    """A class whose update runs `body`, as if in a notebook that began with `outside`."""
    names = {"np": np, "AdaGrad": AdaGrad, "SimpleNamespace": SimpleNamespace, "__name__": "cell"}
    exec(
        f"{outside}\n"
        "class Mine:\n"
        "    t = 0\n"
        "    def __init__(self, lr=0.01): self.lr = lr\n"
        "    def update(self, params, g, memory=[0]):\n"
        f"        {body}\n"
        "        return params - self.lr * g / size\n",
        names,
    )
    return names["Mine"], names


@pytest.mark.parametrize(
    ("body", "outside", "culprit"),
    [
        ("Mine.t += 1; size = Mine.t", "", "Mine.t"),
        ("type(self).t += 1; size = min(self.t, 3)", "", "Mine.t"),
        ("memory[0] += 1; size = memory[0]", "", "memory="),
        ("global G; G = G + g**2; size = G", "G = 0", "G"),
        ("global G; G = g**2 if G is None else G + g**2; size = G", "G = None", "G"),
        ("G[:] += g**2; size = G", "G = np.zeros(2)", "G"),
        ("kept['G'] = size = kept.get('G', 0) + g**2", "kept = {}", "kept"),
        ("global S; S = (S[0] + 1, g); size = S[0]", "S = (0, 0)", "S"),
        ("global t; t += Decimal(1); size = int(t)", "from decimal import *; t = Decimal()", "t"),
        ("size = left.popitem()[1]", "left = dict.fromkeys(range(99), 1)", "left"),
        ("seen.append(g); size = len(seen)", "seen = []", "seen"),
        ("box.t += 1; size = box.t", "box = SimpleNamespace(t=0)", "box.t"),
        ("return inner.update(params, g)", "inner = AdaGrad()", "inner.G"),
        ("size = tick()", "t = 0\ndef tick():\n global t; t += 1; return t", "t"),
        ("size = next(ticks)", "import itertools; ticks = itertools.count(1)", "ticks"),
        (
            "size = tick()",
            "tick = (lambda n: lambda: n.__setitem__(0, n[0] + 1) or n[0])([0])",
            "n",
        ),
    ],
)
@pytest.mark.parametrize("call", [minimize, partial(sweep, lr=[0.01] * 3)])
def test_state_that_is_not_on_self_is_named(call, body, outside, culprit):
    rule, _ = rule_from(body, outside)
    with pytest.raises(TypeError, match=f"Mine changes `[^`]*{culprit}[^`]*`, which every run"):
        call(BOWL, rule, **SETUP)


@pytest.mark.parametrize(
    "noise",
    ["1", "1 + rng.random()", "1 + np.random.default_rng().random()", "SIZES[0]", "Help.one()"],
)
def test_a_log_noise_and_constants_are_not_state(noise):
    outside = "log, rng, SIZES = [], np.random.default_rng(0), np.array([1, np.nan])"
    outside += "\nclass Help:\n one = classmethod(lambda cls: 1)"
    rule, names = rule_from(f"log.append(g); size = {noise}", outside)
    assert_array_equal(minimize(BOWL, rule, **SETUP).gradients, names["log"])


@pytest.mark.parametrize("log", ["{0: [], 1: []}", "defaultdict(list)", "([], [])"])
def test_two_logs_may_be_kept_together_and_hold_the_run_and_nothing_else(log):
    outside = f"from collections import defaultdict; log = {log}"
    rule, names = rule_from("log[0].append(g); log[1].append(params); size = 1", outside)
    run = minimize(BOWL, rule, **SETUP)
    assert_array_equal(names["log"][0], run.gradients)
    assert_array_equal(names["log"][1], run.path[:-1])


def test_a_function_that_hands_out_one_optimizer_is_refused():
    only = AdaGrad()
    with pytest.raises(TypeError, match="same optimizer each time"):
        minimize(BOWL, lambda: only, **SETUP)


def test_an_instance_that_cannot_be_copied_runs_from_its_class():
    class Generated:
        def __init__(self):
            self.rates = (0.01 for _ in itertools.count())

        def update(self, params, gradients):
            return params - next(self.rates) * gradients

    with pytest.raises(TypeError, match="pass its class"):
        minimize(BOWL, Generated(), **SETUP)
    assert_array_equal(*(minimize(BOWL, r, **SETUP).path for r in (Generated, GradientDescent)))


def test_a_small_matrix_is_recorded():
    class Outer(Rooted):
        def update(self, params, gradients):
            self.G = self.G + np.outer(gradients, gradients)
            return params - 0.01 * gradients

    run = minimize(BOWL, Outer, **SETUP, record_state=True)
    assert run.state["G"][-1] == pytest.approx(run.gradients.T @ run.gradients)
