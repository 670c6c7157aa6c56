"""Rearranging against NumPy, on random bits: NaNs, denormals and negative zeros must all survive."""
from typing import Any

import komorebi as km
import numpy
import operators
from numpy.typing import NDArray

EXACT: tuple[km.DType, ...] = "float32", "bfloat16", "int32", "uint32"


class Case(operators.Case):
    def bits(self, shape: tuple[int, ...], dtype: km.DType) -> km.Tensor:
        words = self.random.integers(0, 2**32, shape, "uint32")
        words &= numpy.where(self.random.random(shape) < 0.1, 0x807FFFFF, 0xFFFFFFFF).astype("uint32")
        if dtype == "bfloat16":
            return self.tensor((words & 0xFFFF0000).view("float32"), dtype)
        return self.tensor(words.view(dtype), dtype)

    def same(self, got: km.Tensor, expected: NDArray[Any]) -> None:
        self.assertEqual(got.shape, expected.shape)
        numpy.testing.assert_array_equal(got.numpy().view("uint32"),
                                         numpy.ascontiguousarray(expected).view("uint32"))

    def blocks_hold(self, got: km.Tensor, expected: NDArray[Any]) -> None:
        self.check(got, expected, 0, abs(expected).max() / (64 if got.dtype == "bfloat8_b" else 4))

    def stretch(self, size: int) -> slice:
        first, last = sorted(self.random.integers(size, size=2))
        step = self.choose((1, 1, 1, 2, 5, 19, -1, -3))
        if self.choose((False, True)):
            return slice(None, None, step)
        return slice(first, last + 1, step) if step > 0 else slice(last, first - 1 if first else None, step)


class Views(Case):
    def test_reshape_and_permute(self) -> None:
        for shape in [(2100,), (64, 96)] + [self.shape() for _ in self.seeds(24)]:
            x, axes = self.bits(shape, self.choose(EXACT)), tuple(self.random.permutation(len(shape)))
            other = self.choose(((x.size,), shape[::-1], (x.size // shape[0], shape[0]), (x.size, 1)))
            with self.subTest(shape=shape, dtype=x.dtype, layout=x.layout, axes=axes, other=other):
                self.same(km.reshape(x, other, out=self.bits(other, x.dtype)), x.numpy().reshape(other))
                expected = x.numpy().transpose(axes)
                self.same(km.permute_dims(x, axes, out=self.bits(expected.shape, x.dtype)), expected)

    def test_slices_are_read_and_assigned(self) -> None:
        for shape in [(3000,), (96, 128)] + [self.shape() for _ in self.seeds(30)]:
            x, where = self.bits(shape, self.choose(EXACT)), tuple(map(self.stretch, shape))
            expected = x.numpy()
            with self.subTest(shape=shape, dtype=x.dtype, layout=x.layout, where=where):
                self.same(x[where], expected[where])
                part = self.bits(expected[where].shape, x.dtype)
                x[where], expected[where] = part, part.numpy()
                self.same(x, expected)

    def test_windows_of_tiled_matrices(self) -> None:
        for dtype, shape in zip(EXACT, ((99, 101), (2, 70, 67), (2, 3, 45, 70), (70, 96))):
            x = km.reshape(self.bits(shape, dtype), shape, out=km.empty(shape, dtype, layout="tile"))
            for top, left in (1, 1), (0, 18), (31, 32), (34, 11):
                where: Any = ..., slice(top, -1), slice(left, None)
                with self.subTest(dtype=dtype, where=where):
                    self.same(x[where], x.numpy()[where])
            self.same(km.reshape(x, (-1, shape[-1])), x.numpy().reshape(-1, shape[-1]))

    def test_concatenation(self) -> None:
        for _ in self.seeds(12):
            shape, dtype = self.shape(), self.choose(EXACT)
            axis = int(self.random.integers(len(shape)))
            parts = [self.bits((*shape[:axis], self.choose((1, 5, 32, 40)), *shape[axis + 1:]), dtype)
                     for _ in range(self.choose((1, 2, 3)))]
            with self.subTest(shapes=[part.shape for part in parts], axis=axis, dtype=dtype):
                self.same(km.concat(parts, axis), numpy.concatenate([part.numpy() for part in parts], axis))

    def test_block_floats(self) -> None:
        for shape in [(100,), (1100,)] + [self.shape() for _ in self.seeds(10)]:
            x = self.tensor(self.values(shape), self.choose(operators.FLOATS[2:]))
            where, expected = tuple(map(self.stretch, shape)), x.numpy()
            with self.subTest(shape=shape, dtype=x.dtype, where=where):
                self.check(km.flip(x, out=km.empty(shape)), numpy.flip(expected))
                if len(shape) > 1:
                    twice = numpy.concatenate([expected] * 2, -2)
                    self.check(km.concat([x, x], -2, out=km.empty(twice.shape, x.dtype)), twice)
                self.blocks_hold(km.concat([x, x], -1, out=km.empty((*shape[:-1], 2 * shape[-1]), x.dtype)),
                                 numpy.concatenate([expected] * 2, -1))
                part = self.tensor(self.values(expected[where].shape), "float32")
                x[where], expected[where] = part, part.numpy()
                self.blocks_hold(x, expected)


class ByIndex(Case):
    def test_gather_and_scatter_on_any_axis(self) -> None:
        for _ in self.seeds(24):
            table = self.bits(self.shape(), self.choose(EXACT))
            axis, expected = int(self.random.integers(table.ndim)), table.numpy()
            length = table.shape[axis]
            count = self.choose(((1,), (7,), (70,)) + ((2, 19),) * (table.ndim < 4))
            indices = self.random.integers(-length, length, count, "int32")
            with self.subTest(shape=table.shape, axis=axis, count=count, dtype=table.dtype):
                taken = km.take(table, self.tensor(indices, "int32"), axis)
                self.same(taken, expected.take(indices, axis))
                rows, before = self.bits(taken.shape, table.dtype), (slice(None),) * axis
                table[(*before, self.tensor(indices, "int32"))] = rows
                expected[(*before, indices)] = rows.numpy()
                self.same(table, expected)

    def test_an_embedding_from_any_floats(self) -> None:
        for dtype in operators.FLOATS:
            table = self.tensor(self.values((70, self.choose((16, 50, 96)))), dtype)
            indices = self.random.integers(70, size=self.choose(((1,), (33,), (2, 5))))
            out = km.empty((*indices.shape, table.shape[1]), layout=self.choose(operators.LAYOUTS))
            km.nn.embedding(self.tensor(indices, "uint32"), table, out=out)
            self.check(out, table.numpy()[indices])

    def test_rows_go_into_a_cache_and_nothing_else_changes(self) -> None:
        for _ in self.seeds(16):
            *outer, tokens, width = self.shape(self.choose((2, 2, 3, 4)))
            position, first, dtype = map(self.choose, ((0, 1, 31, 32), (0, 3, 32), EXACT))
            cache = self.bits((*outer, position + tokens + self.choose((0, 9)), width), dtype)
            x, expected = self.bits((*outer, tokens, first + width), dtype), cache.numpy()
            expected[..., position:position + tokens, :] = x.numpy()[..., first:]
            with self.subTest(cache=cache.shape, x=x.shape, position=position, dtype=dtype):
                km.nn.write_rows(cache, x, self.choose((position, self.tensor([position], "int32"))),
                                 columns=(first, width))
                self.same(cache, expected)

    def test_rows_beyond_the_end_are_dropped_on_request(self) -> None:
        cache, x = km.zeros((40, 24), "bfloat8_b"), self.tensor(self.values((70, 24)), "bfloat8_b")
        km.nn.write_rows(cache, x, self.tensor([35], "int32"), drop_beyond_end=True)
        self.check(cache, numpy.concatenate([numpy.zeros((35, 24)), x.numpy()[:5]]))
