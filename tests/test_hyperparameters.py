"""Reading the settings of optimizers that other people wrote."""

from dataclasses import dataclass, make_dataclass
from functools import partial

import numpy as np
import pytest

from course_utils import RMSProp
from course_utils.inputs.optimizers import OptimizerMaker


class Base:
    def update(self, params, gradients):
        return params


class Renames(Base):
    def __init__(self, lr, rho=0.9):
        self.learning_rate, self.decay, self.cache = lr, rho, None


class Clipped(RMSProp):
    def __init__(self, limit=1.0, **kwargs):
        super().__init__(**kwargs)
        self.limit = limit


def rule_with(arguments, step):
    """A class with these arguments. `step` sees them, g, and the memories E and v."""
    defaults = eval(f"dict({arguments})")

    def update(self, params, g):
        self.t += 1
        names = vars(self) | {"E": self.E, "v": self.v, "g": g, "np": np, "params": params}
        exec(step, names)
        self.E, self.v = names["E"], names["v"]
        return params - names["step"]

    fields = [(name, type(value), value) for name, value in defaults.items()]
    return make_dataclass("Mine", fields, namespace={"update": update, "E": 0, "v": 0, "t": 0})


def rms(rate, memory):
    return f"E = {memory} * E + (1 - {memory}) * g**2; step = {rate} * g / np.sqrt(E + 1e-8)"


def heavy(rate, memory):
    return f"v = {memory} * v + g; step = {rate} * v"


def plain(step):
    return f"step = {step}"


@pytest.mark.parametrize(
    ("arguments", "step", "roles"),
    [
        ("lr=.1, rho=.9, eps=1e-8", rms("lr", "rho"), "learning_rate=lr gamma=rho epsilon=eps"),
        ("α=.1, γ=.9, ε=1e-8", rms("α", "γ"), "learning_rate=α gamma=γ epsilon=ε"),
        ("LR=.1, beta_1=.9, b2=.9", plain("g"), "learning_rate=LR beta1=beta_1 beta2=b2"),
        ("stepSize=.1, momentum=.9", plain("g"), "learning_rate=stepSize beta=momentum"),
        ("step_size=9, alpha=.1", plain("alpha / 2**(t // step_size) * g"), "learning_rate=alpha"),
        ("alpha=.1, gamma=.9", rms("gamma", "alpha"), "learning_rate=alpha gamma=gamma"),
        ("alpha=.1, weight_decay=.1", plain("alpha * g"), "learning_rate=alpha"),
        ("lr=.1, alpha=.99", rms("lr", "alpha"), "learning_rate=lr gamma=alpha"),
        ("lr=.1, alpha=.9", heavy("lr", "alpha"), "learning_rate=lr beta=alpha"),
        ("alpha=.9, epsilon=.1", heavy("epsilon", "alpha"), "learning_rate=epsilon beta=alpha"),
        ("eta=.1, decay=.9", rms("eta", "decay"), "learning_rate=eta gamma=decay"),
        ("eta=.1, decay=.9", plain("eta / (1 + decay * t) * g"), "learning_rate=eta"),
        ("eta=.1, decay=.9", plain("eta * decay**t * g"), "learning_rate=eta"),
        ("eta=.1, decay=.9", plain("eta * (g + decay * params)"), "learning_rate=eta"),
        ("lr=1, decay=0, beta=.9", rms("lr / t**decay", "beta"), "learning_rate=lr gamma=beta"),
        ("decay=.9, pace=.1", plain("pace * decay**t * g"), "learning_rate=pace"),
        ("cap=1., pace=.1", plain("np.clip(pace * g, -cap, cap)"), "learning_rate=pace"),
        ("mu=.9", heavy("0.1", "mu"), "beta=mu"),
    ],
)  # fmt: skip
def test_plain_names_are_believed_and_the_rest_are_measured(arguments, step, roles):
    expected = dict(pair.split("=") for pair in roles.split())
    assert OptimizerMaker(rule_with(arguments, step)).roles == expected


def test_only_a_plain_name_gives_up_its_label():
    maker = OptimizerMaker(rule_with("lr=.1, decay=.9", rms("lr", "decay")))
    assert [maker.label(name) for name in maker.defaults] == ["learning_rate", "decay"]
    assert maker.argument("gamma") == maker.argument("rho") == "decay"


def test_a_step_size_that_is_the_rate_is_labelled_so():
    maker = OptimizerMaker(rule_with("step_size=.1", plain("step_size * g")))
    assert maker.label("step_size") == "learning_rate"


def test_a_setting_reaches_its_argument_under_any_name():
    made = OptimizerMaker(Renames).build(eta=0.3, gamma=0.5)
    assert (made.learning_rate, made.decay) == (0.3, 0.5)


@pytest.mark.parametrize(
    "given", [RMSProp(0.3, 0.5), partial(RMSProp, learning_rate=0.3, gamma=0.5)]
)
def test_an_instance_or_a_partial_keeps_its_other_settings(given):
    rule = OptimizerMaker(given)
    assert (rule.name, rule.defaults["learning_rate"]) == ("RMSProp", 0.3)
    assert vars(rule.build(lr=2)) == vars(RMSProp(2, 0.5))


def test_settings_stored_under_other_names_are_found():
    assert OptimizerMaker(Renames(0.3, 0.5)).defaults == {"lr": 0.3, "rho": 0.5}


def test_settings_in_inherited_slots_are_found():
    @dataclass(slots=True)
    class Parent:
        lr: float = 0.1

    @dataclass(slots=True)
    class Child(Parent):
        rho: float = 0.9
        update = Base.update

    assert OptimizerMaker(Child(0.3, 0.5)).defaults == {"lr": 0.3, "rho": 0.5}


@pytest.mark.parametrize("given", [Clipped(2, gamma=0.5), partial(Clipped, limit=2, gamma=0.5)])
def test_kwargs_reach_the_parent_class(given):
    assert vars(OptimizerMaker(given).build(lr=0.3)) == vars(
        Clipped(2, learning_rate=0.3, gamma=0.5)
    )


def test_what_a_subclass_chooses_for_its_parent_is_not_overruled():
    class Patient(RMSProp):
        def __init__(self, **kwargs):
            super().__init__(**{"gamma": 0.999} | kwargs)

    assert (
        OptimizerMaker(Patient).build(lr=0.3).gamma
        == OptimizerMaker(Patient()).build(lr=0.3).gamma
        == 0.999
    )


def test_what_a_subclass_hands_its_parent_is_not_offered_twice():
    class Fixed(RMSProp):
        def __init__(self, lr, **kwargs):
            super().__init__(lr, gamma=0.999, **kwargs)

    rule = OptimizerMaker(Fixed)
    assert list(rule.defaults) == ["lr"]
    assert vars(rule.build(**rule.defaults | {"lr": 0.3})) == vars(RMSProp(0.3, 0.999))


class Rescales(Base):
    def __init__(self, lr=0.1):
        self.lr = lr / 10


class Wraps(Base):
    def __init__(self, lr=0.1):
        self.inner = RMSProp(lr)


class HandsAllOn(Base):
    def __init__(self, *args, **kwargs):
        self.inner = RMSProp(*args, **kwargs)


class Encloses(Base):
    def __init__(self, lr=0.1):
        self.at = lambda t: lr / t


class Tiles(Base):
    def __init__(self, lr=0.1):
        self.all = np.full(2, lr)


def used():
    optimizer = RMSProp()
    optimizer.update(np.ones(2), np.ones(2))
    return optimizer


@pytest.mark.parametrize(
    "instance",
    [
        *(rule(0.5) for rule in (Rescales, Wraps, HandsAllOn, Encloses)),
        HandsAllOn(gamma=0.5),
        Tiles(0.1 + 1e-12),
        used(),
    ],
)
def test_an_instance_that_cannot_be_read_is_refused_and_not_guessed_at(instance):
    with pytest.raises(TypeError, match="pass the class instead"):
        OptimizerMaker(instance)


def test_an_instance_may_hold_other_objects():
    class Noisy(Base):
        def __init__(self, lr=0.1, seed=0):
            self.lr, self.seed, self.rng = lr, seed, np.random.default_rng(seed)

    assert OptimizerMaker(Noisy(0.5, 3)).defaults == {"lr": 0.5, "seed": 3}


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: OptimizerMaker(Renames).build(), "Renames needs a value for lr"),
        (
            lambda: OptimizerMaker(Renames).build(lr=1, beta=1),
            "no hyperparameter beta: it takes lr, rho",
        ),
        (lambda: OptimizerMaker(int), "int is not an optimizer"),
        (lambda: OptimizerMaker({"mine": Renames}), "dict is not an optimizer"),
    ],
)
def test_a_fault_is_named(attempt, words):
    with pytest.raises(TypeError, match=words):
        attempt()
