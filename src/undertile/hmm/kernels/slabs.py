"""Slabs: small matrices that live in the processor's vector registers.

LLVM does not vectorise a short loop over states by itself, so the kernels say what they mean with these few operations.
A slab has `height` rows of `span` vectors of WIDTH numbers. Slabs broadcast as NumPy arrays do, and LLVM lowers them
for whatever processor it finds. Nothing here checks bounds.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FEATURES = (
    binding.get_host_cpu_features().flatten() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
)
WIDTH = 8 if "+avx512f" in _FEATURES else 4
LINE = 8  # numbers in a cache line

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_WORDS = ir.VectorType(ir.IntType(64), WIDTH)
_INDEX = ir.IntType(32)
_LOG_2 = 0.6931471803691238, 1.9082149292705877e-10  # in two parts, of which the first times an exponent is exact


class Slab(types.Type):
    def __init__(self, height: int, span: int) -> None:
        self.height, self.span = height, span
        self.cells = [(row, vector) for row in range(height) for vector in range(span)]
        super().__init__(f"Slab({height}, {span})")

    def pack(self, builder: Any, cell: Callable[[int, int], Any]) -> Any:
        return cgutils.pack_array(builder, [cell(row, vector) for row, vector in self.cells])

    def unpack(self, builder: Any, slab: Any, row: int, vector: int) -> Any:
        return builder.extract_value(slab, row % self.height * self.span + vector % self.span)


@register_model(Slab)
class _SlabModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, slab: Slab) -> None:
        super().__init__(manager, slab, ir.ArrayType(_VECTOR, len(slab.cells)))


def _operation(typer: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(prefer_literal=True)(typer)  # type: ignore[no-any-return]


def _repeat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


def _call(builder: Any, name: str, *vectors: Any, **options: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [vector.type for vector in vectors])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), vectors, **options)


def _locator(context: Any, builder: Any, signature: Any, arguments: Any) -> Callable[[int, int], Any]:
    """Addresses relative to `table[row, column]`, the first three arguments of a load or a store."""
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    row, column = arguments[1:3]
    stride = builder.extract_value(table.shape, 1)
    corner = builder.gep(table.data, [builder.add(builder.mul(row, stride), column)])
    return lambda down, right: builder.gep(corner, [builder.add(builder.mul(stride, row.type(down)), row.type(right))])


def _read(context: Any, builder: Any, table: Any, address: Any) -> Any:
    source = ir.VectorType(context.get_data_type(table.dtype), WIDTH)
    vector = builder.load(builder.bitcast(address, source.as_pointer()), align=1)
    return vector if source == _VECTOR else builder.bitcast(builder.zext(vector, _WORDS), _VECTOR)


@_operation
def filled(_: Any, number: Any, height: Any, span: Any) -> Any:
    slab = Slab(height.literal_value, span.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return slab.pack(builder, lambda *_: _repeat(builder, arguments[0]))

    return slab(types.float64, height, span), emit


@_operation
def labelled(_: Any, label: Any, height: Any, span: Any) -> Any:
    """A slab with the bits of a whole number in every cell. It can be selected and stored, but not computed with."""
    slab = Slab(height.literal_value, span.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return slab.pack(builder, lambda *_: _repeat(builder, builder.bitcast(arguments[0], ir.DoubleType())))

    return slab(types.int64, height, span), emit


@_operation
def load(_: Any, table: Any, row: Any, column: Any, height: Any, span: Any) -> Any:
    """The slab whose corner is `table[row, column]`."""
    slab = Slab(height.literal_value, span.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        at = _locator(context, builder, signature, arguments)
        return slab.pack(builder, lambda r, v: _read(context, builder, table, at(r, v * WIDTH)))

    return slab(table, types.intp, types.intp, height, span), emit


@_operation
def gather(_: Any, table: Any, numbers: Any, at: Any, apart: Any, column: Any, height: Any, span: Any) -> Any:
    """The slab of the rows `numbers[at::apart]`, from `column` on."""
    slab = Slab(height.literal_value, span.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.gep(context.make_array(numbers)(context, builder, arguments[1]).data, [arguments[2]])

        def cell(r: int, v: int) -> Any:
            row = builder.zext(builder.load(builder.gep(first, [_INDEX(r * apart.literal_value)])), arguments[4].type)
            address = _locator(context, builder, signature, (arguments[0], row, arguments[4]))(0, v * WIDTH)
            return _read(context, builder, table, address)

        return slab.pack(builder, cell)

    return slab(table, numbers, types.intp, apart, types.intp, height, span), emit


@_operation
def spread(_: Any, table: Any, row: Any, column: Any, height: Any, across: Any) -> Any:
    """`height` numbers from `table[row, column]` downward (or across), each filling one row of a slab."""
    slab = Slab(height.literal_value, 1)
    down, right = (0, 1) if across.literal_value else (1, 0)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        at = _locator(context, builder, signature, arguments)
        return slab.pack(builder, lambda r, _: _repeat(builder, builder.load(at(r * down, r * right))))

    return slab(table, types.intp, types.intp, height, across), emit


@_operation
def column_of(_: Any, slab: Any, column: Any) -> Any:
    """`spread` from a slab that is one vector wide, without a trip through memory."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def cell(r: int, v: int) -> Any:
            vector = slab.unpack(builder, arguments[0], r, v)
            if WIDTH == 4:
                return _repeat(builder, builder.extract_element(vector, arguments[1]))
            columns = builder.bitcast(_repeat(builder, builder.bitcast(arguments[1], ir.DoubleType())), _WORDS)
            return _call(builder, "llvm.x86.avx512.permvar.df.512", vector, columns)

        return slab.pack(builder, cell)

    return slab(slab, types.intp), emit


@_operation
def narrow(_: Any, table: Any) -> Any:
    """The same table, which the caller knows to be one cache line wide. Its addresses then take no arithmetic."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(table)(context, builder, arguments[0])
        array.shape = builder.insert_value(array.shape, context.get_constant(types.intp, LINE), 1)
        return array._getvalue()

    return table(table), emit


@_operation
def store(_: Any, table: Any, row: Any, column: Any, slab: Any) -> Any:
    """Write a slab with its corner at `table[row, column]`, as labels if the table holds integers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        at = _locator(context, builder, signature, arguments)
        target = ir.VectorType(context.get_data_type(table.dtype), WIDTH)
        for r, v in slab.cells:
            vector = slab.unpack(builder, arguments[3], r, v)
            if target != _VECTOR:
                vector = builder.trunc(builder.bitcast(vector, _WORDS), target)
            builder.store(vector, builder.bitcast(at(r, v * WIDTH), target.as_pointer()), align=1)

    return types.void(table, types.intp, types.intp, slab), emit


def _folded(instruction: Callable[..., Any], slab: Slab) -> Any:
    """One number from a one-vector slab, by halving: a fixed order."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = slab.unpack(builder, arguments[0], 0, 0)
        for half in (4, 2, 1)[WIDTH == 4 :]:
            partners = ir.VectorType(_INDEX, WIDTH)([index ^ half for index in range(WIDTH)])
            vector = instruction(builder, vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, _INDEX(0))

    return types.float64(slab), emit


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _sum(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=["contract"])


@_operation
def total(_: Any, slab: Any) -> Any:
    return _folded(lambda builder, a, b: builder.fadd(a, b), slab)


@_operation
def greatest(_: Any, slab: Any) -> Any:
    return _folded(_larger, slab)


def _down_the_rows(instruction: Callable[..., Any], slab: Slab) -> Any:
    """One row from a slab's, in four strands that need not wait for each other."""
    result = Slab(1, slab.span)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def cell(_: int, v: int) -> Any:
            join = partial(instruction, builder)
            rows = [slab.unpack(builder, arguments[0], r, v) for r in range(slab.height)]
            return reduce(join, (reduce(join, rows[strand::4]) for strand in range(min(slab.height, 4))))

        return result.pack(builder, cell)

    return result(slab), emit


@_operation
def rows_added(_: Any, slab: Any) -> Any:
    return _down_the_rows(_sum, slab)


@_operation
def least_of_rows(_: Any, slab: Any) -> Any:
    return _down_the_rows(_smaller, slab)


def _elementwise(instruction: Callable[..., Any], *slabs: Slab) -> Any:
    result = Slab(max(slab.height for slab in slabs), max(slab.span for slab in slabs))

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def cell(r: int, v: int) -> Any:
            operands = [slab.unpack(builder, value, r, v) for slab, value in zip(slabs, arguments, strict=True)]
            return instruction(builder, *operands)

        return result.pack(builder, cell)

    return result(*slabs), emit


@_operation
def minimum(_: Any, a: Any, b: Any) -> Any:
    return _elementwise(_smaller, a, b)


@_operation
def maximum(_: Any, a: Any, b: Any) -> Any:
    """Of numbers that are not NaN, for which it is one quick instruction."""
    return _elementwise(lambda builder, a, b: _call(builder, f"llvm.maxnum.v{WIDTH}f64", a, b, fastmath=["nnan"]), a, b)


@_operation
def exponential(_: Any, slab: Any) -> Any:
    """exp(x) for x <= 0, to the last bit or two; 0 where that would be denormal.

    It is 2**n * exp(r), with x = n log 2 + r. Then |r| < 0.35, where the series needs 14 terms.
    """

    def instruction(builder: Any, x: Any) -> Any:
        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            a, b, c = (_VECTOR([each] * WIDTH) if isinstance(each, float) else each for each in (a, b, c))
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        rounder = 1.5 * 2**52 + 1023  # Adding this leaves n, rounded and biased as an exponent, in the low bits.
        biased = multiply_add(x, 1 / math.log(2), rounder)
        n = multiply_add(biased, 1.0, -rounder)
        r = multiply_add(n, -_LOG_2[1], multiply_add(n, -_LOG_2[0], x))
        terms, base = [1 / math.factorial(k) for k in range(1, 14)], r
        while len(terms) > 1:  # Estrin's scheme sums in pairs, so that few operations wait for each other.
            pairs = [multiply_add(high, base, low) for low, high in zip(terms[::2], terms[1::2], strict=False)]
            terms, base = pairs + terms[2 * len(pairs) :], builder.fmul(base, base)
        series = multiply_add(terms[0], r, 1.0)
        power = builder.bitcast(builder.shl(builder.bitcast(biased, _WORDS), _WORDS([52] * WIDTH)), _VECTOR)
        is_normal = builder.fcmp_ordered(">", x, _VECTOR([-708.0] * WIDTH))
        return builder.fmul(series, builder.select(is_normal, power, _VECTOR(None)))

    return _elementwise(lambda builder, x: instruction(builder, _larger(builder, x, _VECTOR([-708.0] * WIDTH))), slab)


@_operation
def if_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(a > b, then, otherwise)`."""
    return _elementwise(
        lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered(">", a, b), x, y), a, b, then, otherwise
    )


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    """An operator between slabs. Numba's `overload` would compile a function for each pair of shapes."""

    def typed(a: Slab, b: Slab) -> Any:
        return _elementwise(lambda builder, x, y: getattr(builder, instruction)(x, y, flags=["contract"]), a, b)

    type_callable(symbol)(lambda _: lambda a, b: typed(a, b)[0] if isinstance(a, Slab) else None)
    lower_builtin(symbol, Slab, Slab)(lambda *call: typed(*call[2].args)[1](*call))


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
