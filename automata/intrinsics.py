"""What the helpers of `automata.jit` become in compiled code."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from automata.jit import prefetch, select, unsigned


def _select_instruction(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        choice = builder.select(*arguments)
        # Without this mark LLVM turns the select back into a branch.
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return if_true(types.boolean, if_true, if_true), emit


def _prefetch_instruction(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        word = cgutils.int32_t
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        call = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for_reading, into_every_cache, as_data = word(0), word(3), word(1)
        builder.call(call, [address, for_reading, into_every_cache, as_data])
        return context.get_dummy_value()

    return types.void(array, types.int64), emit


def _implement(helper: Callable[..., Any], implementation: Callable[..., Any]) -> None:
    overload(helper, strict=False, inline="always")(lambda *_: implementation)


_select = intrinsic(_select_instruction)
_prefetch = intrinsic(_prefetch_instruction)
_implement(unsigned, lambda index: np.uint64(index))
_implement(select, lambda condition, if_true, if_false: _select(condition, if_true, if_false))
_implement(prefetch, lambda array, index: _prefetch(array, index))
