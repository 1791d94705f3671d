import os
import tempfile
import tracemalloc
from pathlib import Path

import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.processes.output import MAX_FILE_BYTES, MAX_FILES, Output
from harness.quoting import quoted


async def test_5_mb_into_a_16k_window_is_clipped_with_a_way_to_read_the_rest(ada):
    await ada.world.add_model("small", context_tokens=16_000)
    await ada.world.call("bot.update", bot_id="Ada", model="small")
    boss = await ada.orchestrator()

    result = await boss.run("seq 730000")

    assert len(boss.request.last.text.encode()) <= 8000
    assert result["output"].startswith("1\n2\n")
    assert result["output"].endswith("729999\n730000\n")
    assert await boss.output(f"seq 730000 | cmp - {result['output_file']} && echo same") == "same\n"


async def test_100_mb_takes_little_memory_and_a_capped_file(ada):
    boss = await ada.orchestrator()
    await boss.output("true")
    tracemalloc.start()
    try:
        result = await boss.run("yes | head -c 100000000; echo the end")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert peak < 10_000_000
    assert result["output"].endswith("y\nthe end\n")
    assert (await trio.Path(result["output_file"]).stat()).st_size == MAX_FILE_BYTES
    assert "only the first" in result["notes"][0]


async def test_invalid_utf8_is_replaced_and_input_is_empty(ada):
    boss = await ada.orchestrator()
    assert await boss.output(r"cat; printf 'a\xff北京' > /dev/stderr") == "a\ufffd北京"


async def collected(folder, chunks, room):
    output = Output(folder, room)
    async with output.collecting() as writing:
        for chunk in chunks:
            os.write(writing, chunk)
            await trio.sleep(0.003)
    return output


@settings(max_examples=60)
@given(st.lists(st.binary(max_size=80) | st.text(max_size=40).map(str.encode), max_size=5))
def test_any_output_is_shown_whole_or_saved_whole_and_fits_its_room(chunks):
    with tempfile.TemporaryDirectory() as folder:
        output = trio.run(collected, Path(folder), chunks, 120)
        whole = b"".join(chunks)
        if output.file:
            assert output.file.read_bytes() == whole
        else:
            assert output.excerpt() == whole.decode(errors="replace")
        assert len(quoted(output.excerpt()).encode()) <= 120 + 40


async def test_only_the_newest_files_are_kept(tmp_path):
    for _ in range(MAX_FILES + 3):
        newest = await collected(tmp_path, [b"x" * 200], 100)
    assert len(list(tmp_path.iterdir())) == MAX_FILES
    assert newest.file.exists()


async def test_output_that_cannot_be_saved_is_still_shown(tmp_path):
    (tmp_path / "not a folder").touch()
    output = await collected(tmp_path / "not a folder", [b"x" * 200, b"end"], 100)
    assert output.file is None
    assert output.excerpt().endswith("xend")
