#!/usr/bin/env python3
"""Times compare and outliers on full-width result files: bench/gate_speed.py build/gpumem

The rows have every column that gpumem writes, and made-up times. Each figure is the best of three
runs, in seconds.
"""

import csv
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def template_row(gpumem: str) -> Row:
    trace = [gpumem, "trace", "--suite", "copy", "--set", "size=4KiB", "--json", "-"]
    traced = json.loads(subprocess.check_output(trace))["results"][0]
    row: Row = dict.fromkeys(traced)
    row.update(suite="transpose", status="ok", baseline=False, flags=[], lines=[], estimated=False)
    row.update(bytes=536870912, registers=32, shared_bytes=4224, local_bytes=0, occupancy=1.0)
    row.update(sm_clock_mhz=1980, copies=1, launches=6, device="NVIDIA H100 80GB HBM3")
    row.update(format=traced["format"], cache="cold", method="graph-events-1", complete=True)
    return row


def made_up_rows(template: Row, count: int, card: int) -> list[Row]:
    rows = []
    for i in range(count):
        us = 100 + i % 800 + random.random()
        figures = {"gb_per_s": 536871 / us, "percent_of_pin": 16016 / us, "speedup": 900 / us}
        figures |= {"speedup_low": 899 / us, "speedup_high": 901 / us}
        figures |= {"time_us": us, "time_low_us": us - 0.1, "time_high_us": us + 0.1}
        row = template | {name: float(f"{value:.6g}") for name, value in figures.items()}
        row.update(variant=f"variant_{i % 8}", params={"dtype": "f32", "shape": f"{i // 8 + 1}x8192"})
        row.update(host=f"node{card // 8}", gpu=f"GPU-{card:08x}-0000-0000-0000-000000000000")
        rows.append(row | {"samples_us": [row["time_us"]] * 10})
    random.shuffle(rows)
    return rows


def write(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="") as file:
        if path.suffix == ".json":
            lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
            file.write(f'{{"format": {rows[0]["format"]}, "results": [\n{lines}\n]}}\n')
            return
        columns = [name for name in rows[0] if name not in ("samples_us", "lines", "steps")]
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        for row in rows:
            params = " ".join(f"{name}={value}" for name, value in row["params"].items())
            writer.writerow(row | {"params": params, "flags": ""})


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main(gpumem: str) -> None:
    template = template_row(gpumem)
    cases = [
        ("compare", 2, 10_000),
        ("compare", 2, 100_000),
        ("outliers", 1000, 200),
    ]
    for command, files, count in cases:
        with tempfile.TemporaryDirectory() as folder:
            for card in range(files):
                rows = made_up_rows(template, count, card)
                for suffix in ("csv", "json"):
                    write(Path(folder, f"{card}.{suffix}"), rows)
            for suffix in ("csv", "json"):
                paths = sorted(Path(folder).glob(f"*.{suffix}"))
                seconds = min(seconds_of([gpumem, command, *map(str, paths)]) for _ in range(3))
                megabytes = sum(path.stat().st_size for path in paths) / 1e6
                print(
                    f"{command}: {files} {suffix} files of {count} rows, {megabytes:.0f} MB: {seconds:.2f} s"
                )


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "build/gpumem")
