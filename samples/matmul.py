"""Compiles a Triton matmul for gfx942 into Triton's cache, with no GPU. A launch on a GPU leaves the same files."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def matmul(a, b, c, depth, width, TILE: tl.constexpr, STEP: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    steps = tl.arange(0, STEP)
    a += rows[:, None] * depth + steps[None, :]
    b += columns[None, :] * depth + steps[:, None]
    total = tl.zeros((TILE, TILE), tl.float32)
    for _ in range(depth // STEP):
        total = tl.dot(tl.load(a), tl.load(b), total)
        a += STEP
        b += STEP
    tl.store(c + rows[:, None] * width + columns[None, :], total)


def main() -> None:
    signature = {"a": "*fp16", "b": "*fp16", "c": "*fp32", "depth": "i32", "width": "i32"}
    constants = {"TILE": 128, "STEP": 64}
    aligned = {(position,): [["tt.divisibility", 16]] for position in range(len(signature))}
    source = ASTSource(matmul, signature | dict.fromkeys(constants, "constexpr"), constants, aligned)
    triton.compile(source, target=GPUTarget("hip", "gfx942", 64), options={"num_warps": 4})


if __name__ == "__main__":
    main()
