"""Keep one run's state out of the next."""

import dis
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import lru_cache
from itertools import count
from numbers import Real
from types import CodeType, FunctionType, ModuleType, SimpleNamespace

import numpy as np

from course_utils.inputs.numbers import Array
from course_utils.optimizers import RULES, Optimizer

CONTAINERS = (np.ndarray, list, dict, deque)


class SharedState(TypeError):
    """An optimizer keeps some of its state where the next run would find it."""


def attributes(instance: object) -> dict[str, object]:
    slots = [name for c in type(instance).__mro__ for name in vars(c).get("__slots__", ())]
    names = (*slots, *getattr(instance, "__dict__", ()))
    return {name: getattr(instance, name) for name in names if hasattr(instance, name)}


def numeric_attributes(optimizer: Optimizer, params: Array) -> dict[str, Array]:
    """Copies of the numbers that it holds, leaving out logs and large matrices."""

    def is_numeric(value: object) -> bool:
        if isinstance(value, np.ndarray):
            return value.dtype.kind in "fiu" and value.size <= max(params.size, 100)
        if isinstance(value, list):
            return len(value) == len(params) and all(isinstance(x, Real) for x in value)
        return isinstance(value, int | float | np.number)

    found = attributes(optimizer).items()
    return {name: np.array(value, dtype=float) for name, value in found if is_numeric(value)}


def holdings(instance: object) -> dict[str, object]:
    """Its attributes, with the arrays and lists made in its class's body."""
    in_class = [item for c in type(instance).__mro__[-2::-1] for item in vars(c).items()]
    inherited = {n: v for n, v in in_class if isinstance(v, CONTAINERS) and n[:2] != "__"}
    return inherited | attributes(instance)


def give_copies(instance: object, values: dict[str, object]) -> None:
    kept = [instance, *(value for value in values.values() if isinstance(value, ModuleType))]
    try:
        copies = deepcopy(values, {id(thing): thing for thing in kept})
    except (TypeError, RuntimeError) as error:
        name = type(instance).__name__
        raise TypeError(f"This {name} cannot be copied ({error}): pass its class.") from None
    for name, value in copies.items():
        with suppress(AttributeError):  # With slots, what is in the class has to stay there.
            object.__setattr__(instance, name, value)


@contextmanager
def borrowed(optimizer: Optimizer) -> Iterator[None]:
    """Lend it copies of its attributes, then put the originals back.

    A copy of the whole optimizer would not do: its lambdas would still look at the original.
    """
    originals = attributes(optimizer)
    try:
        give_copies(optimizer, holdings(optimizer))
        yield
    finally:
        for name in attributes(optimizer).keys() - originals.keys():
            object.__delattr__(optimizer, name)
        for name, value in originals.items():
            object.__setattr__(optimizer, name, value)


@contextmanager
def no_shared_state(optimizer: Optimizer, params: Array) -> Iterator[None]:
    """Raise `SharedState` if its steps change data that is not on `self`, other than a log."""
    held = _outside(optimizer)  # While they are held, no new object can take one's id.
    before = {name: _snapshot(value) for name, value in held.items()}
    yield
    after = dict.fromkeys(before) | _outside(optimizer)  # What has been removed counts as None.
    changed = {name: value for name, value in after.items() if _snapshot(value) != before.get(name)}
    lists = [value for value in changed.values() if isinstance(value, list)]
    for name, value in changed.items():
        if not isinstance(value, list) or not _is_log(value, lists, optimizer, params):
            raise SharedState(
                f"{type(optimizer).__name__} changes `{name}`, which every run would share: "
                "create it in `__init__`, on `self`."
            )


def _outside(optimizer: Optimizer) -> dict[str, object]:
    """What its code reaches without `self`: class attributes, defaults, globals and closures."""
    classes = [c for c in type(optimizer).__mro__[:-1] if c not in RULES]
    modules = {c.__module__ for c in classes}
    found: dict[str, object] = {}
    waiting = [(f"{c.__name__}.{name}", value) for c in classes for name, value in vars(c).items()]
    waiting += [item for item in attributes(optimizer).items() if isinstance(item[1], FunctionType)]
    seen = {id(optimizer), *map(id, classes)}
    for name, value in waiting:  # The list grows as we go.
        value = getattr(value, "__func__", value)
        if ".__" in name and not isinstance(value, FunctionType):  # Python's own bookkeeping
            continue
        if not isinstance(value, dict | tuple):  # These are judged entry by entry.
            found[name] = value
        if id(value) in seen:
            continue
        seen.add(id(value))
        is_theirs = getattr(value, "__module__", None) in modules
        if isinstance(value, FunctionType):
            waiting += _reached_by(value) if is_theirs else []
        elif isinstance(value, dict | tuple):
            entries = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += [(f"{name}[{key!r}]", inner) for key, inner in entries]
        elif is_theirs or isinstance(value, (SimpleNamespace, *RULES)):
            waiting += [(f"{name}.{key}", inner) for key, inner in attributes(value).items()]
    return found


def _reached_by(function: FunctionType) -> Iterator[tuple[str, object]]:
    code = function.__code__
    yield from ((name, function.__globals__.get(name)) for name in global_names(code))
    arguments = code.co_varnames[: code.co_argcount]
    for name, value in zip(arguments[::-1], (function.__defaults__ or ())[::-1], strict=False):
        yield f"{function.__name__}({name}=...)", value
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            yield name, cell.cell_contents


@lru_cache(maxsize=256)
def global_names(code: CodeType) -> frozenset[str]:
    names = {step.argval for step in dis.get_instructions(code) if step.opname.endswith("_GLOBAL")}
    inner = [global_names(part) for part in code.co_consts if isinstance(part, CodeType)]
    return frozenset(names.union(*inner))


def _snapshot(value: object, depth: int = 3) -> object:
    """Something that compares equal for as long as the value has not changed."""
    if isinstance(value, np.ndarray):
        return value.tobytes()
    if isinstance(value, list | tuple | dict | deque) and depth:
        items = list(value.values() if isinstance(value, dict) else value)
        return len(items), [_snapshot(item, depth - 1) for item in items[-100:]]
    return repr(value) if isinstance(value, Real | count) else id(value)


def _is_log(log: list[object], lists: list[list[object]], rule: Optimizer, params: Array) -> bool:
    """Whether `log` can be emptied without changing the next step. All `lists` end as they were."""
    saved, outcomes = [entries.copy() for entries in lists], []
    for is_emptied in (False, False, True):
        if is_emptied:
            log.clear()
        with suppress(Exception), borrowed(rule):
            step = rule.update(np.ones_like(params), np.ones_like(params))
            outcomes.append(np.array(step).tobytes())
        for entries, original in zip(lists, saved, strict=True):
            entries[:] = original
    # If the first two differ, the rule is noisy, and we can tell nothing.
    return len(outcomes) == 3 and (outcomes[0] != outcomes[1] or outcomes[1] == outcomes[2])
