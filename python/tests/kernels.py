"""Small Triton kernels, compiled with no GPU."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

GFX942 = GPUTarget("hip", "gfx942", 64)


@triton.jit
def matmul(a, b, c, depth, ROWS: tl.constexpr, COLUMNS: tl.constexpr, STEP: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    columns = tl.arange(0, COLUMNS)
    steps = tl.arange(0, STEP)
    a += rows[:, None] * depth + steps[None, :]
    b += columns[None, :] * depth + steps[:, None]
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for _ in range(depth // STEP):
        total = tl.dot(tl.load(a), tl.load(b), total)
        a += STEP
        b += STEP
    tl.store(c + rows[:, None] * COLUMNS + columns[None, :], total)


@triton.jit
def product(a, b, c, ROWS: tl.constexpr, COLUMNS: tl.constexpr, STEP: tl.constexpr):
    rows = tl.arange(0, ROWS)[:, None]
    columns = tl.arange(0, COLUMNS)[None, :]
    steps = tl.arange(0, STEP)
    left = tl.load(a + rows * STEP + steps[None, :])
    right = tl.load(b + columns * STEP + steps[:, None])
    tl.store(c + rows * COLUMNS + columns, tl.dot(left, right))


@triton.jit
def double(a, ROWS: tl.constexpr):
    a += tl.arange(0, ROWS)
    tl.store(a, tl.load(a) * 2)


@triton.jit
def total(a, c, depth, STEP: tl.constexpr):
    sums = tl.zeros((STEP,), tl.float32)
    for start in range(0, depth, STEP):
        sums += tl.load(a + start + tl.arange(0, STEP))
    tl.store(c + tl.arange(0, STEP), sums)


def build(kernel=matmul, target=GFX942, **options):
    types = {"a": "*fp16", "b": "*fp16", "c": "*fp32", "depth": "i32"}
    signature = {name: types.get(name, "constexpr") for name in kernel.arg_names}
    sizes = {name: size for name, size in {"ROWS": 256, "COLUMNS": 128, "STEP": 64}.items() if name in signature}
    aligned = {(position,): [["tt.divisibility", 16]] for position, name in enumerate(signature) if name in types}
    return triton.compile(ASTSource(kernel, signature, sizes, aligned), target=target, options=options)
