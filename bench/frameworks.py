#!/usr/bin/env python3
"""Times PyTorch's or JAX's transpose: frameworks.py torch|jax DTYPE:ROWSxCOLS... prints each one's µs."""

import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

TYPES = {"u8": "uint8", "f16": "float16", "f32": "float32", "f64": "float64"}
CALLS = 40

# A call that queues one transpose, and one that waits for what the first gave.
Queue = tuple[Callable[[], Any], Callable[[Any], Any]]


def torch_transpose(dtype: str, shape: list[int]) -> Queue:
    torch = importlib.import_module("torch")
    matrix = (torch.rand(shape, device="cuda") * 255).to(getattr(torch, dtype))
    out = matrix.t().contiguous()
    return lambda: out.copy_(matrix.t()), lambda _: torch.cuda.synchronize()


def jax_transpose(dtype: str, shape: list[int]) -> Queue:
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    matrix = (jax.random.uniform(jax.random.key(1), shape, "float32") * 255).astype(dtype)
    transpose = jax.jit(jax.numpy.transpose)
    return lambda: transpose(matrix), jax.block_until_ready


def microseconds(queue: Queue) -> float:
    """The best of four rounds, by the host's clock; the first also compiles."""
    call, wait = queue
    rounds = []
    for _ in range(4):
        start = time.perf_counter()
        for _ in range(CALLS):
            result = call()
        wait(result)
        rounds.append(time.perf_counter() - start)
    return min(rounds) / CALLS * 1e6


if __name__ == "__main__":
    prepare = {"torch": torch_transpose, "jax": jax_transpose}[sys.argv[1]]
    for cell in sys.argv[2:]:
        name, sides = cell.split(":")
        print(microseconds(prepare(TYPES[name], [int(side) for side in sides.split("x")])))
