"""What the inner loops need from LLVM, and Numba has no spelling for."""

from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

_NEVER_ZERO = ir.Constant(ir.IntType(1), 1)


def _leading_zeros(_: Any, value: Any) -> Any:
    return value(value), lambda _, builder, __, args: builder.ctlz(args[0], _NEVER_ZERO)


def _trailing_zeros(_: Any, value: Any) -> Any:
    return value(value), lambda _, builder, __, args: builder.cttz(args[0], _NEVER_ZERO)


def _choose(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        select = builder.select(*args)
        select.set_metadata("unpredictable", builder.module.add_metadata([]))
        return select

    return if_true(condition, if_true, if_true), emit


def _borrowed(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        view = context.make_helper(builder, array, args[0])
        return builder.insert_value(args[0], ir.Constant(view.meminfo.type, None), 0)

    return array(array), emit


leading_zeros = intrinsic(_leading_zeros)
trailing_zeros = intrinsic(_trailing_zeros)
choose = intrinsic(_choose)
"""A conditional move. LLVM would make a branch of a plain ``if``, and mispredict half of them."""
borrowed = intrinsic(_borrowed)
"""The array without its reference count, which each inlined call would update atomically.

Take it only of an argument, which the caller keeps alive.
"""
