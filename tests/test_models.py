import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from course_utils.datasets import load_speeches
from course_utils.models import LineFit, LogisticRegression, Network

rng = np.random.default_rng(0)
DENSE = rng.normal(size=(24, 5))
SPARSE = (rng.random((24, 5)) < 0.25).astype(np.uint8)  # has empty rows and repeated ones
WORDS = np.eye(40, dtype=np.uint8)[np.arange(24) % 7 * 5]  # so sparse that it is kept without zeros
TWO_CLASSES, THREE_CLASSES = rng.integers(2, size=24), rng.integers(3, size=24)
MODELS = {
    "line": LineFit(DENSE[:, 0], DENSE[:, 1]),
    "plane": LineFit(DENSE[:, :4], DENSE[:, 4]),
    "logistic": LogisticRegression(DENSE, TWO_CLASSES),
    "logistic, sparse": LogisticRegression(SPARSE, TWO_CLASSES),
    "logistic, words": LogisticRegression(WORDS, TWO_CLASSES),
    "logistic, two weights": LogisticRegression(DENSE[:, :2], TWO_CLASSES, intercept=False),
    "network": Network(DENSE, THREE_CLASSES, hidden=4),
    **{
        f"network, deep {name}": Network(DENSE, THREE_CLASSES, hidden=(4, 2, 3), activation=name)
        for name in ("tanh", "sigmoid", "relu")
    },
    "network, sparse": Network(SPARSE, TWO_CLASSES, hidden=1),
}
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
classifiers = pytest.mark.parametrize("Model", [LogisticRegression, Network])


def random_params(model, *stack):
    return np.random.default_rng(1).normal(size=(*stack, model.n_params))


@every_model
def test_gradient_matches_finite_differences(model):
    params, nudges = random_params(model), 1e-6 * np.eye(model.n_params)
    slopes = [(model.loss(params + h) - model.loss(params - h)) / 2e-6 for h in nudges]
    assert_allclose(model.gradient(params), slopes, atol=1e-8)


@every_model
@pytest.mark.parametrize("batch_size", [1, 6])
def test_minibatch_gradients_differ_but_average_to_the_full_one(model, batch_size):
    params = random_params(model)
    batches = np.random.default_rng(2).permutation(model.n_examples).reshape(-1, batch_size)
    gradients = [model.gradient(params, batch.tolist()) for batch in batches]
    assert not np.allclose(gradients[0], model.gradient(params))
    assert_allclose(np.mean(gradients, axis=0), model.gradient(params), atol=1e-14)


@pytest.mark.parametrize("name", [name for name in MODELS if hasattr(MODELS[name], "takes_stacks")])
@pytest.mark.parametrize("batch", [None, np.arange(3, 20)])
def test_a_stack_gives_the_same_bits_as_single_calls(name, batch):
    model = MODELS[name]
    stack = random_params(model, 3, 7)
    assert_array_equal(model.loss(stack), [[model.loss(p) for p in row] for row in stack])
    singles = [[model.gradient(p, batch) for p in row] for row in stack]
    assert_array_equal(model.gradient(stack, batch), singles)


def test_line_fit_by_hand():
    line = LineFit([0, 1, 2], (1, 3, 5))
    assert line.loss([1, 0]) == pytest.approx((1 + 4 + 9) / 3)
    assert_allclose(line.minimum, [2, 1])


@pytest.mark.parametrize("line", [MODELS["line"], MODELS["plane"], LineFit([2, 2, 2], [1, 2, 6])])
def test_the_gradient_vanishes_at_the_minimum(line):
    assert_allclose(line.gradient(line.minimum), 0, atol=1e-13)


@pytest.mark.parametrize(
    "X", [DENSE, SPARSE, SPARSE.astype(bool), DENSE * SPARSE, WORDS, -2.5 * WORDS]
)
def test_logistic_regression_matches_the_textbook_formula(X):
    model = LogisticRegression(X, TWO_CLASSES)
    params = random_params(model)
    p = 1 / (1 + np.exp(-(X @ params[:-1] + params[-1])))
    assert model.loss(params) == pytest.approx(-np.log(np.where(TWO_CLASSES, p, 1 - p)).mean())
    assert model.accuracy(params) == np.mean((p > 0.5) == TWO_CLASSES)


def test_a_network_with_only_output_biases_predicts_their_softmax():
    model = Network([1, 2, 3, 4], [0, 2, 2, 1])
    params = np.zeros(model.n_params)
    params[-3:] = np.log([0.2, 0.3, 0.5])
    assert model.loss(params) == pytest.approx(-np.log([0.2, 0.5, 0.5, 0.3]).mean())
    assert model.accuracy(params) == 0.5


def test_the_seed_sets_a_networks_start():
    start = MODELS["network"].initial_params
    assert_array_equal(start(1), start(1))
    assert not np.array_equal(start(1), start(2))


@every_model
def test_huge_weights_do_not_overflow(model):
    params = 1e8 * random_params(model)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        assert np.isfinite(model.loss(params)) and np.isfinite(model.gradient(params)).all()


@classifiers
@pytest.mark.parametrize(("no", "yes"), [(-1, 1), ("ham", "spam"), (False, True), (1.0, 2.0)])
def test_labels_can_be_anything(Model, no, yes):
    plain = Model(np.array([[1.0], [2.0], [4.0]]), np.array([1, 0, 1]))
    typed = Model((1, 2, 4), [yes, no, yes])
    assert typed.loss(random_params(plain)) == plain.loss(random_params(plain))


@pytest.mark.parametrize(("Model", "y"), [(LogisticRegression, "abab"), (Network, "abcb")])
def test_naming_the_classes_keeps_labels_in_place(Model, y):
    whole = Model([1, 2, 3, 4], list(y))
    part = Model([2, 4], ["b", "b"], classes=whole.classes)
    params = random_params(whole)
    assert_allclose(part.gradient(params), whole.gradient(params, [1, 3]))


@pytest.mark.parametrize("Model", [LineFit, LogisticRegression, Network])
@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([1, np.nan], [0, 1], "X's column 0 has a missing value in row 1"),
        ([1, np.inf], [0, 1], "infinity"),
        ([1, 2], [0, np.nan], "y has a missing value in row 1"),
        ([1, 2], ["a", None], "y has a missing value in row 1"),
        ([1, 2, 3], [0, 1], "3 rows but y has 2"),
        ([1, 2], [[0, 1], [1, 0]], "one entry for each example"),
        ([], [], "a row for each example"),
        (np.ones((2, 8, 8)), [0, 1], "a row for each example"),
        (["red", "blue"], [0, 1], "column 0 must hold numbers, but row 0 is 'red'"),
        ([1, 2], ["a", np.nan], "y has a missing value in row 1"),
        ([1, 2], ["a", " "], "y has a missing value in row 1"),
        ([1, 2], pd.Series(["a", None], dtype="string"), "y has a missing value in row 1"),
        ([1, 2], pd.Series([True, None], dtype="boolean"), "y has a missing value in row 1"),
        ([1, 2], pd.Series(["a", None], dtype="category"), "y has a missing value in row 1"),
        ([1, 2], pd.to_datetime(["2020-01-01", None]), "y has a missing value in row 1"),
        (np.ma.masked_equal([1, -999], -999), [0, 1], "missing value in row 1"),
        (np.array(["2020-01-01", "NaT"], "M8[D]"), [0, 1], "missing value in row 1"),
        *[
            (pd.DataFrame({"age": [1, 2], "odd": column}), [0, 1], f"column 'odd' {cause}")
            for column, cause in [
                (pd.to_datetime(["2020-01-01", None]), "has a missing value in row 1"),
                (pd.array([1, None], dtype="Int64"), "has a missing value in row 1"),
                (["1", "n/a"], "must hold numbers, but row 1 is 'n/a'"),
            ]
        ],
        ([[1, 2], [3]], [0, 1], "equal rows"),
    ],
)
def test_bad_data_is_named(Model, X, y, cause):
    with pytest.raises(ValueError, match=cause):
        Model(X, y)


@pytest.mark.parametrize(
    ("Model", "y", "cause"),
    [
        (LogisticRegression, [1, 1, 1], "only one class"),
        (Network, ["a", "a", "a"], "only one class"),
        (LogisticRegression, [0, 1, 2], "two classes, but y has 3"),
        (Network, np.array([1, "a", 2], dtype=object), "all numbers or all text"),
        (partial(Network, classes=[0, 1]), [0, 1, 2], "contains 2"),
        (partial(Network, hidden=0), [0, 1, 2], "hidden"),
        (partial(Network, hidden=(3, 2.5)), [0, 1, 2], "hidden"),
        (partial(Network, activation="gelu"), [0, 1, 2], "activation must be one of"),
        (LineFit, ["a", "b", "c"], "y must hold numbers"),
    ],
)
def test_data_that_does_not_suit_the_model_is_named(Model, y, cause):
    with pytest.raises(ValueError, match=cause):
        Model(np.eye(3), y)


@every_model
def test_the_wrong_number_of_parameters_is_named(model):
    with pytest.raises(ValueError, match=f"has {model.n_params} parameters"):
        model.loss(np.zeros(model.n_params + 1))


@classifiers
def test_text_is_never_all_turned_into_floats(Model):
    speeches = load_speeches()
    tracemalloc.start()
    try:
        model = Model(speeches.X, speeches.y)
        model.loss(model.initial_params())
        model.gradient(model.initial_params())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4 * speeches.X.nbytes


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.uint8])
def test_a_dense_table_takes_little_more_memory_than_itself(dtype):
    X = np.random.default_rng(0).uniform(1, 9, (2000, 200)).astype(dtype)
    tracemalloc.start()
    try:
        LogisticRegression(X, np.arange(2000) % 2)
        assert tracemalloc.get_traced_memory()[1] < 3 * X.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("Model", [LineFit, partial(LogisticRegression, intercept=False), Network])
def test_a_model_keeps_its_own_copy_of_the_data(Model):
    X = DENSE.copy()
    model = Model(X, TWO_CLASSES)
    before = model.loss(random_params(model))
    X *= 2
    assert model.loss(random_params(model)) == before


def test_a_deep_networks_layers_are_views_with_weights_scaled_to_their_inputs():
    model = Network(np.eye(100), np.arange(100) % 2, hidden=(400, 25))
    params = model.initial_params()
    layers = model.layers(params)
    assert [part.shape for part in layers] == [(100, 400), (400,), (400, 25), (25,), (25, 2), (2,)]
    assert all(np.shares_memory(part, params) for part in layers)
    assert_allclose([W.std() for W in layers[:4:2]], [1 / 10, 1 / 20], rtol=0.03)
    assert not any(b.any() for b in layers[1::2])


def test_a_fit_of_several_columns_has_its_intercept_last():
    assert_allclose(LineFit(DENSE[:, :3], DENSE[:, :3] @ [1, 2, 3] + 4).minimum, [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("times", "slope"),
    [
        (1.7e9 + 60 * np.arange(100), 1 / 60),
        (1_700_000_000_000 + 60_000 * np.arange(100), 1 / 60_000),
        (pd.date_range("2024-01-01", periods=100, freq="h"), 24),
        (np.array(7 * np.arange(100), "m8[D]"), 1 / 7),
        (np.datetime64("2024-01-01") + np.array(7 * np.arange(100), "m8[D]"), 1 / 7),
    ],
)
def test_a_line_through_times(times, slope):
    line = LineFit(times, np.arange(100))
    assert line.minimum[0] == pytest.approx(slope) and line.loss(line.minimum) < 1e-12


def test_every_form_of_date_gives_the_same_days():
    times = pd.Series(pd.to_datetime(["1970-01-03", "2024-07-01"]))
    elsewhere = times.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    for form in times, elsewhere, times.dt.date, [time.to_pydatetime() for time in times]:
        assert LineFit(form, [0, 1]).x.tolist() == [2, 19905]


def test_pandas_rows_in_another_order_are_refused_and_renumbered_ones_are_not():
    table = pd.DataFrame({"x": [3, 1, 2, 5], "y": [7, 3, 5, 11]})
    X = table.sort_values("x")[["x"]]
    with pytest.raises(ValueError, match=r"different orders.*to_numpy.*y\.loc"):
        LineFit(X, table["y"])
    assert LineFit(X, table["y"].loc[X.index]).minimum == pytest.approx([2, 1])
    assert LineFit(table[["x"]][1:], pd.Series([3, 5, 11])).minimum == pytest.approx([2, 1])


def test_months_count_as_their_first_days():
    assert LineFit(np.array(["1970-01", "1970-02"], "M8[M]"), [0, 1]).x.tolist() == [0, 31]


@pytest.mark.parametrize("Model", [LineFit, LogisticRegression, Network])
def test_a_data_frame_gives_what_its_numbers_give(Model):
    frame = pd.DataFrame({"size": DENSE[:, 0], "sold": SPARSE[:, 0] > 0, "rooms": THREE_CLASSES})
    typed = Model(frame.convert_dtypes(), pd.Series(TWO_CLASSES))
    plain = Model(frame.to_numpy(float), TWO_CLASSES)
    assert typed.loss(random_params(plain)) == pytest.approx(plain.loss(random_params(plain)))


@classifiers
@pytest.mark.parametrize("prices", [DENSE[:, 0], 1000 * (np.arange(600) % 40 + 100), DENSE[:8, 0]])
def test_amounts_are_not_classes(Model, prices):
    with pytest.raises(ValueError, match="use LineFit"):
        Model(np.arange(len(prices)), prices)


@pytest.mark.parametrize("classes", [np.arange(1, 101), np.arange(1, 11) / 2, [200, 404, 500]])
def test_numbered_classes_are_classes(classes):
    y = np.repeat(classes, 3)
    assert_array_equal(Network(np.arange(len(y)), y).classes, classes)
