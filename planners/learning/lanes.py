"""Sixteen float32 numbers that compiled code treats as one value.

LLVM's own vectoriser does poorly on rows as short as an automaton's, unless their length is fixed
at compile time. With this type one compiled kernel serves every size. It is portable LLVM IR.
Lanes take ``+ - * /`` with each other and with numbers; positions index flat float32 arrays.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_FIRST = ir.IntType(32)(0)
_FAST = ("fast",)
_MANTISSA_BITS = 23
_BITS_OF_ROOT_HALF = 0x3F3504F3


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _floats(value: float) -> Any:
    return ir.Constant(_FLOATS, [float(value)] * LANES)


def _ints(value: int) -> Any:
    return ir.Constant(_INTS, [value] * LANES)


def _as_lanes(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    single = builder.insert_element(_floats(0), number, _FIRST)
    return builder.shuffle_vector(single, single, _ints(0))


def _lanewise(instructions: Callable[..., Any]) -> Callable[..., Any]:
    """Return Numba's code generator for ``instructions(builder, *lanes)``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return instructions(builder, *(_as_lanes(context, builder, *pair) for pair in pairs))

    return emit


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _FLOATS.as_pointer())


def _load(typing: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _lanes(array, types.int64), emit


def _store(typing: Any, array: Any, position: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _as_lanes(context, builder, value, values[2])
        builder.store(lanes, _address(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    return types.void(array, types.int64, value), emit


def _add(builder: Any, left: Any, right: Any) -> Any:
    return builder.fadd(left, right, flags=_FAST)


def _subtract(builder: Any, left: Any, right: Any) -> Any:
    return builder.fsub(left, right, flags=_FAST)


def _multiply(builder: Any, left: Any, right: Any) -> Any:
    return builder.fmul(left, right, flags=_FAST)


def _divide(builder: Any, left: Any, right: Any) -> Any:
    return builder.fdiv(left, right, flags=("nnan",))  # "fast" would allow a rough reciprocal


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _fold(combine: Callable[..., Any]) -> Callable[..., Any]:
    def instructions(builder: Any, lanes: Any) -> Any:
        for stride in (8, 4, 2, 1):
            partners = ir.Constant(_INTS, [lane ^ stride for lane in range(LANES)])
            lanes = combine(builder, lanes, builder.shuffle_vector(lanes, lanes, partners))
        return builder.extract_element(lanes, _FIRST)

    return instructions


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    value = _floats(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        value = _add(builder, _multiply(builder, value, x), _floats(coefficient))
    return value


def _exp(builder: Any, x: Any) -> Any:
    """For -80 <= x <= 0: a power of two, put into the exponent's bits, times a short series."""
    doublings = _multiply(builder, x, _floats(1 / math.log(2)))
    whole = builder.fptosi(_subtract(builder, doublings, _floats(0.5)), _INTS)
    taken = _multiply(builder, builder.sitofp(whole, _FLOATS), _floats(math.log(2)))
    series = [1 / math.factorial(power) for power in range(5)]
    bits = builder.bitcast(_polynomial(builder, _subtract(builder, x, taken), series), _INTS)
    return builder.bitcast(builder.add(bits, builder.shl(whole, _ints(_MANTISSA_BITS))), _FLOATS)


def _log(builder: Any, x: Any) -> Any:
    """For normal x > 0: the exponent's bits, plus 2 artanh((m - 1) / (m + 1)) for the rest."""
    bits = builder.bitcast(x, _INTS)
    whole = builder.ashr(builder.sub(bits, _ints(_BITS_OF_ROOT_HALF)), _ints(_MANTISSA_BITS))
    rest = builder.bitcast(builder.sub(bits, builder.shl(whole, _ints(_MANTISSA_BITS))), _FLOATS)
    ratio = _divide(builder, _subtract(builder, rest, _floats(1)), _add(builder, rest, _floats(1)))
    series = _polynomial(builder, _multiply(builder, ratio, ratio), [2, 2 / 3, 2 / 5])
    taken = _multiply(builder, builder.sitofp(whole, _FLOATS), _floats(math.log(2)))
    return _add(builder, _multiply(builder, ratio, series), taken)


def _unary(instructions: Callable[..., Any], result: Any = _lanes) -> Any:
    return intrinsic(lambda typing, value: (result(value), _lanewise(instructions)))


def _define_operator(symbol: Callable[..., Any], instructions: Callable[..., Any]) -> None:
    type_callable(symbol)(lambda _: lambda left, right: _lanes if _lanes in (left, right) else None)
    for kinds in (_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType):
        lower_builtin(symbol, *kinds)(_lanewise(instructions))


load = intrinsic(_load)
store = intrinsic(_store)
spread = _unary(lambda builder, lanes: lanes)
exp = _unary(_exp)
log = _unary(_log)
total = _unary(_fold(_add), types.float32)
largest = _unary(_fold(_larger), types.float32)
larger = intrinsic(lambda typing, left, right: (_lanes(left, right), _lanewise(_larger)))

_define_operator(operator.add, _add)
_define_operator(operator.iadd, _add)
_define_operator(operator.sub, _subtract)
_define_operator(operator.mul, _multiply)
_define_operator(operator.truediv, _divide)
