"""What `tune` takes, gives and refuses."""

import collections
import threading

import ml_dtypes
import numpy as np
import pytest
from support import QUICK, outcomes

import truetune

RANDOM = np.random.default_rng(0)


def test_strides_views_aliasing_and_types_are_kept():
    base = RANDOM.random((12, 10))
    views = {
        "transposed": base.T,
        "reversed": base[::-1, 1::3],
        "broadcast": np.broadcast_to(base[0], (4, 10)),
        "unaligned": RANDOM.random(9, np.float32)[1:],
        "bf16": RANDOM.random(40).astype(ml_dtypes.bfloat16),
        "fp8": RANDOM.random(40).astype(ml_dtypes.float8_e4m3fn),
        "flags": base > 0.5,
        "empty": np.empty((0, 3)),
        "complex": base + 1j,
    }
    expected = {name: (one.shape, one.dtype, one.flags.writeable) for name, one in views.items()}
    strides = {name: (one.strides, one.ctypes.data % 16) for name, one in views.items() if one.size}

    def copies(first, views, again, scale, way):
        assert {name: (one.shape, one.dtype, one.flags.writeable) for name, one in views.items()} == expected
        assert {name: (one.strides, one.ctypes.data % 16) for name, one in views.items() if one.size} == strides
        assert again is first and np.shares_memory(first, views["reversed"])
        return {name: one.copy() for name, one in views.items()}, [scale, None]

    result = truetune.tune(copies, (base, views, base, 2.5), {"way": [1, 2]}, **QUICK)
    assert outcomes(result) == {1: "ok: ", 2: "ok: "}


def test_each_part_of_a_result_is_checked():
    Pair = collections.namedtuple("Pair", "values extra")

    def parts(x, way):
        extra = {"count": int((x > 0.5).sum()) + (way == "count"), "mean": x.mean() * (1.01 if way == "mean" else 1)}
        if way == "missing":
            del extra["mean"]
        if way == "more":
            extra["more"] = x
        return Pair(x + 1, extra)

    def reference(x):
        return [x + 1, {"mean": float(x.mean()), "count": np.sum(x > 0.5)}]

    ways = ["sound", "count", "mean", "missing", "more"]
    found = outcomes(truetune.tune(parts, (RANDOM.random(99),), {"way": ways}, reference, **QUICK))
    assert found["sound"] == "ok: "
    assert found["count"].startswith("wrong: result[1]['count']: got")
    assert found["mean"].startswith("wrong: result[1]['mean']: got")
    assert "the reference gives result[1]['mean']" in found["missing"]
    assert "more than the reference" in found["more"]


@pytest.mark.parametrize("reference", [lambda y, x, _: y + x, lambda y, x, _: np.add(y, x, out=y), None])
def test_a_strided_argument_is_updated_in_place(reference):
    def accumulate(y, x, room, way):
        room[:] = len(way)
        y[:] = x if way == "overwrites" else y + x
        if way == "spills":
            np.lib.stride_tricks.as_strided(y, (2,), (8,))[1] = 7

    args = RANDOM.random(200)[::2], RANDOM.random(100), np.zeros(5)
    space = {"way": ["sound", "also sound", "still sound", "overwrites", "spills"]}
    found = outcomes(truetune.tune(accumulate, args, space, reference, outputs=["y"], scratch=2, **QUICK))
    assert [text.split(":")[0] for text in (found[way] for way in space["way"])] == ["ok"] * 3 + ["wrong"] * 2


def test_the_space_takes_any_values_and_names():
    space = {"variant": [np.sum, np.add.reduce], "tile": [(2, 2), None], "n": np.arange(1, 4), "flag": [True, 1]}

    def total(x, variant, tile, n, flag):
        assert callable(variant) and tile in ((2, 2), None)
        return variant(x) + (tile is not None or n != 2 or flag is True or variant is np.sum)

    result = truetune.tune(total, [RANDOM.random(30)], space, np.sum, constraints="n < 3", **QUICK)
    assert result.best == {"variant": np.add.reduce, "tile": None, "n": 2, "flag": 1}
    assert len(result.trials) == 16
    assert {trial["config"]["variant"] for trial in result.trials} == {"sum", "reduce"}
    assert result.run_file.is_file()
    assert "winner" in repr(result)


def test_nothing_passes_without_the_tolerance_that_it_needs():
    args = (lambda x, way: x * 1.001), (RANDOM.random(30),), {"way": [1]}, np.copy
    assert truetune.tune(*args, **QUICK).best is None
    assert truetune.tune(*args, tolerance=0.01, **QUICK).best == {"way": 1}


X = RANDOM.random(8)


@pytest.mark.parametrize(
    ("function", "args", "keywords", "message"),
    [
        (lambda x, lock: x, (X, threading.Lock()), {}, "the argument lock cannot be sent"),
        (lambda items: items, (np.array([{}]),), {}, "the argument items .* Python objects"),
        (lambda x: x, (np.ma.array(X),), {}, "the argument x .* MaskedArray"),
        (lambda x: x, X, {}, r"write \(x,\)"),
        (lambda x: x, (X,), {"space": {"tile": [1]}}, "unexpected keyword argument 'tile'"),
        (lambda x, tile: x, (X,), {"space": {"tile": []}}, "tile has no value"),
        (lambda x: x, (X,), {"outputs": [3]}, "outputs names 3"),
        (lambda x: x, (X,), {"budgte": "1s"}, "budgte"),
        (lambda x: x, (X,), {"budget": "soon"}, "soon"),
        (lambda x: (x, "text"), (X,), {}, r"result\[1\] cannot be compared"),
        (lambda x: None, (X,), {}, "nothing can be checked"),
        (lambda x: x, (X,), {"reference": lambda x: 1 / 0}, "the reference failed: ZeroDivisionError"),
        (lambda x: x, (X,), {"reference": lambda x: __import__("os").abort()}, "the reference did not run.*SIGABRT"),
        (lambda x: x, (X,), {"reference": lambda x: np.random.default_rng().random(8)}, "when it ran twice"),
    ],
)
def test_bad_input_is_an_error_that_names_its_cause(function, args, keywords, message):
    with pytest.raises(truetune.Error, match=message):
        truetune.tune(function, args, **keywords)
