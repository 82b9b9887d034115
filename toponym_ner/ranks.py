"""The processes that `accelerate launch` starts: their device, their threads and their share of the work."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

import psutil
import torch
from accelerate import PartialState
from torch import distributed

from toponym_ner.errors import InputError
from toponym_ner.launcher import world_size

Job = TypeVar("Job")
Result = TypeVar("Result")


def has_accelerator() -> bool:
    """Whether there is a GPU or the like."""
    return torch.accelerator.is_available() and os.environ.get("ACCELERATE_USE_CPU", "").lower() not in ("1", "true")


def use_all_cores() -> None:
    """Undo the launcher's default of one thread a process, unless the user asked for a number."""
    launcher = psutil.Process().parent()
    if "ACCELERATE_MIXED_PRECISION" not in os.environ or launcher is None:
        return
    try:
        chosen = "OMP_NUM_THREADS" in launcher.environ() or any("threads" in word for word in launcher.cmdline())
    except psutil.Error:
        return
    if not chosen:
        cores = min(psutil.cpu_count(logical=False) or 1, len(getattr(launcher, "cpu_affinity", list)()) or 1024)
        torch.set_num_threads(max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))))


@contextmanager
def process_group(device: str | None = None) -> Iterator[tuple[int, torch.device | None]]:
    """Join the launcher's other processes, if any. Yields this one's rank, and its device unless any will do."""
    try:
        chosen = None if device is None else torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"--device {device} is not available here") from error
    if world_size() == 1:
        yield 0, chosen
        return
    state = PartialState(cpu=device == "cpu" or not has_accelerator())
    yield state.process_index, torch.device("cpu") if state.device.type == "cpu" else state.device
    state.destroy_process_group()


def map_across_ranks(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[tuple[Job, Result]]:
    """Each job with its result, in order, on every rank. All ranks pass the same `jobs`, and take turns at them."""
    ranks, rank = (distributed.get_world_size(), distributed.get_rank()) if distributed.is_initialized() else (1, 0)
    jobs = iter(jobs)
    while turn := list(islice(jobs, ranks)):
        own = [work(job) for job in turn[rank : rank + 1]]
        results = [own] * ranks
        if ranks > 1:
            distributed.all_gather_object(results, own)
        yield from zip(turn, (result for share in results for result in share), strict=True)
