"""Compile a kernel to machine code with Numba, which no other module imports."""

import ctypes
import re
import threading
from collections.abc import Callable
from functools import reduce
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, register_jitable, type_callable

from sondecast.grib.jit import (
    Array,
    Kind,
    choose,
    count_ones,
    deposit,
    leading_zeros,
    members_of,
    new_helpers,
    trailing_zeros,
    word_kinds,
)
from sondecast.grib.kernel_cache import ENTRY, target_machine

# With no reference counts and no wrappers, the code needs nothing of Numba's to run.
_OPTIONS = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_CALLED = re.compile(r"^declare [^@]*@\"?(?!llvm\.)([\w.]+)", re.MULTILINE)
_NEVER_ZERO = ir.Constant(ir.IntType(1), 1)
_STATUS, _WORD, _WORDS = ir.IntType(32), ir.IntType(64), ir.IntType(64).as_pointer()
# The words of NumPy's PyArrayObject, which its binary interface fixes.
_DATA, _SHAPE, _STRIDES = (object.__basicsize__ // 8 + words for words in (0, 2, 3))

_registering = threading.Lock()


def machine_code(
    function: Callable[..., Any], kinds: tuple[Kind, ...], result: Kind
) -> list[bytes]:
    """Return the object files of a function, and of the entry through which it is called."""
    with _registering:
        while new_helpers:
            helper, is_inlined = new_helpers.pop()
            register_jitable(forceinline=is_inlined, **_OPTIONS)(helper)
    signature = _type_of(result)(*map(_type_of, kinds))
    (compiled,) = numba.njit(signature, **_OPTIONS)(function).overloads.values()
    # LLVM would end the process on loading code that calls what is not there.
    for name in _CALLED.findall(compiled.library.get_llvm_str()):
        if not hasattr(ctypes.CDLL(None), name):
            raise TypeError(f"{function.__name__} calls {name}, which is not in the C library")
    _, _, (code, _) = compiled.library.serialize_using_object_code()
    entry = llvm.parse_assembly(str(_entry_to(compiled.fndesc.llvm_func_name, kinds)))
    return [code, target_machine().emit_object(entry)]


def _entry_to(name: str, kinds: tuple[Kind, ...]) -> ir.Module:
    """Write ``entry(words, result)``, which calls a function by Numba's convention.

    Each argument comes as a word, and an array as its object's address. Spreading them here takes
    a fraction of the time that ctypes would.
    """
    module = ir.Module()
    entry = ir.Function(module, ir.FunctionType(_STATUS, [_WORDS, _WORDS]), ENTRY)
    builder, (words, result) = ir.IRBuilder(entry.append_basic_block()), entry.args

    def read(start: Any, number: int, kind: Any = _WORD) -> Any:
        return builder.load(builder.bitcast(builder.gep(start, [_WORD(number)]), kind.as_pointer()))

    args = [result, builder.alloca(_WORD)]  # The second is room for an error.
    for number, kind in enumerate(word_kinds(kinds)):
        if not isinstance(kind, Array):
            args.append(read(words, number, ir.DoubleType() if kind is float else _WORD))
            args[-1] = builder.trunc(args[-1], ir.IntType(8)) if kind is bool else args[-1]
            continue
        array = read(words, number, _WORDS)
        data, shape, strides = (read(array, at, _WORDS) for at in (_DATA, _SHAPE, _STRIDES))
        shape, strides = ([read(it, n) for n in range(kind.dimensions)] for it in (shape, strides))
        owners, item_bytes = [_WORDS(None)] * 2, _WORD(np.dtype(kind.dtype).itemsize)
        args += [*owners, reduce(builder.mul, shape), item_bytes, data, *shape, *strides]
    function = ir.Function(module, ir.FunctionType(_STATUS, [it.type for it in args]), name)
    builder.ret(builder.call(function, args))
    return module


def _type_of(kind: Kind) -> Any:
    if kind is None:
        return types.none
    if isinstance(kind, Array):
        return types.Array(
            numba.from_dtype(np.dtype(kind.dtype)), kind.dimensions, "C", kind.readonly
        )
    if kind in _SCALARS:
        return _SCALARS[kind]
    members = [*map(_type_of, members_of(kind))]
    return types.BaseTuple.from_types(members, kind if isinstance(kind, type) else None)


def _instruction(function: Callable[..., Any], typer: Any, emit: Callable[..., Any]) -> None:
    """Have calls of a function typed by ``typer``, and replaced by what ``emit`` builds."""
    type_callable(function)(lambda _: typer)
    lower_builtin(function, types.VarArg(types.Any))(
        lambda _, builder, __, args: emit(builder, *args)
    )


def _choose(builder: Any, *args: Any) -> Any:
    select = builder.select(*args)
    select.set_metadata("unpredictable", builder.module.add_metadata([]))
    return select


def _deposit(builder: Any, bits: Any, mask: Any) -> Any:
    shape = ir.FunctionType(bits.type, [bits.type] * 2)
    return builder.call(
        builder.module.declare_intrinsic("llvm.x86.bmi.pdep.64", (), shape), [bits, mask]
    )


_instruction(leading_zeros, lambda word: word, lambda to, word: to.ctlz(word, _NEVER_ZERO))
_instruction(trailing_zeros, lambda word: word, lambda to, word: to.cttz(word, _NEVER_ZERO))
_instruction(count_ones, lambda word: word, lambda to, word: to.ctpop(word))
_instruction(deposit, lambda bits, _: bits(bits, bits), _deposit)
_instruction(choose, lambda condition, one, _: one(condition, one, one), _choose)
