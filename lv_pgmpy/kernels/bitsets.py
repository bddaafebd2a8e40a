"""Sets of rows as bits, and the size of their intersection."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lv_pgmpy.kernels.compiling import inlined

WORDS_PER_BLOCK = 8
ROWS_PER_BLOCK = 64 * WORDS_PER_BLOCK
TILE, COUNT_BITS = 4, 16


def empty_bitsets(count: int, n_rows: int) -> np.ndarray:
    """Uninitialised room for `count` sets of rows, each a whole number of blocks that start on cache lines."""
    words = -(-n_rows // ROWS_PER_BLOCK) * WORDS_PER_BLOCK
    room = np.empty(count * words + WORDS_PER_BLOCK, dtype=np.uint64)
    start = -room.ctypes.data % 64 // 8
    return room[start : start + count * words].reshape(count, words)


def pack(members: np.ndarray, out: np.ndarray) -> None:
    """Write each row of a boolean matrix into a bitset."""
    packed, room = np.packbits(members, axis=1, bitorder="little"), out.view(np.uint8)
    room[:, : packed.shape[1]] = packed
    room[:, packed.shape[1] :] = 0


@inlined
def has_bit(sets: np.ndarray, i: int, member: int) -> bool:
    """Whether set `i` holds `member`."""
    return (sets[np.uint64(i), np.uint64(member >> 6)] >> np.uint64(member & 63)) & np.uint64(1) != 0


@intrinsic
def count_common(_: Any, a: Any, i: Any, b: Any, j: Any, first: Any, stop: Any) -> Any:
    """`count_common(a, i, b, j, first, stop)`: how many rows each of the `TILE` sets from `a[i]` on shares with `b[j]`
    in the blocks `first:stop`. The counts come packed in one word, `COUNT_BITS` each, so the span must be short.

    The loop is spelt in vectors because it runs for only a few blocks, and the one that LLVM would derive spends
    longer on its own set-up. LLVM lowers it to whatever the processor has.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        block = ir.VectorType(word, WORDS_PER_BLOCK)

        def blocks(position: int, further: int) -> Any:
            array = context.make_array(signature.args[position])(context, builder, args[position])
            start = builder.mul(builder.add(args[position + 1], word(further)), builder.extract_value(array.shape, 1))
            return builder.bitcast(builder.gep(array.data, [start]), block.as_pointer())

        def call(name: str, returns: Any, value: Any) -> Any:
            declared = cgutils.get_or_insert_function(builder.module, ir.FunctionType(returns, [block]), name)
            return builder.call(declared, [value])

        tile, other = [blocks(0, t) for t in range(TILE)], blocks(2, 0)
        totals = [cgutils.alloca_once_value(builder, block(None)) for _ in tile]
        with cgutils.for_range(builder, args[5], start=args[4]) as loop:
            right = builder.load(builder.gep(other, [loop.index]), align=8)
            for left, total in zip(tile, totals, strict=True):
                both = builder.and_(builder.load(builder.gep(left, [loop.index]), align=8), right)
                builder.store(builder.add(builder.load(total), call("llvm.ctpop.v8i64", block, both)), total)
        packed = block(None)
        for t, total in enumerate(totals):
            packed = builder.or_(packed, builder.shl(builder.load(total), block([t * COUNT_BITS] * WORDS_PER_BLOCK)))
        return call("llvm.vector.reduce.add.v8i64", word, packed)

    return types.int64(a, types.int64, b, types.int64, types.int64, types.int64), generate
