"""Packs: 64 bytes of floats held in registers, for kernels that LLVM does not vectorise well.

A pack is 16 float32 or 8 float64 values. LLVM splits it into whatever registers the CPU has.
Arithmetic also takes plain floats, so that one kernel can serve both. These are single
instructions, not kernels; after changing one, delete numba's cache.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

PACK_BITS = 512
_INVERSE_ROOT = 0x5FE6EB50C7B537A9  # less half the bits of a float64 x, it is x ** -0.5 within 4%


class _Pack(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.count = PACK_BITS // dtype.bitwidth
        super().__init__(name=f"Pack({dtype})")


@register_model(_Pack)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: _Pack) -> None:
        element = manager.lookup(pack.dtype).get_value_type()
        super().__init__(manager, pack, ir.VectorType(element, pack.count))


def _address(context: Any, builder: Any, kind: Any, of: Any, array: Any, index: Any) -> Any:
    fields = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(getattr(of, "count", 1) - 1))):
            cgutils.do_boundscheck(context, builder, end, fields.nitems)
    pointer = builder.gep(fields.data, [index], inbounds=True)
    return builder.bitcast(pointer, context.get_value_type(of).as_pointer())


def _llvm(builder: Any, name: str, of: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(arguments[0].type, [each.type for each in arguments])
    suffix = f"v{of.count}f{of.dtype.bitwidth}" if isinstance(of, _Pack) else f"f{of.bitwidth}"
    full_name = f"llvm.{name}.{suffix}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), arguments)


def _repeat(context: Any, builder: Any, of: Any, value: Any) -> Any:
    if not isinstance(of, _Pack):
        return value
    empty = context.get_value_type(of)(ir.Undefined)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), of.count)(None))


@intrinsic
def _load(_: Any, array: Any, index: Any) -> Any:
    pack = _Pack(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, pack, *arguments), align=4)

    return pack(array, types.intp), emit


@intrinsic
def _store(_: Any, array: Any, index: Any, pack: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, pack, *arguments[:2]), 4)

    return types.void(array, types.intp, _Pack(array.dtype)), emit


def _nth(context: Any, builder: Any, kind: Any, of: Any, array: Any, index: Any) -> Any:
    position = builder.mul(index, index.type(getattr(of, "count", 1)))
    return _address(context, builder, kind, of, array, position)


@intrinsic
def _fetch(_: Any, array: Any, index: Any, single: Any) -> Any:
    of = _Pack(array.dtype) if single == types.none else array.dtype

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_nth(context, builder, array, of, *arguments[:2]), align=4)

    return of(array, types.intp, single), emit


@intrinsic
def _put(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _nth(context, builder, array, of, *arguments[:2]), 4)

    of = _Pack(array.dtype) if isinstance(value, _Pack) else array.dtype
    return types.void(array, types.intp, of), emit


@intrinsic
def _splat(_: Any, value: Any) -> Any:
    pack = _Pack(value)
    return pack(value), lambda context, builder, _, one: _repeat(context, builder, pack, *one)


@intrinsic
def _like(_: Any, model: Any, value: Any) -> Any:
    signature = model(model, getattr(model, "dtype", model))
    return signature, lambda context, builder, _, two: _repeat(context, builder, model, two[1])


@intrinsic
def _above(_: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return a(a, a, a, a), emit


@intrinsic
def _least(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments), *arguments)

    return a(a, a), emit


@intrinsic
def _any_above(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = builder.bitcast(builder.fcmp_ordered(">", *arguments), ir.IntType(a.count))
        return builder.icmp_unsigned("!=", lanes, lanes.type(0))

    return types.boolean(a, a), emit


@intrinsic
def _total(_: Any, pack: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, count = arguments[0], pack.count
        while count := count // 2:
            kind = ir.VectorType(ir.IntType(32), count)
            halves = (kind(list(range(start, start + count))) for start in (0, count))
            values = builder.fadd(*[builder.shuffle_vector(values, values, h) for h in halves])
        return builder.extract_element(values, ir.IntType(32)(0))

    return pack.dtype(pack), emit


@intrinsic
def _fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    return a(a, a, a), lambda context, builder, signature, abc: _llvm(builder, "fmuladd", a, abc)


@intrinsic
def _root_by_products(_: Any, pack: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def number(value: float) -> Any:
            return square.type([value] * pack.count)

        def fma(*abc: Any) -> Any:
            return _llvm(builder, "fmuladd", pack, abc)

        [square], whole = arguments, ir.VectorType(ir.IntType(64), pack.count)
        halved = builder.lshr(builder.bitcast(square, whole), whole([1] * pack.count))
        inverse = builder.sub(whole([_INVERSE_ROOT] * pack.count), halved)
        inverse = builder.bitcast(inverse, square.type)
        for terms, last in (((3 / 8, 1 / 2), False), ((5 / 16, 3 / 8, 1 / 2), True)):
            guess = builder.fmul(square, inverse)
            error = fma(builder.fneg(guess), inverse, number(1.0))
            series = number(terms[0])  # of (1 - error) ** -0.5
            for term in terms[1:]:
                series = fma(series, error, number(term))
            mended = guess if last else inverse
            inverse = fma(builder.fmul(mended, error), series, mended)
        return inverse

    return pack(pack), emit


@intrinsic
def _less_product(_: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, abc: Any) -> Any:
        return _llvm(builder, "fmuladd", a, (builder.fneg(abc[1]), abc[2], abc[0]))

    return a(a, a, a), emit


@intrinsic
def _root(_: Any, a: Any) -> Any:
    return a(a), lambda context, builder, signature, one: _llvm(builder, "sqrt", a, one)


def _binary(name: str) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda context, builder, signature, ab: getattr(builder, name)(*ab)

    return intrinsic(typed)


#: ``load(array, i)`` reads the pack that starts at flat position i of a contiguous array.
load: Callable[..., Any] = _load
#: ``store(array, i, pack)`` writes it.
store: Callable[..., None] = _store
#: ``fetch(array, n, single)`` reads the n-th pack if `single` is None, and else the n-th float.
fetch: Callable[..., Any] = _fetch
#: ``put(array, n, value)`` writes the n-th pack or float.
put: Callable[..., None] = _put
#: ``like(model, x)`` is the number x as a pack or a float, whichever `model` is.
like: Callable[..., Any] = _like
#: ``above(a, b, yes, no)`` is `yes` where a > b, and `no` elsewhere.
above: Callable[..., Any] = _above
#: ``least(a, b)`` is the smaller of each two values.
least: Callable[..., Any] = _least
#: ``any_above(a, b)`` is whether a > b anywhere in two packs.
any_above: Callable[..., Any] = _any_above
#: ``splat(x)`` repeats a float.
splat: Callable[..., Any] = _splat
#: ``total(pack)`` sums its values.
total: Callable[..., Any] = _total
#: ``fma(a, b, c)`` is a * b + c.
fma: Callable[..., Any] = _fma
#: ``less_product(a, b, c)`` is a - b * c.
less_product: Callable[..., Any] = _less_product
add, subtract, multiply = map(_binary, ("fadd", "fsub", "fmul"))
root: Callable[..., Any] = _root
#: The square root of float64 packs to the last digit or two, without the divider.
root_by_products: Callable[..., Any] = _root_by_products
