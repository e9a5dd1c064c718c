"""Typical Triton kernels. Running this file writes their PTX beside it, and needs no GPU."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def grouped_tile(m: tl.int32, n: tl.int32, BM: tl.constexpr, BN: tl.constexpr):
    """Walks the tiles two rows at a time, so that neighbouring programs share operands in L2."""
    per_group = 2 * tl.cdiv(n, BN)
    first = tl.program_id(0) // per_group * 2
    height = tl.minimum(tl.cdiv(m, BM) - first, 2)
    within = tl.program_id(0) % per_group
    return (first + within % height) * BM, within // height * BN


@triton.jit
def tile_pointers(base, rows, columns, pitch):
    return base + rows[:, None] * pitch + columns[None, :]


@triton.jit
def matmul(
    c, a, b, m: tl.int32, n: tl.int32, k: tl.int32, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr
):
    """Multiplies a[m][k] by b[k][n], where no side need be a multiple of the tile's."""
    top, left = grouped_tile(m, n, BM, BN)
    rows, columns, depths = top + tl.arange(0, BM), left + tl.arange(0, BN), tl.arange(0, BK)
    from_a, from_b = tile_pointers(a, rows % m, depths, k), tile_pointers(b, depths, columns % n, n)
    total = tl.zeros((BM, BN), tl.float32)
    for front in range(0, k, BK):
        x = tl.load(from_a, mask=depths[None, :] < k - front, other=0.0)
        y = tl.load(from_b, mask=depths[:, None] < k - front, other=0.0)
        total = tl.dot(x, y, total)
        from_a += BK
        from_b += BK * n
    inside = (rows[:, None] < m) & (columns[None, :] < n)
    tl.store(tile_pointers(c, rows, columns, n), total.to(c.dtype.element_ty), mask=inside)


@triton.jit
def linear(
    c,
    a,
    b,
    n: tl.int32,
    k: tl.int32,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    SPLIT: tl.constexpr,
):
    """Multiplies a[m][k] by the transpose of b[n][k], the only layout that wgmma takes in every type."""
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    columns = tl.program_id(1) * BN + tl.arange(0, BN)
    total = tl.zeros((BM, BN), c.dtype.element_ty)
    for front in range(tl.program_id(2) * BK, k, SPLIT * BK):
        depths = front + tl.arange(0, BK)
        x, y = tl.load(tile_pointers(a, rows, depths, k)), tl.load(tile_pointers(b, columns, depths, k))
        total = tl.dot(x, y.T, total, out_dtype=c.dtype.element_ty)
    if SPLIT == 1:
        tl.store(tile_pointers(c, rows, columns, n), total)
    else:
        tl.atomic_add(tile_pointers(c, rows, columns, n), total, sem="relaxed")


@triton.jit
def described_tile(
    a, b, top, left, k: tl.int32, BM: tl.constexpr, BN: tl.constexpr, SPECIALISE: tl.constexpr
):
    """Computes a tile of a[m][k] times the transpose of b[n][k], which are tensor descriptors."""
    BK: tl.constexpr = a.block_shape[1]
    total = tl.zeros((BM, BN), tl.float32)
    for step in tl.range(tl.cdiv(k, BK), warp_specialize=SPECIALISE):
        total = tl.dot(a.load([top, step * BK]), b.load([left, step * BK]).T, total)
    return total.to(tl.float16)


@triton.jit
def matmul_descriptors(c, a, b, k: tl.int32, BM: tl.constexpr, BN: tl.constexpr):
    top, left = tl.program_id(0) * BM, tl.program_id(1) * BN
    c.store([top, left], described_tile(a, b, top, left, k, BM, BN, False))


@triton.jit
def matmul_specialised(
    c, a, b, m: tl.int32, n: tl.int32, k: tl.int32, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr
):
    """Makes its own descriptors, because Triton cannot split the host's among two warpgroups."""
    to_c = tl.make_tensor_descriptor(c, [m, n], [n, 1], [BM, BN])
    from_a = tl.make_tensor_descriptor(a, [m, k], [k, 1], [BM, BK])
    from_b = tl.make_tensor_descriptor(b, [n, k], [k, 1], [BN, BK])
    top, left = tl.program_id(0) * BM, tl.program_id(1) * BN
    to_c.store([top, left], described_tile(from_a, from_b, top, left, k, BM, BN, True))


@triton.jit
def matmul_own_descriptors(
    c, a, b, m: tl.int32, n: tl.int32, k: tl.int32, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr
):
    to_c = tl.make_tensor_descriptor(c, [m, n], [n, 1], [BM, BN])
    from_a = tl.make_tensor_descriptor(a, [m, k], [k, 1], [BM, BK])
    from_b = tl.make_tensor_descriptor(b, [n, k], [k, 1], [BN, BK])
    matmul_descriptors(to_c, from_a, from_b, k, BM, BN)


@triton.jit
def attend(total, peak, weight, scores, values):
    """Adds one block of keys to a running softmax, whose scores are in powers of two."""
    new_peak = tl.maximum(peak, tl.max(scores, 1))
    shares, decay = tl.exp2(scores - new_peak[:, None]), tl.exp2(peak - new_peak)
    total = tl.dot(shares.to(tl.float16), values, total * decay[:, None])
    return total, new_peak, weight * decay + tl.sum(shares, 1)


@triton.jit
def attention(
    out, q, k, v, n: tl.int32, scale: tl.float32, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr
):
    """Computes causal attention over tensors of [head][n][D]."""
    head = tl.program_id(1) * n * D
    rows, features = tl.program_id(0) * BM + tl.arange(0, BM), tl.arange(0, D)
    queries = tl.load(tile_pointers(q + head, rows, features, D))
    total = tl.zeros((BM, D), tl.float32)
    peak, weight = tl.full((BM,), float("-inf"), tl.float32), tl.zeros((BM,), tl.float32)
    for first in range(0, (tl.program_id(0) + 1) * BM, BN):
        columns = first + tl.arange(0, BN)
        keys = tl.load(tile_pointers(k + head, columns, features, D))
        scores = tl.dot(queries, keys.T) * (scale * 1.44269504)
        scores = tl.where(rows[:, None] >= columns[None, :], scores, float("-inf"))
        values = tl.load(tile_pointers(v + head, columns, features, D))
        total, peak, weight = attend(total, peak, weight, scores, values)
    tl.store(tile_pointers(out + head, rows, features, D), (total / weight[:, None]).to(tl.float16))


@triton.jit
def softmax(out, x, n: tl.int32, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + columns
    row = tl.load(x + at, mask=columns < n, other=float("-inf"))
    tl.store(out + at, tl.softmax(row), mask=columns < n)


@triton.jit
def layer_norm(out, x, gain, bias, n: tl.int32, epsilon: tl.float32, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at, inside = tl.program_id(0) * n + columns, columns < n
    row = tl.load(x + at, mask=inside, other=0.0).to(tl.float32)
    centred = tl.where(inside, row - tl.sum(row) / n, 0.0)
    normal = centred * tl.rsqrt(tl.sum(centred * centred) / n + epsilon)
    result = normal * tl.load(gain + columns, mask=inside) + tl.load(bias + columns, mask=inside)
    tl.store(out + at, result, mask=inside)


@triton.jit
def histogram(bins, x, n: tl.int32, BLOCK: tl.constexpr, BINS: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    counts = tl.histogram(tl.load(x + at, mask=at < n, other=0), BINS, mask=at < n)
    tl.atomic_add(bins + tl.arange(0, BINS), counts)


@triton.jit
def sort(out, x, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.sort(tl.load(x + at)))


@triton.jit
def cumsum(out, x, n: tl.int32, BLOCK: tl.constexpr):
    carry = 0
    for first in range(0, n, BLOCK):
        columns = first + tl.arange(0, BLOCK)
        at = tl.program_id(0) * n + columns
        values = tl.load(x + at, mask=columns < n, other=0)
        tl.store(out + at, carry + tl.cumsum(values), mask=columns < n)
        carry += tl.sum(values)


@dataclass
class Build:
    """One specialisation. A type ends in `:16` where the JIT would find its argument divisible by 16."""

    kernel: triton.JITFunction
    types: str
    constants: dict[str, int]
    targets: tuple[int, ...] = (80, 90)
    options: dict[str, int] = field(default_factory=dict)


def pointers(*elements: str) -> str:
    return " ".join(f"*{element}:16" for element in elements)


def descriptors(*boxes: str) -> str:
    return " ".join(f"tensordesc<fp16[{box}]>" for box in boxes)


def linear_build(result: str, operand: str, depth: int, split: int = 1, oldest: int = 80) -> Build:
    constants = {"BM": 64, "BN": 32, "BK": depth, "SPLIT": split}
    targets = tuple(target for target in (80, 90) if target >= oldest)
    return Build(linear, pointers(result, operand, operand) + " i32:16 i32:16", constants, targets)


TILE = {"BM": 64, "BN": 64, "BK": 32}
HALVES = pointers("fp16", "fp16", "fp16") + " i32:16 i32:16 i32:16"
BUILDS = {
    "matmul": Build(matmul, HALVES, TILE),
    "matmul_two_ctas": Build(matmul, HALVES, TILE | {"BM": 128}, (90,), {"num_ctas": 2}),
    "matmul_descriptors": Build(
        matmul_descriptors,
        descriptors("64,64", "64,32", "64,32") + " i32:16",
        {"BM": 64, "BN": 64},
        (90,),
    ),
    "matmul_specialised": Build(matmul_specialised, HALVES, {"BM": 128, "BN": 64, "BK": 64}, (90,)),
    "matmul_own_descriptors": Build(matmul_own_descriptors, HALVES, TILE, (90,)),
    "dot_int8": linear_build("i32", "i8", 64),
    "dot_fp8": linear_build("fp32", "fp8e4nv", 64, oldest=90),
    "dot_tf32": linear_build("fp32", "fp32", 16),
    "split_k": linear_build("fp32", "bf16", 32, split=2),
    "attention": Build(
        attention,
        pointers(*["fp16"] * 4) + " i32:16 fp32",
        {"D": 32, "BM": 64, "BN": 32},
        options={"num_stages": 2},
    ),
    "softmax": Build(softmax, pointers("fp32", "fp32") + " i32", {"BLOCK": 1024}),
    "layer_norm": Build(layer_norm, pointers(*["fp16"] * 4) + " i32:16 fp32", {"BLOCK": 1024}),
    "histogram": Build(histogram, pointers("i32", "i32") + " i32", {"BLOCK": 512, "BINS": 64}),
    "sort": Build(sort, pointers("fp32", "fp32"), {"BLOCK": 256}),
    "cumsum": Build(cumsum, pointers("i32", "i32") + " i32:16", {"BLOCK": 512}),
}


def compile_build(build: Build, target: int) -> triton.compiler.CompiledKernel:
    types = build.types.split()
    signature = dict(zip(build.kernel.arg_names, (name.removesuffix(":16") for name in types), strict=False))
    signature |= dict.fromkeys(build.constants, "constexpr")
    hints = {(i,): [["tt.divisibility", 16]] for i, name in enumerate(types) if name.endswith(":16")}
    source = ASTSource(build.kernel, signature, build.constants, hints)
    return triton.compile(source, target=GPUTarget("cuda", target, 32), options=build.options)


def portable(ptx: str) -> str:
    """Drops the debug sections and the folders, which differ from one machine to the next."""
    ptx = re.sub(r"^\s*\.section\s+\.debug\w+\s*\{.*?\}", "", ptx, flags=re.DOTALL | re.MULTILINE)
    ptx = re.sub(r'(\.file\s+\d+\s+")[^"]*/(kernels\.py|triton/language/[^"]+)"', r'\1\2"', ptx)
    return ptx.rstrip() + "\n"


def main() -> None:
    for name, build in BUILDS.items():
        for target in build.targets:
            kernel = compile_build(build, target)
            path = Path(__file__).with_name(f"{name}_sm{target}.ptx")
            path.write_text(portable(kernel.asm["ptx"]))
            facts = kernel.metadata
            print(f"{path.name}: {facts.shared} shared bytes, {facts.global_scratch_size} of scratch a block")
            for descriptor in facts.tensordesc_meta or []:
                print(f"  box {descriptor['block_size']}, swizzle mode {descriptor['swizzle']}")


if __name__ == "__main__":
    main()
