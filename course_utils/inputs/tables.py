"""Turn a table of examples, from lists, numpy or pandas, into arrays. Or name what is wrong."""

from datetime import UTC, date, datetime, time
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Data = NDArray[Any]  # Counts and flags stay compact: text as float64 would take 280 MB.


def as_examples(X: Any, y: Any) -> tuple[Data, Data]:
    """X as a table of numbers with a row for each example, and y with an entry for each row."""
    table, labels = _as_table(X), as_labels("y", y)
    if len(table) != len(labels):
        raise ValueError(f"X has {len(table)} rows but y has {len(labels)}: they must match.")
    are_pandas = hasattr(X, "loc") and hasattr(y, "loc")
    if are_pandas and not X.index.equals(y.index) and set(X.index) == set(y.index):
        raise ValueError(
            "X and y have their row labels in different orders: pass y.to_numpy() if the rows "
            "already go together as they stand, or y.loc[X.index] if equal labels do."
        )
    return table, labels


def column_name(X: ArrayLike, j: int) -> str:
    return f"column {list(X.columns)[j]!r}" if hasattr(X, "columns") else f"column {j}"


def as_column(name: str, values: Data) -> Data:
    """Finite numbers. Dates become days since 1970, and durations become days."""
    if values.dtype.kind in "mM":
        elapsed = values - np.datetime64("1970-01-01") if values.dtype.kind == "M" else values
        values = elapsed / np.timedelta64(1, "D")
    elif values.dtype.kind not in "biuf":
        entries = [np.nan if _is_missing(entry) else entry for entry in values.tolist()]
        for row, entry in enumerate(entries):
            try:
                entries[row] = _days(entry) if isinstance(entry, date) else float(entry)
            except (TypeError, ValueError):
                fault = f"{name} must hold numbers, but row {row} is {entry!r:.60}"
                raise ValueError(f"{fault}: turn it into numbers, or leave it out.") from None
        values = np.array(entries)
    if not (is_finite := np.isfinite(values)).all():
        fault = (
            "infinity" if np.isinf(values[row := int(is_finite.argmin())]) else "a missing value"
        )
        raise ValueError(f"{name} has {fault} in row {row}: drop such rows, or fill them in.")
    return values


def as_labels(name: str, values: ArrayLike) -> Data:
    """One number or one text for each example."""
    # From a list of texts, numpy would make NaN the text "nan".
    given = np.array(values, dtype=object) if isinstance(values, list | tuple) else _array(values)
    if given.ndim == 0 or given.size != len(given):
        raise ValueError(f"{name} must have one entry for each example, not shape {given.shape}.")
    labels = given.ravel()
    if labels.dtype.kind in "OU":
        entries = labels.tolist()
        missing = np.array([_is_missing(entry) for entry in entries])
        if not any(missing) and len({isinstance(entry, str) for entry in entries}) > 1:
            raise ValueError(f"{name} mixes kinds of label: make them all numbers or all text.")
        labels = np.array(entries)
    else:
        missing = labels != labels  # true of NaN and of NaT
    if np.any(missing):
        raise ValueError(f"{name} has a missing value in row {np.argmax(missing)}: drop such rows.")
    return labels


def classes_in(y: Data) -> Data:
    """The different labels, in order. Amounts, such as prices, are refused."""
    classes = np.unique(y)
    if classes.dtype.kind in "iuf" and len(classes) > np.clip(len(y) / 2, 5, 20):
        is_numbering = np.all(classes % 1 == 0) and np.ptp(classes.astype(float)) < 2 * len(classes)
        if not is_numbering:
            raise ValueError(
                f"y holds {len(classes):,} different amounts, not classes: use LineFit to predict "
                "an amount, or turn y into text if these really are classes."
            )
    return classes


def number_classes(y: Data, classes: ArrayLike | None) -> tuple[Data, Data]:
    """The classes in order, and the position of each label among them."""
    classes = classes_in(y) if classes is None else np.unique(classes)
    if len(classes) < 2:
        raise ValueError(f"There is only one class, {classes.tolist()}: nothing to tell apart.")
    if unknown := np.setdiff1d(y, classes).tolist():
        raise ValueError(f"y contains {unknown[0]!r}, which is not among the classes.")
    return classes, np.searchsorted(classes, y)


def _as_table(X: Any) -> Data:
    shape = np.shape(X) if hasattr(X, "columns") else (table := _array(X)).shape
    if len(shape) not in (1, 2) or 0 in shape:
        raise ValueError(f"X must be a dense table with a row for each example, not shape {shape}.")
    if hasattr(X, "columns"):  # Each column of a data frame has a type of its own.
        columns = [np.asarray(column) for _, column in X.items()]
    else:
        table = table.reshape(len(table), -1)
        if table.dtype.kind in "biu" or (table.dtype.kind == "f" and np.isfinite(table).all()):
            return table
        columns = list(table.T)
    named = ((f"X's {column_name(X, j)}", column) for j, column in enumerate(columns))
    return np.column_stack([as_column(name, column) for name, column in named])


def _array(values: Any) -> Data:
    if np.ma.is_masked(values):
        values = values.tolist()  # which has None for each masked entry
    try:
        return np.asarray(values)
    except ValueError:
        raise ValueError("The data must be an array of numbers, in equal rows.") from None


def _days(day: date) -> float:
    moment = day if isinstance(day, datetime) else datetime.combine(day, time())
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400


def _is_missing(entry: object) -> bool:
    if isinstance(entry, str):
        return not entry.strip()
    try:
        return entry is None or bool(entry != entry)
    except TypeError:  # pandas' NA cannot say whether it equals itself.
        return True
