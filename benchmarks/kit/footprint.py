"""What a process and all its descendants take from the machine."""

import psutil


def family(pid: int) -> list[psutil.Process]:
    first = psutil.Process(pid)
    return [first, *first.children(recursive=True)]


def resident_mib(pid: int) -> float:
    return sum(process.memory_info().rss for process in family(pid)) / 2**20


def cpu_seconds(pid: int) -> float:
    times = [process.cpu_times() for process in family(pid)]
    return sum(t.user + t.system + t.children_user + t.children_system for t in times)
