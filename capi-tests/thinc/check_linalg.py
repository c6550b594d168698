"""Compiles the installed Thinc adapter, calls every method and compares with NumPy.

usage: python -m capi-tests.thinc.check_linalg PREFIX WORK_DIR DTYPE FILE
"""

import ctypes
import itertools
import re
import sys
import unittest
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from benches.linalg import METHODS, Linalg, arguments

PREFIX, WORK, DTYPE, FILE = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], sys.argv[4]
linalg = Linalg.adapter(PREFIX, WORK, DTYPE, ["-O1"], FILE)
rng = np.random.default_rng(1)

#: Around the lengths at which rekern takes over, and beyond a temporary's.
LENGTHS = (0, 1, 2, 3, 17, 24, 25, 64, 192, 193, 499, 500, 1000, 1001, 4000, 5000)

errors: list[str] = []
handler = ctypes.CFUNCTYPE(None, ctypes.c_int32, ctypes.c_char_p)(
    lambda _, message: errors.append(message.decode())
)
ctypes.CDLL(str(PREFIX / "lib/librekern.so.1")).rk_set_error_handler(handler)


def call(name: str, *values: Any) -> float:
    return linalg.bind(name, values)()


def floats(*values: float) -> Any:
    return np.array(values, DTYPE)


class Adapter(unittest.TestCase):
    def setUp(self) -> None:
        warnings.simplefilter("ignore", RuntimeWarning)
        errors.clear()

    def tearDown(self) -> None:
        self.assertEqual(errors, [])

    def check(self, name: str, values: list[Any]) -> None:
        method = METHODS[name]
        before = [np.array(value, "float64") for value in values if not isinstance(value, int)]
        result = call(name, *values)
        actual = result if method.returns else values[0]
        tolerance = 16 * float(np.finfo(DTYPE).eps)
        shapes = [np.shape(value) for value in before]
        assert_allclose(actual, method.formula(*before), tolerance, err_msg=f"{name} {shapes}")
        for value, old in zip([v for v in values if not isinstance(v, int)], before, strict=True):
            if method.returns or value is not values[0]:
                assert_array_equal(value, old, f"{name} changed an input")

    def test_the_table_has_every_method(self) -> None:
        pxd = (PREFIX / "share/rekern/adapters/thinc" / FILE).read_text()
        declared = {
            f"{body.split(':')[0]}.{method}"
            for body in pxd.split("cdef class ")[1:]
            for method in re.findall(r"@staticmethod\s+cdef inline \w+ (\w+)", body)
        }
        self.assertEqual(declared, set(METHODS))
        self.assertEqual(len(declared), 42)

    def test_every_method_agrees_with_numpy(self) -> None:
        heights = ((0, 3), (1, 1), (3, 0), (5, 2), (40, 17))
        for name, cols, (rows, batch) in itertools.product(METHODS, LENGTHS, heights):
            self.check(name, arguments(name, {"r": rows, "c": cols, "b": batch}, DTYPE, rng))

    def test_an_output_may_be_any_input(self) -> None:
        names = "Vec.add Vec.mul Vec.pow Vec.div Vec.exp VecVec.add VecVec.add_i VecVec.add_pow"
        names += " VecVec.add_pow_i VecVec.mul VecVec.mul_i MatVec.mul MatMat.add MatMat.mul"
        for name, cols in itertools.product(names.split(), LENGTHS):
            output, *inputs = METHODS[name].parameters.split()
            for position in (k for k, kind in enumerate(inputs, 1) if kind == output):
                values = arguments(name, {"r": 2, "c": cols}, DTYPE, rng)
                values[position] = values[0]
                self.check(name, values)

    def test_maxima_with_ties_and_nan(self) -> None:
        names = [name for name in METHODS if "max" in name]
        for name, cols, _ in itertools.product(names, LENGTHS, range(40)):
            values = arguments(name, {"c": cols}, DTYPE, rng)
            values[0][:] = rng.choice([np.nan, -np.inf, 0, 1][: rng.integers(1, 5)], cols)
            if cols and rng.random() < 0.3:
                values[0][rng.integers(cols)] = 2
            if len(values) == 3:
                values[1][: rng.integers(2 * cols + 1)] = name.endswith("zero")
            self.check(name, values)

    def test_arg_max_of_two_and_of_none(self) -> None:
        for pair in (floats(1, 1), floats(np.nan, 0), floats(0, np.nan)):
            self.assertEqual(call("Vec.arg_max", pair, 2), 1)
        self.assertEqual(call("Vec.arg_max", 0, 0), -1)

    def test_sums_neither_stall_nor_overflow(self) -> None:
        ones, mean = np.ones(20_000_000, DTYPE), floats(0)
        call("Mat.mean_row", mean, ones, len(ones), 1)
        self.assertEqual((mean[0], call("Vec.sum", ones, len(ones))), (1, 2e7))
        assert_allclose(call("Vec.norm", floats(3e19, 4e19), 2), 5e19, 2e-7)

    def test_a_negative_size_is_an_empty_one(self) -> None:
        for name, method in METHODS.items():
            for position, kind in enumerate(method.parameters.split()):
                if kind.isupper():
                    values = arguments(name, {"r": 2, "c": 3, "b": 2}, DTYPE, rng)
                    values[position], before = -1, values[0].copy()
                    call(name, *values)
                    self.assertEqual(errors, [], name)
                    if name != "Mat.mean_row":
                        assert_array_equal(values[0], before, name)

    def test_an_input_inside_the_output_is_read_in_order(self) -> None:
        for size in 10, 5000:
            x = np.ones(size + 1, DTYPE)
            call("VecVec.add_i", x[1:], x, 1, size)
            assert_array_equal(x, np.arange(1, size + 2))
            rows = np.full(3 * size, 2, DTYPE)
            call("MatVec.mul_i", rows, rows, 3, size)
            assert_array_equal(rows, np.repeat([4, 8, 8], size))
            rows = np.ones(3 * size, DTYPE)
            call("MatMat.add_outer_i", rows, np.ones(3, DTYPE), rows, 3, size)
            assert_array_equal(rows, np.repeat([2, 3, 3], size))
        self.assertEqual(errors, [])

    def test_an_overlap_that_the_original_leaves_undefined_goes_to_the_handler(self) -> None:
        x = np.ones(101, DTYPE)
        call("Vec.exp", x[1:], x, 100)
        self.assertRegex(errors.pop(), "^rk_exp: y at .* overlaps x")
        assert_array_equal(x, 1)


unittest.main(argv=sys.argv[:1])
