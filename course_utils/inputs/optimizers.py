"""Make fresh optimizers, and find their hyperparameters whatever their author called them."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from numbers import Real
from typing import Any, TypeGuard

import numpy as np

from course_utils.inputs.numbers import Array
from course_utils.inputs.state import CONTAINERS, attributes, give_copies, holdings
from course_utils.optimizers import RULES, Optimizer

# These are taken at their word. Names are compared in lower case, without underscores.
PLAIN_NAMES = {
    "learning_rate": "learningrate lr eta η stepsize learnrate lrate",
    "gamma": "gamma γ rho ρ",
    "epsilon": "eps",
    "beta": "momentum",
    "beta1": "beta1 b1 β1",
    "beta2": "beta2 b2 β2",
}
ROLE_OF = {name: role for role, names in PLAIN_NAMES.items() for name in names.split()}
# These have more than one usual meaning, so trial steps settle what they do.
MAYBE_MEMORY = "alpha α beta β mu μ decay decayrate decayfactor smoothing".split()  # noqa: SIM905
MAYBE_EPSILON = {"epsilon", "ε"}
USUAL_VALUES = {
    "learning_rate": 0.1, "gamma": 0.9, "epsilon": 1e-8, "beta": 0.9, "beta1": 0.9, "beta2": 0.999,
}  # fmt: skip
NO_DEFAULT = inspect.Parameter.empty
BY_NAME = {inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY}


class OptimizerMaker:
    """Makes fresh optimizers from a class, a `partial`, an instance or a function that makes one.

    `size` is how many parameters its trial steps have, for a rule that takes only one size.
    """

    def __init__(self, optimizer: object, size: int = 2) -> None:
        make = type(optimizer) if is_optimizer(optimizer) else optimizer
        maker = make.func if isinstance(make, partial) else make
        self.name: str = getattr(maker, "__name__", type(maker).__name__)
        if not callable(make) or (isinstance(maker, type) and not hasattr(maker, "update")):
            raise TypeError(f"{self.name} is not an optimizer: {WHAT_IT_TAKES}.")
        self.is_built_in = maker in RULES
        self._make, self._is_class, self._size = make, isinstance(maker, type), size
        self.defaults = named_arguments(make)
        self._given: dict[str, Any] = {}
        # A subclass may set its parent's arguments itself, so only the rate is offered unasked.
        self._inherited = _parents_arguments(maker) | getattr(make, "keywords", {})
        if "learning_rate" in self._inherited and "learning_rate" not in _plain(self.defaults):
            self.defaults["learning_rate"] = self._inherited["learning_rate"]
        if is_optimizer(optimizer):
            self._read_settings(optimizer)

    @cached_property
    def roles(self) -> dict[str, str]:
        """Its own name for each of our hyperparameters that it has: {"learning_rate": "lr"}."""
        roles = _plain(self.defaults)
        # A schedule calls its period step_size, so that name gives way to a measured rate.
        is_doubtful = spelling(roles.get("learning_rate", "")) == "stepsize"
        step_size = roles.pop("learning_rate") if is_doubtful else None
        spelled = {
            name: spelling(name)
            for name, default in self.defaults.items()
            if name not in roles.values() and (default is NO_DEFAULT or _is_number(default))
        }
        if "learning_rate" not in roles:
            alphas = [name for name in spelled if spelled[name] in ("alpha", "α")]
            rates = alphas if alphas and "gamma" in roles else filter(self._is_rate, spelled)
            if rate := next(iter(rates), step_size):
                roles["learning_rate"] = rate
                spelled.pop(rate, None)
        memories = [name for name in spelled if spelled[name] in MAYBE_MEMORY]
        known = [name for role, name in roles.items() if role not in ("learning_rate", "epsilon")]
        for name in spelled:
            if spelled[name] in MAYBE_EPSILON:
                roles.setdefault("epsilon", name)
            elif name in memories and (role := self._what_it_remembers(name, memories + known)):
                roles.setdefault(role, name)
        return roles

    def argument(self, name: str) -> str | None:
        """The argument that `name=` should set, or None if it has no such thing."""
        if name in self.defaults:
            return name
        role = ROLE_OF.get(spelling(name), name)
        return self.roles.get(role) or next((n for n in (name, role) if n in self._inherited), None)

    def label(self, argument: str) -> str:
        """Our name for an argument, unless its own name might have meant something else."""
        role = ROLE_OF.get(spelling(argument), argument)
        return role if self.roles.get(role) == argument else argument

    def build(self, **settings: Any) -> Optimizer:
        values = dict(self._given)
        for name, value in settings.items():
            if (argument := self.argument(name)) is None:
                known = ", ".join(self.defaults) or "no arguments"
                raise TypeError(f"{self.name} has no hyperparameter {name}: it takes {known}.")
            values[argument] = value
        if missing := [n for n, value in (self.defaults | values).items() if value is NO_DEFAULT]:
            advice = "" if self._is_class else f", if it is to make an optimizer: {WHAT_IT_TAKES}"
            raise TypeError(f"{self.name} needs a value for {' and '.join(missing)}{advice}.")
        optimizer = self._make(**values)
        if not is_optimizer(optimizer):
            raise TypeError(f"{self.name} is not an optimizer: {WHAT_IT_TAKES}.")
        if not self.is_built_in:
            _separate(optimizer, twin=self._make(**values))
        return optimizer

    def _trial(self, settings: dict[str, float]) -> Optimizer:
        needed = {name: 0.5 for name, default in self.defaults.items() if default is NO_DEFAULT}
        return self.build(**needed | settings)

    def _moves(self, gradients: tuple[float, ...], settings: dict[str, float]) -> Array:
        """The step that a fresh one takes for each gradient. NaN if it cannot take them."""
        try:
            with np.errstate(all="ignore"):
                update, ones = self._trial(settings).update, np.ones(self._size)
                return np.array([np.ravel(update(0 * ones, g * ones))[0] for g in gradients], float)
        except Exception:  # A real fault will show itself in the run.
            return np.full(len(gradients), np.nan)

    def _is_rate(self, name: str) -> bool:
        """The rate is the argument that the first steps are proportional to."""
        # Two sizes of gradient tell it from a cap on the step, which binds only for the larger.
        half, whole = (self._moves((1e-4, 1e-4, 1), {name: rate}) for rate in (0.125, 0.25))
        return bool(half.sum() < 0 and np.allclose(2 * half[:2], whole[:2], rtol=1e-3, atol=0))

    def _what_it_remembers(self, name: str, memories: list[str]) -> str | None:
        """With every other memory at zero, does the second step depend on the first gradient?"""

        def second_step(value: float, first_gradient: float) -> float:
            settings = dict.fromkeys(memories, 0.0) | {name: value}
            return float(self._moves((first_gradient, 1), settings)[1])

        if second_step(0, 1) != second_step(0, 3) or second_step(0.5, 1) == second_step(0.5, 3):
            return None
        return "gamma" if second_step(0.5, 3) == second_step(0.5, -3) else "beta"

    def _attribute_for(self, name: str) -> str | None:
        """Where a value that is given for this argument turns up."""
        with suppress(Exception):
            for key, value in attributes(self._trial({name: 0.123})).items():
                if _alike(value, 0.123, False):
                    return key
        return None

    def _read_settings(self, instance: Optimizer) -> None:
        """Read an instance's arguments from its attributes, and prove them by building its twin."""
        stored, arguments = holdings(instance), self._inherited | self.defaults
        keys = {name: name if name in stored else self._attribute_for(name) for name in arguments}
        found = {name: stored[key] for name, key in keys.items() if key in stored}
        self._given = {n: v for n, v in found.items() if not _alike(v, arguments[n], False)}
        self.defaults |= {name: found[name] for name in self.defaults if name in found}
        # An argument that we did not find could be inside any attribute, so each must then compare.
        kinds = {a.kind for a in inspect.signature(self._make).parameters.values()}
        found_all = found.keys() >= self.defaults.keys() and kinds <= BY_NAME
        with suppress(TypeError):
            if _alike(holdings(self.build()), stored, found_all):
                return
        raise TypeError(
            f"This {self.name} has taken steps already, or does not keep its arguments as given: "
            f"pass the class instead, as in partial({self.name}, ...)."
        )


WHAT_IT_TAKES = "write a class with a method update(params, gradients)"


def is_optimizer(thing: object) -> TypeGuard[Optimizer]:
    """True of an instance, and not of its class. A dict has an `update` too, of another kind."""
    return callable(getattr(thing, "update", None)) and not isinstance(thing, type | dict | set)


def named_arguments(function: Callable[..., object]) -> dict[str, Any]:
    """Each argument that can be given by name, with its default."""
    arguments = inspect.signature(function).parameters.values()
    return {a.name: a.default for a in arguments if a.kind in BY_NAME}


def _parents_arguments(maker: object) -> dict[str, Any]:
    """What a subclass can hand on through **kwargs."""
    arguments: dict[str, Any] = {}
    if isinstance(maker, type):
        for child, parent in zip(maker.__mro__, maker.__mro__[1:-1], strict=False):
            if inspect.getfullargspec(child).varkw is None:
                break
            arguments = named_arguments(parent) | arguments
    return arguments


def _separate(optimizer: Optimizer, twin: Optimizer) -> None:
    """Give it its own copy of any array or list that a second one was handed too."""
    if optimizer is twin:
        raise TypeError("That function gives the same optimizer each time: make a new one in it.")
    ours, theirs = holdings(optimizer), holdings(twin)
    can_change = [n for n, v in ours.items() if isinstance(v, CONTAINERS) or is_optimizer(v)]
    give_copies(optimizer, {n: ours[n] for n in can_change if ours[n] is theirs.get(n)})


def _alike(one: object, other: object, otherwise: bool) -> bool:
    """Whether two values are equal. `otherwise` is the answer for those that cannot be compared."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_alike(one[k], other[k], otherwise) for k in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return _alike(dict(enumerate(one)), dict(enumerate(other)), otherwise)
    if isinstance(one, int | float | str | np.ndarray | np.generic | None):
        return type(one) is type(other) and np.array_equal(np.asarray(one), np.asarray(other))
    return one is other or (otherwise and type(one) is type(other))


def _plain(names: dict[str, Any]) -> dict[str, str]:
    """The names that are taken at their word, by role. Of two for one role, the first has it."""
    return {ROLE_OF[spelling(n)]: n for n in reversed(names) if spelling(n) in ROLE_OF}


def spelling(name: str) -> str:
    return name.lower().replace("_", "")


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
