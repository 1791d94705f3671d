from benchmarks import roleplay


async def test_the_benchmark_plays_both_stories_with_their_lore(tmp_path, monkeypatch):
    monkeypatch.setattr(roleplay, "EARLY", 2)
    monkeypatch.setattr(roleplay, "COLD_RUNS", 1)
    timings, sizes = await roleplay.measure(tmp_path, turns=5, lore=100, runs=2)
    assert [len(timings["Context assembly", turn]) for turn in (2, 5)] == [2, 2]
    early, late = sizes["Tokens in the context"]
    assert early < late and min(sizes["Lore entries in it"]) > 10
