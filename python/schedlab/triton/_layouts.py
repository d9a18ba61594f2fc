"""What the layouts of Triton's GPU IR say of a kernel's matrix instructions."""

import json
import math
import re

# Its depth, and its result's shape and layout.
DOT = re.compile(r"= tt\.dot(?:_scaled)? .*? : tensor<(?:\d+x)+?(\d+)x[a-z].* -> tensor<((?:\d+x)+)\w+, (#\w+)>")
WMMA_SHAPE = [16, 16]


def useful_share(ttgir: str) -> float:
    """Of the multiply-adds. Where a tile is too small for all the waves, several of them compute the same part."""
    layouts = dict(re.findall(r"^(#\w+) = (.*)", ttgir, re.MULTILINE))
    useful = 0.0
    done = 0.0
    for depth, sides, layout in DOT.findall(ttgir):
        shape = [int(side) for side in sides.rstrip("x").split("x")]
        multiply_adds = math.prod(shape) * int(depth)
        useful += multiply_adds
        done += multiply_adds * copies(layouts[layout], shape)
    # Inline assembly has no layouts.
    return useful / done if done else 1.0


def copies(layout: str, shape: list[int]) -> float:
    """How many waves compute each element of a result."""
    instruction = re.search(r"instrShape = \[(\d+), (\d+)", layout)
    rows, columns = map(int, instruction.groups()) if instruction else WMMA_SHAPE
    tiles = [*shape[:-2], shape[-2] / rows, shape[-1] / columns]
    if waves := re.search(r"amd_[a-z]+<.*warpsPerCTA = (\[.*?\])", layout):
        return math.prod(max(1.0, count / side) for count, side in zip(json.loads(waves[1]), tiles, strict=True))
    if bases := re.search(r"amd_[a-z]+<.*warp = (\[\[.*?\]\])", layout):
        # Each bit of a wave's number moves it by so many tiles. One that leaves the result, or stays, makes a copy.
        steps = json.loads(bases[1])
        moves = [any(0 < along < side for along, side in zip(step, tiles, strict=True)) for step in steps]
        return float(2 ** moves.count(False))
    return 1.0
