"""Explicit vectors for kernels, as plain LLVM: it splits them to fit any processor.

Vectors take the usual operators, with a scalar on either side. Arithmetic keeps the element type, and
comparisons give masks. An index counts the elements of a C-contiguous array, whatever its shape.
Lane counts are constants. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.lanes))


def _instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    typed: Callable[..., Any] = intrinsic(prefer_literal=True)(definition)
    return typed


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, vector.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), vector.lanes), None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), context.get_value_type(vector).as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """One of LLVM's own functions, which are named after the type of their last argument."""
    kind = arguments[-1].type
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else kind
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), arguments)


@_instruction
def load(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    vector = Vector(array.dtype, lanes.literal_value)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, vector), align=1)

    return vector(array, types.intp, lanes), build


@_instruction
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, vector), align=1)

    return types.void(array, types.intp, Vector(array.dtype, vector.lanes)), build


@_instruction
def gather(typing: Any, array: Any, indices: Any) -> Any:
    vector = Vector(array.dtype, indices.lanes)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        result = ir.Constant(context.get_value_type(vector), ir.Undefined)
        for lane in map(ir.IntType(32), range(vector.lanes)):
            value = builder.load(builder.gep(data, [builder.extract_element(arguments[1], lane)]))
            result = builder.insert_element(result, value, lane)
        return result

    return vector(array, indices), build


@_instruction
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Harmless at any index."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, Vector(array.dtype, 1))
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), word(0), word(3), word(1)])

    return types.void(array, types.intp), build


@_instruction
def full(typing: Any, value: Any, dtype: Any, lanes: Any) -> Any:
    vector = Vector(dtype.instance_type, lanes.literal_value)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(context, builder, arguments[0], value, vector)

    return vector(value, dtype, lanes), build


@_instruction
def convert(typing: Any, vector: Any, dtype: Any) -> Any:
    """As a cast in C: floats are cut towards zero."""
    old, new = vector.dtype, dtype.instance_type
    if isinstance(old, types.Float):
        name = "fptosi"
    elif isinstance(new, types.Float):
        name = "sitofp" if old.signed else "uitofp"
    else:
        name = "trunc" if new.bitwidth < old.bitwidth else "sext" if old.signed else "zext"

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, name)(arguments[0], context.get_value_type(signature.return_type))

    return Vector(new, vector.lanes)(vector, dtype), build


@_instruction
def repeated_pair(typing: Any, array: Any, index: Any) -> Any:
    """Two neighbours of an int16 array, 16 times over: one side of `pair_products`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, Vector(types.int16, 2))
        pair = builder.load(builder.bitcast(address, ir.IntType(32).as_pointer()), align=2)
        pairs = _spread(context, builder, pair, types.int32, Vector(types.int32, 16))
        return builder.bitcast(pairs, context.get_value_type(signature.return_type))

    return Vector(types.int16, 32)(array, types.intp), build


@_instruction
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    vector = chosen if isinstance(chosen, Vector) else otherwise

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = (_spread(context, builder, arguments[at], signature.args[at], vector) for at in (1, 2))
        return builder.select(arguments[0], *values)

    return vector(mask, chosen, otherwise), build


@_instruction
def bits(typing: Any, mask: Any) -> Any:
    """A mask as a number; lane 0 is its lowest bit."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), build


@_instruction
def pair_products(typing: Any, left: Any, right: Any) -> Any:
    """Of 16-bit lanes: left[2i] × right[2i] + left[2i + 1] × right[2i + 1] as int32, which is one instruction."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide, half = (ir.VectorType(ir.IntType(32), lanes) for lanes in (left.lanes, left.lanes // 2))
        products = builder.mul(*(builder.sext(argument, wide) for argument in arguments))
        picks = (ir.Constant(half, list(range(start, left.lanes, 2))) for start in (0, 1))
        return builder.add(*(builder.shuffle_vector(products, products, pick) for pick in picks))

    return Vector(types.int32, left.lanes // 2)(left, right), build


def _unary(name: str, *leading: Any, reduces: bool = False) -> Callable[..., Any]:
    def definition(typing: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _call(builder, name, context.get_value_type(signature.return_type), *leading, arguments[0])

        return (value.dtype if reduces else value)(value), build

    return _instruction(definition)


root, magnitude, popcount = _unary("sqrt"), _unary("fabs"), _unary("ctpop")
integer_sum = _unary("vector.reduce.add", reduces=True)
integer_min = _unary("vector.reduce.smin", reduces=True)


@_instruction
def float_sum(typing: Any, vector: Any) -> Any:
    """The lanes are added in whatever order is quickest."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = context.get_constant(vector.dtype, -0.0)
        total = _call(builder, "vector.reduce.fadd", zero.type, zero, arguments[0])
        total.fastmath.add("reassoc")
        return total

    return vector.dtype(vector), build


def _define(function: Any, apply: Callable[[Any, Any, Any, Any], Any], gives_mask: bool = False) -> None:
    @type_callable(function)  # type: ignore[untyped-decorator]
    def typed(context: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            vectors = {kind for kind in (left, right) if isinstance(kind, Vector)}
            if len(vectors) != 1:
                return None
            (vector,) = vectors
            return Vector(types.boolean, vector.lanes) if gives_mask else vector

        return result

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = next(kind for kind in signature.args if isinstance(kind, Vector))
        pairs = zip(arguments, signature.args, strict=True)
        return apply(builder, vector.dtype, *(_spread(context, builder, *pair, vector) for pair in pairs))

    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(build)


def _arithmetic(name: str) -> Callable[[Any, Any, Any, Any], Any]:
    return lambda builder, dtype, *pair: getattr(builder, "f" * isinstance(dtype, types.Float) + name)(*pair)


def _comparison(sign: str) -> Callable[[Any, Any, Any, Any], Any]:
    def compare(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        if isinstance(dtype, types.Float):
            return builder.fcmp_ordered(sign, left, right)
        return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(sign, left, right)

    return compare


def _choice(sign: str) -> Callable[[Any, Any, Any, Any], Any]:
    return lambda builder, dtype, *pair: builder.select(_comparison(sign)(builder, dtype, *pair), *pair)


def minimum(left: Any, right: Any) -> Any:
    """Lane by lane, inside kernels."""


def maximum(left: Any, right: Any) -> Any:
    """Lane by lane, inside kernels."""


_define(minimum, _choice("<"))
_define(maximum, _choice(">"))
for _name, _functions in {
    "add": (operator.add, operator.iadd),
    "sub": (operator.sub,),
    "mul": (operator.mul,),
    "div": (operator.truediv,),
    "and_": (operator.and_,),
    "or_": (operator.or_,),
    "lshr": (operator.rshift,),
}.items():
    for _function in _functions:
        _define(_function, _arithmetic(_name))
for _sign, _function in {"==": operator.eq, "<": operator.lt, ">": operator.gt, ">=": operator.ge}.items():
    _define(_function, _comparison(_sign), gives_mask=True)
