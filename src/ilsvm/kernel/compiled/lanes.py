"""A vector of single-precision numbers for numba, which stays in the processor's registers.

numba's own vectoriser takes one loop at a time, and passes every partial sum through memory. With
these vectors a tile is several times faster. LLVM splits them to fit any processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 64
_FLOATS, _INTS = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.IntType(32)))


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _vectors(context: Any, builder: Any, kinds: Any, values: Any) -> list:
    """A scalar fills every lane."""

    def spread(kind: Any, value: Any) -> Any:
        scalar = context.cast(builder, value, kind, types.float32)
        first = builder.insert_element(_FLOATS(None), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTS(None))

    return [v if kind == _LANES else spread(kind, v) for kind, v in zip(kinds, values, strict=True)]


def _lanewise(emit: Callable, returns: Any = _LANES) -> Callable:
    """A function for compiled code, from one that emits LLVM for a builder and some vectors."""

    def typed(*kinds: Any) -> tuple:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(builder, *_vectors(context, builder, signature.args, values))

        return returns(*kinds), generate

    arities = (
        lambda _, a: typed(a),
        lambda _, a, b: typed(a, b),
        lambda _, a, b, c: typed(a, b, c),
    )
    return intrinsic(arities[emit.__code__.co_argcount - 2])


def _llvm(builder: Any, name: str, vector: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), [vector]
    )


def _total(builder: Any, vector: Any) -> Any:
    for half in (LANES >> shift for shift in range(1, LANES.bit_length())):
        turned = _INTS([(lane + half) % LANES for lane in range(LANES)])
        vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, turned))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _two_to(builder: Any, whole: Any) -> Any:
    exponent = builder.add(builder.fptosi(whole, _INTS), _INTS([127] * LANES))
    return builder.bitcast(builder.shl(exponent, _INTS([23] * LANES)), _FLOATS)


def _where(relation: str) -> Callable:
    return _lanewise(
        lambda builder, a, b, c: builder.select(
            builder.fcmp_ordered(relation, a, b), c, _FLOATS(None)
        )
    )


def _zipped(first: int) -> Callable:
    """a[first], b[first], a[first + 1], b[first + 1], and so on."""
    order = _INTS([first + lane // 2 + lane % 2 * LANES for lane in range(LANES)])
    return _lanewise(lambda builder, a, b: builder.shuffle_vector(a, b, order))


lanes = _lanewise(lambda builder, a: a)
zip_first_halves, zip_second_halves = _zipped(0), _zipped(LANES // 2)
absolute = _lanewise(lambda builder, a: _llvm(builder, "fabs", a))
root = _lanewise(lambda builder, a: _llvm(builder, "sqrt", a))
floor = _lanewise(lambda builder, a: _llvm(builder, "floor", a))
larger = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
two_to = _lanewise(_two_to)  # of whole numbers from −126 up
total = _lanewise(_total, types.float32)
if_equal, if_unequal, if_above = map(_where, ("==", "!=", ">"))  # f(a, b, c) is c there, else 0


def _arithmetic(name: str, instruction: str) -> None:
    apply = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for operation in (getattr(operator, name), getattr(operator, f"i{name}")):
        overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if _LANES in (a, b) else None)


for _pair in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _arithmetic(*_pair)


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, index = signature.args[0], cgutils.unpack_tuple(builder, values[1])
    array = context.make_array(kind)(context, builder, values[0])
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, array, index), _FLOATS.as_pointer()
    )


def _is_packed(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


def _load(_: Any, array: Any, index: Any) -> Any:
    """The numbers from `index` on. Nothing checks that the array holds so many."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values), align=4)

    return (_LANES(array, index), generate) if _is_packed(array) else None


def _store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _pointer(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    return (types.none(array, index, vector), generate) if _is_packed(array) else None


load: Callable = intrinsic(_load)
store: Callable = intrinsic(_store)
