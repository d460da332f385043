"""Run one kernel two ways: as plain Python when the job is small, compiled when it is large.

Importing Numba takes longer than most small jobs, so nothing here imports it until a kernel is
first compiled.
"""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

INTERPRETED_STEPS = 200_000
"""Inner-loop steps that plain Python does in about the time that Numba takes to load."""

_options: dict[Callable[..., Any], dict[str, Any]] = {}
_unregistered: list[Callable[..., Any]] = []
_steps_so_far: dict[Callable[..., Any], float] = {}
_registering = threading.Lock()


def kernel(function: Function) -> Function:
    """Mark a function as one that can be compiled, or called from compiled code."""
    return kernel_with()(function)


def kernel_with(**options: Any) -> Callable[[Function], Function]:
    """Like `kernel`, with Numba options such as ``fastmath=True`` or ``forceinline=True``."""

    def mark(function: Function) -> Function:
        _options[function] = {"error_model": "numpy", **options}
        _unregistered.append(function)
        return function

    return mark


def compiled(function: Function) -> Function:
    """Return the machine-code version of a kernel, cached on disk where that is possible."""
    return cast(Function, _compile(function))


def worth_compiling(function: Callable[..., Any], steps: float) -> bool:
    """Say whether a call of about ``steps`` inner-loop steps should run compiled.

    Steps add up over calls, so a loop over many small jobs soon runs compiled too.
    """
    _steps_so_far[function] = total = _steps_so_far.get(function, 0) + steps
    return total > INTERPRETED_STEPS


def sized(function: Function, steps: float) -> Function:
    """Return the kernel, compiled or not, as suits a call of about ``steps`` inner-loop steps."""
    return compiled(function) if worth_compiling(function, steps) else function


@functools.cache
def _compile(function: Callable[..., Any]) -> Any:
    import numba
    from numba.extending import register_jitable

    import automata.intrinsics  # noqa: F401  (teaches Numba the helpers below)

    with _registering:
        while _unregistered:
            helper = _unregistered.pop()
            register_jitable(**_options[helper])(helper)
    build = functools.partial(numba.njit, function, nogil=True, **_options[function])
    try:
        return build(cache=True)
    except RuntimeError:  # a read-only install with no writable home has nowhere to cache
        return build()


Value = TypeVar("Value")


def unsigned(index: Any) -> Any:
    """Promise that an index is not negative, which spares compiled code a wrap-around test."""
    return index


def select(condition: Any, if_true: Value, if_false: Value) -> Value:
    """Choose with no branch, for conditions that the processor cannot predict."""
    return if_true if condition else if_false


def prefetch(array: Any, index: Any) -> None:
    """Hint that ``array[index]`` is needed soon. The index may be out of range."""
