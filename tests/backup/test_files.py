import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from harness.errors import Refusal
from harness.home import Home
from harness.orchestration import lifecycle
from harness.portability.backup import restoring, saving
from harness.portability.backup.records import KIND
from harness.portability.container.writing import packing
from harness.purge import ledger
from harness.store import schema
from tests.backup import profiles


@pytest.fixture
def made(tmp_path):
    home = profiles.make(tmp_path / "old")
    return saving.save(home, tmp_path / "file"), home, tmp_path / "file"


def refusal(function, *arguments):
    with pytest.raises(Refusal) as raised:
        function(*arguments)
    return raised.value.code


def forge(made, fill):
    summary, home, path = made
    with packing(path, KIND) as packer:
        packer.about = summary.backup
        packer.add_bytes("botharness.db", home.database.read_bytes())
        fill(packer)
    return path


def test_a_cut_or_altered_file_is_refused_wherever_the_damage_is(made, tmp_path):
    _, home, path = made
    whole, before, bad = path.read_bytes(), profiles.state(home), tmp_path / "bad"
    for at in (*range(40, len(whole) - 8, len(whole) // 25), len(whole) - 20):
        bad.write_bytes(whole[:at])
        assert refusal(restoring.restore, home, bad, True) == "file-cut"
        bad.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        assert refusal(restoring.restore, home, bad, True) == "file-altered"
    assert profiles.state(home) == before


def test_foreign_files_are_neither_read_nor_overwritten(made, tmp_path):
    _, home, path = made
    with packing(tmp_path / "export", "bot"):
        pass
    path.write_text("My thesis.")
    for foreign in (path, tmp_path / "export", home.database):
        assert refusal(saving.inspect, foreign) == "foreign-file"
    assert refusal(saving.save, home, path) == "conflict"
    assert path.read_text() == "My thesis."


@pytest.mark.parametrize("name", ["../out", "/out", "memory/../../out", "botharness.db"])
def test_a_path_that_leaves_its_place_is_refused(made, name):
    assert refusal(forge, made, lambda packer: packer.add_bytes(name, b"")) == "file-altered"


def test_nothing_is_written_through_a_link(made, tmp_path):
    (outside := tmp_path / "outside").mkdir()

    def fill(packer):
        packer.add_link("memory/b/link", str(outside))
        packer.add_bytes("memory/b/link/file", b"x")

    assert refusal(restoring.restore, Home(tmp_path / "new"), forge(made, fill)) == "file-error"
    assert list(outside.iterdir()) == []


def test_hooks_git_settings_and_keys_are_not_restored(made, tmp_path):
    def fill(packer):
        for name in ("hooks/post-checkout", "config", "commondir", "objects/info/alternates"):
            packer.add_bytes(f"memory/b/.git/{name}", b"x")
            packer.add_bytes(f"memory/b/inner/.GIT/{name}", b"x")
        packer.add_bytes("keys/k", b"x")
        packer.add_bytes("gateway.token", b"x")
        packer.add_link("attachments/file_1", "../keys/k")
        packer.add_link("memory/c", "..")

    restoring.restore(new := Home(tmp_path / "new"), forge(made, fill))
    assert profiles.files(new) == {}
    assert not new.keys.exists() and not new.token.exists()


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TRIGGER t AFTER UPDATE ON bots BEGIN UPDATE bots SET paused = NULL; END",
        "ALTER TABLE bots DROP COLUMN description",
        "UPDATE models SET config = json_set(config, '$.key_id', '../gateway.token')",
    ],
)
def test_a_database_that_was_tampered_with_is_refused(made, tmp_path, sql):
    _, home, path = made
    profiles.commit(home, lambda tx: tx.run(sql))
    forge(made, lambda _: None)
    assert refusal(restoring.restore, Home(tmp_path / "new"), path) == "file-altered"


def test_no_backup_is_made_that_a_restore_would_refuse(made, tmp_path):
    profiles.commit(made[1], lambda tx: tx.run("ALTER TABLE bots DROP COLUMN description"))
    with pytest.raises(Refusal, match="the table bots lacks the column description"):
        saving.save(made[1], tmp_path / "second")
    assert not (tmp_path / "second").exists()


def test_an_older_generation_migrates_and_a_newer_one_is_refused(made, tmp_path, monkeypatch):
    later = [*schema.generations(), ["CREATE TABLE later (x)"]]
    with monkeypatch.context() as patched:
        patched.setattr(schema, "generations", lambda: later)
        restoring.restore(new := Home(tmp_path / "new"), made[2])
        saving.save(new, tmp_path / "newer")
    assert profiles.rows(new)["later"] == []
    assert refusal(restoring.restore, new, tmp_path / "newer", True) == "upgrade-required"


def test_space_is_checked_first(made, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert refusal(saving.save, made[1], made[2].with_name("second")) == "disk-full"
    assert refusal(restoring.restore, Home(tmp_path / "new"), made[2]) == "disk-full"


def test_a_replacement_must_be_asked_for_and_keeps_both_ledgers(made, tmp_path):
    _, home, path = made
    ledger.add(home, [ledger.Entry("theirs", 1)])
    saving.save(home, path, replace=True)
    other = profiles.make(tmp_path / "other", "Bo")
    profiles.commit(other, lambda tx: lifecycle.create(tx, "Cy", "main"))
    ledger.add(other, [ledger.Entry("ours", 2)])
    assert refusal(restoring.restore, other, path) == "conflict"
    restoring.restore(other, path, replace=True)
    assert profiles.files(other) == profiles.files(home)
    assert profiles.rows(other)["bots"] == profiles.rows(home)["bots"]
    assert {entry.purge_id for entry in ledger.entries(other)} == {"theirs", "ours"}


@pytest.mark.skipif(not (shutil.which("zstd") or os.environ.get("CI")), reason="needs zstd")
def test_tar_opens_a_backup(made):
    assert b"notes.md" in subprocess.check_output(["tar", "--zstd", "-tf", made[2]])


def test_a_backup_replaces_only_a_backup_and_only_when_asked(made, tmp_path):
    other, path = profiles.make(tmp_path / "other", "Bo"), made[2]
    before = path.read_bytes()
    assert refusal(saving.save, other, path) == "conflict"
    assert path.read_bytes() == before
    assert [*saving.save(other, path, replace=True).backup.bots.values()] == ["Bo"]
    os.mkfifo(pipe := tmp_path / "pipe")
    assert refusal(lambda: saving.save(other, pipe, replace=True)) == "conflict"
    assert pipe.is_fifo()


def test_a_folder_that_is_no_profile_is_not_replaced(made, tmp_path):
    thesis = tmp_path / "documents" / "output" / "thesis.pdf"
    thesis.parent.mkdir(parents=True)
    thesis.write_text("Years of work.")
    assert refusal(restoring.restore, Home(tmp_path / "documents"), made[2], True) == "conflict"
    assert thesis.read_text() == "Years of work."
