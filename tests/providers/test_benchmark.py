from benchmarks import providers


async def test_the_benchmark_times_each_event_and_each_local_wake(tmp_path, monkeypatch):
    monkeypatch.setattr(providers, "WARM_UP", 1)
    found = await providers.measure(tmp_path, 3)
    assert [latency.samples for latency in found.values()] == [3, 3, 3]
    assert all(latency.p50_ms > 0 for latency in found.values())
