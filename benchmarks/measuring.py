"""Clocks, memory, and the file that results go to."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from toponym_ner.output import atomic_file

RESULTS = Path(__file__).with_name("results")


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The median time of `work`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def command(*words: object) -> tuple[float, float]:
    """The seconds and the peak memory in MB, mapped files aside, of a `toponym` command."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "toponym_ner", *map(str, words)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
        time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, peak / 1e6


def record(file: str, name: str, figures: dict[str, Any]) -> None:
    """Print one job's figures, and put them in place of its earlier ones."""
    import torch

    path = RESULTS / file
    rounded = {key: float(f"{value:.4g}") if isinstance(value, float) else value for key, value in figures.items()}
    machine = f"{torch.cpu.get_capabilities()['cpu_name']}, {os.cpu_count()} cores, torch {torch.__version__}"
    results = (json.loads(path.read_bytes()) if path.exists() else {}) | {name: rounded | {"machine": machine}}
    with atomic_file(path) as partial:
        partial.write_text(json.dumps(results, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    print(name, json.dumps(rounded, ensure_ascii=False), flush=True)
