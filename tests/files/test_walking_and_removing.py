"""The one walker and the one remover, on all that a bot can leave."""

import os
import random

import pytest

from harness import files
from tests.kit.litter import bound_by_permissions, litter, nest


@pytest.fixture
def outside(tmp_path):
    (folder := tmp_path / "outside").mkdir()
    (folder / "key").write_text("secret")
    folder.chmod(0o500)
    yield folder
    assert (folder / "key").read_text() == "secret"
    assert folder.stat().st_mode & 0o777 == 0o500


@pytest.fixture
def top(tmp_path):
    before = len(os.listdir("/dev/fd"))  # noqa: PTH208
    with bound_by_permissions():
        yield tmp_path / "top"
        files.remove_tree(tmp_path / "top")
    assert not os.path.lexists(tmp_path / "top")
    assert len(os.listdir("/dev/fd")) <= before  # noqa: PTH208


@pytest.mark.parametrize("seed", range(12))
def test_a_walk_gives_all_that_can_be_reached_once_and_in_order(top, outside, seed):
    made = litter(top, seed, outside)
    locked = [path for path, kind in made.items() if kind in ("locked", "names-only")]
    behind = tuple(f"{path}/" for path in locked)

    found = {}
    for each in files.walk(top):
        assert os.path.samestat(os.lstat(each.name, dir_fd=each.parent), each.status)
        assert found.setdefault(each.path, each) is each

    reached = [path for path in made if not path.startswith(behind)]
    assert list(found) == sorted(reached, key=lambda path: path.split("/"))
    assert {path for path in found if found[path].is_locked} == {*locked} & {*reached}
    assert files.disk_bytes(top) < 2**24

    in_bulk = []
    for each in files.walk_in_bulk(top, lambda _: True):
        if isinstance(each, files.FileNames):
            in_bulk += [(each.prefix + name, each.depth, True) for name in each.names]
        else:
            in_bulk.append((each.path, each.depth, False))
    assert in_bulk == [(each.path, each.depth, each.is_file) for each in found.values()]


def test_depth_takes_neither_the_stack_nor_descriptors(top):
    nest(top, 3000)
    before = len(os.listdir("/dev/fd"))  # noqa: PTH208
    for each in files.walk(top):
        if each.is_file:
            assert len(os.listdir("/dev/fd")) < before + 40  # noqa: PTH208
            with each.open() as file:
                assert (each.depth, file.read()) == (3001, b"bottom")
    assert each.is_file


@pytest.mark.parametrize("seed", range(12))
def test_what_is_swapped_meanwhile_leads_a_walk_nowhere_else(top, outside, tmp_path, seed):
    litter(top, seed, outside, deep=50)
    (top / "zz").touch()
    chance, paths = random.Random(seed), []
    (away := tmp_path / "away").mkdir()
    (away / "key").touch()
    for number, each in enumerate(files.walk(top)):
        paths.append(each.path)
        names = os.listdir(each.parent)  # noqa: PTH208
        if chance.random() < 0.1 and (name := chance.choice(names)) != "zz":
            try:
                os.rename(name, away / str(number), src_dir_fd=each.parent)
                os.symlink(outside, name, dir_fd=each.parent)
            except PermissionError:
                pass
    files.remove_tree(away)
    assert paths[-1] >= "zz"
    assert not any(path.endswith("/key") for path in paths)


def test_a_file_that_became_a_pipe_counts_as_gone(top):
    nest(top, 0)
    for each in files.walk(top):
        (top / "bottom").unlink()
        os.mkfifo(top / "bottom")
        with pytest.raises(FileNotFoundError):
            each.open()


def test_a_folder_is_removed_though_it_changes_meanwhile(top, monkeypatch):
    for name in "abc":
        nest(top / name, 3)
    unlink, changes = os.unlink, iter(range(5))

    def unlink_and_meddle(name, dir_fd=None):
        unlink(name, dir_fd=dir_fd)
        if (number := next(changes, None)) is not None:
            os.mkdir(f"new{number}", dir_fd=dir_fd)
            nest(top / "late", number)
            unlink(name, dir_fd=dir_fd)  # As if another had been first.

    monkeypatch.setattr(os, "unlink", unlink_and_meddle)
    files.remove_tree(top)
    assert not top.exists()
