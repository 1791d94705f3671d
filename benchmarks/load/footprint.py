import psutil


def memory_mib(pid: int) -> float:
    p = psutil.Process(pid)
    return sum(each.memory_info().rss for each in [p, *p.children(recursive=True)]) / 2**20


def cpu_seconds(pid: int) -> float:
    p = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:4]) for each in [p, *p.children(recursive=True)])
