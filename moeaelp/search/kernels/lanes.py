"""Lanes, a numba type for 16 numbers that the processor works on at once, and its decorators.

numba's automatic vectoriser cannot keep a block of sums in registers, and it widens 32-bit
integers to 64. A `Lanes` value holds float32, uint32 or truth values, takes Python's operators,
and mixes with scalars. It is a plain LLVM vector, so it compiles for any processor.
Its functions exist only inside kernels, and check no bounds.

This is the only file that uses parts of numba which may change without notice: the low-level
extension interface, the options below, and the names of cache files.
"""

import hashlib
import operator
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numba
from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from moeaelp.jit import cached

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise ImportError("NUMBA_DISABLE_JIT is set")

_PLATFORM = f"{numba.__version__} {sys.version_info[:2]} {binding.get_host_cpu_name()}"
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_FINGERPRINT = hashlib.sha256(_SOURCES + _PLATFORM.encode()).hexdigest()[:10]

# Division by zero gives inf or NaN, as in NumPy, so that loops hold no hidden branch. Nothing here
# allocates, so no references to arrays need counting.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_INLINED: dict[str, Any] = {"no_cpython_wrapper": True, "forceinline": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It is cached on disk and releases the GIL.

    numba notices a change only in the function's own file. It names cache files after the
    function, so a fingerprint of all kernel files in that name keeps callers from going stale.
    """
    function.__qualname__ += f"_{_FINGERPRINT}"
    return cached(function, nogil=True, **_OPTIONS)


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return numba.njit(**_OPTIONS, **_INLINED)(function)


def is_ready(compiled: Any) -> bool:
    """Whether a kernel is in this process or in numba's disk cache. Loads nothing."""
    folder, pattern = compiled.stats.cache_path, f"*.{compiled.__name__}_{_FINGERPRINT}-*.nbc"
    return bool(compiled.signatures or (folder and any(Path(folder).glob(pattern))))


WIDTH = 16

Lanes: TypeAlias = Any
# Kernels call an intrinsic without its first parameter, which numba's annotations do not allow.
intrinsic: Callable[[Any], Any] = extending.intrinsic

_INDEX = ir.IntType(32)
_ELEMENTS = {types.float32: ir.FloatType(), types.uint32: _INDEX, types.boolean: ir.IntType(1)}


class LanesType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"Lanes({element})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, _vector(lanes))


_FLOATS, _WORDS, _MASK = (LanesType(element) for element in _ELEMENTS)


def _vector(lanes: LanesType) -> ir.VectorType:
    return ir.VectorType(_ELEMENTS[lanes.element], WIDTH)


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: LanesType) -> Any:
    """`value` as `lanes`: a scalar is converted and copied into every lane."""
    if isinstance(given, LanesType):
        return value
    scalar = context.cast(builder, value, given, lanes.element)
    first = builder.insert_element(_vector(lanes)(ir.Undefined), scalar, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


def _llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, values)


def _define(function: Any, emit: dict[LanesType, Callable[..., Any]], result: Any = None) -> None:
    """Teach numba a function of two operands, of which at least one is Lanes."""

    def lanes_of(operands: Any) -> LanesType | None:
        kinds = {operand for operand in operands if not isinstance(operand, types.Number)}
        return kinds.pop() if len(kinds) == 1 and kinds <= emit.keys() else None

    @type_callable(function)
    def _typer(context: Any) -> Any:
        return lambda a, b: lanes_of((a, b)) and (result or lanes_of((a, b)))

    @lower_builtin(function, LanesType, LanesType)
    @lower_builtin(function, LanesType, types.Number)
    @lower_builtin(function, types.Number, LanesType)
    def _lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes: Any = lanes_of(signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit[lanes](builder, *(_spread(context, builder, *pair, lanes) for pair in pairs))


def _fusable(name: str) -> Callable[..., Any]:
    """A float operation that LLVM may join with its neighbour into a fused multiply-add."""
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",))


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


def _choice(sign: str) -> Callable[..., Any]:
    """min or max, which gives its second operand if either is NaN."""
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


_B = ir.IRBuilder
_define(operator.add, {_FLOATS: _fusable("fadd"), _WORDS: _B.add})
_define(operator.iadd, {_FLOATS: _fusable("fadd"), _WORDS: _B.add})
_define(operator.sub, {_FLOATS: _fusable("fsub"), _WORDS: _B.sub})
_define(operator.mul, {_FLOATS: _fusable("fmul"), _WORDS: _B.mul})
_define(operator.truediv, {_FLOATS: _B.fdiv})
_define(operator.and_, {_WORDS: _B.and_, _MASK: _B.and_})
_define(operator.or_, {_WORDS: _B.or_})
_define(operator.xor, {_WORDS: _B.xor})
_define(operator.lshift, {_WORDS: _B.shl})
_define(operator.rshift, {_WORDS: _B.lshr})
_define(operator.eq, {_WORDS: lambda builder, a, b: builder.icmp_unsigned("==", a, b)}, _MASK)
_define(operator.lt, {_FLOATS: _comparison("<")}, _MASK)
_define(operator.gt, {_FLOATS: _comparison(">")}, _MASK)
_define(min, {_FLOATS: _choice("<")})
_define(max, {_FLOATS: _choice(">")})


def _unary(given: LanesType, result: Any, emit: Callable[..., Any]) -> Any:
    def typer(typing: Any, lanes: Any) -> Any:
        if lanes != given:
            return None
        return result(lanes), lambda context, builder, _, values: emit(builder, values[0])

    return intrinsic(typer)


def _any(builder: Any, mask: Any) -> Any:
    packed = builder.bitcast(mask, ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", packed, packed.type(0))


def _count(builder: Any, mask: Any) -> Any:
    packed = builder.bitcast(mask, ir.IntType(WIDTH))
    return builder.ctpop(builder.zext(packed, ir.IntType(64)))


def _shift(builder: Any, lanes: Any) -> Any:
    return _pick(builder, lanes.type(None), lanes, list(range(WIDTH - 1, 2 * WIDTH - 1)))


sqrt = _unary(_FLOATS, _FLOATS, lambda b, x: _llvm(b, f"sqrt.v{WIDTH}f32", x.type, x))
to_bits = _unary(_FLOATS, _WORDS, lambda b, x: b.bitcast(x, _vector(_WORDS)))
from_bits = _unary(_WORDS, _FLOATS, lambda b, x: b.bitcast(x, _vector(_FLOATS)))
# These two read and write a word as a signed integer; `to_integer` rounds towards zero.
to_integer = _unary(_FLOATS, _WORDS, lambda b, x: b.fptosi(x, _vector(_WORDS)))
from_integer = _unary(_WORDS, _FLOATS, lambda b, x: b.sitofp(x, _vector(_FLOATS)))
shifted = _unary(_FLOATS, _FLOATS, _shift)  # each lane takes the one before it, and the first 0
any_lane = _unary(_MASK, types.boolean, _any)
count_lanes = _unary(_MASK, types.int64, _count)


@intrinsic
def repeat(typing: Any, number: Any) -> Any:
    """A number, as float32, in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], number, _FLOATS)

    return _FLOATS(number), emit


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """As `numpy.where`, on float lanes or scalars."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], (chosen, other), strict=True)
        return builder.select(values[0], *(_spread(context, builder, *p, _FLOATS) for p in pairs))

    return _FLOATS(mask, chosen, other), emit


def _address(context: Any, builder: Any, signature: Any, values: Any, offset: Any = None) -> Any:
    """The address of an element of the first argument, by default that which the second names."""
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    if offset is None:
        offset = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(data, [offset])


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """`array.flat[offset : offset + WIDTH]` of a contiguous array."""
    lanes = LanesType(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _vector(lanes).as_pointer()), align=4)

    return lanes(array, offset), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """`array.flat[offset : offset + WIDTH] = lanes` for a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=4)

    return types.none(array, offset, lanes), emit


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start to bring `array.flat[offset]` into the cache, for a load or store soon after."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        to_read, nearest_cache, is_data = _INDEX(0), _INDEX(3), _INDEX(1)
        _llvm(builder, "prefetch.p0", ir.VoidType(), address, to_read, nearest_cache, is_data)

    return types.none(array, offset), emit


@intrinsic
def store_pairs(typing: Any, array: Any, offset: Any, low: Any, high: Any) -> Any:
    """Fill 16 elements of a 64-bit array with the bits of `high` above those of `low`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        order = [half * WIDTH + lane for lane in range(WIDTH) for half in (0, 1)]
        pairs = _pick(builder, values[2], values[3], order)
        address = _address(context, builder, signature, values)
        builder.store(pairs, builder.bitcast(address, pairs.type.as_pointer()), align=8)

    return types.none(array, offset, low, high), emit


@intrinsic
def load_columns(typing: Any, table: Any, starts: Any, column: Any) -> Any:
    """Four neighbouring columns, from `column` on, of the 16 rows at the flat offsets `starts`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        quad = ir.VectorType(ir.FloatType(), 4).as_pointer()
        base = _address(context, builder, signature, values, values[2])
        pieces = []
        for lane in range(WIDTH):
            start = builder.zext(builder.extract_element(values[1], _INDEX(lane)), values[2].type)
            pieces.append(builder.load(builder.bitcast(builder.gep(base, [start]), quad), align=4))
        # Four 4 × 4 transposes side by side: no shuffle leaves its own group of four lanes.
        a, b, c, d = (_join(builder, pieces[first::4]) for first in range(4))
        ab, cd = (_zip_quads(builder, *pair, (0, WIDTH, 1, WIDTH + 1)) for pair in ((a, b), (c, d)))
        columns = [
            lanes
            for pair in zip(ab, cd, strict=True)
            for lanes in _zip_quads(builder, *pair, (0, 1, WIDTH, WIDTH + 1))
        ]
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(_FLOATS, 4)(table, starts, types.intp), emit


def _zip_quads(builder: Any, a: Any, b: Any, pattern: tuple[int, ...]) -> list[Any]:
    """Mix the first, and then the last, two lanes of every four of `a` and `b`."""
    return [
        _pick(builder, a, b, [quad + half + i for quad in range(0, WIDTH, 4) for i in pattern])
        for half in (0, 2)
    ]


def _join(builder: Any, pieces: list[Any]) -> Any:
    if len(pieces) == 1:
        return pieces[0]
    half = len(pieces) // 2
    a, b = _join(builder, pieces[:half]), _join(builder, pieces[half:])
    return _pick(builder, a, b, list(range(2 * a.type.count)))


def _pick(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    """The lanes at `order` of `a` followed by `b`."""
    return builder.shuffle_vector(a, b, ir.VectorType(_INDEX, len(order))(order))
