import os
import sys
from functools import partial
from pathlib import Path

import pytest

from nekohost.testing import Harness
from scripted import Scripted
from support import wait_for, write_files, write_plugin

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It makes links")


def load_beside(neko, parent, body, allow):
    return neko.load(write_plugin(parent, body), allow=allow)


def can_read(run, path):
    """By a child where the kernel confines, so that it is not the audit hook that answers."""
    if run.plugin.info["confinement"] == "sandboxed":
        return run(f"subprocess.run(['cat', {str(path)!r}]).returncode == 0")
    return run.run(f"open({str(path)!r}).close()").error is None


def test_no_right_opens_the_data_folder_or_another_plugin(level, tmp_path):
    diary = write_files(tmp_path / "user", {"diary": ""}) / "diary"
    with Harness(tmp_path / "data") as neko:
        other = neko.load(write_plugin(tmp_path, id="other"), config={"key": "hush"})
        rights = [f"write={tmp_path}", f"read={other.storage_dir}"]
        run = Scripted(partial(load_beside, neko, tmp_path), allow=rights)
        assert can_read(run, diary)
        theirs = [tmp_path / "other" / "plugin.toml", other.storage_dir / "config" / "plugin.toml"]
        for path in (*theirs, neko.host.layout.rights):
            assert path.exists()
            assert not can_read(run, path)
        assert "no right short of" in run.raises(f"open({str(neko.host.layout.rights)!r})")
        assert run.run(f"os.rename({str(tmp_path / 'other')!r}, self.data_path('x'))").error


def test_what_is_nekos_in_the_data_folder_is_opened_only_by_name(level, tmp_path):
    root = write_files(tmp_path / "data", {"memory/facts": "", "config/keys": ""})
    with Harness(root) as neko:
        run = Scripted(partial(load_beside, neko, tmp_path), allow=[f"read={tmp_path}"])
        refusal = run.raises(f"open({str(root / 'memory' / 'facts')!r})")
        assert f"needs the right read={root / 'memory'}." in refusal

        neko.do(neko.host.allow, "demo", f"read={root / 'memory'}")
        assert can_read(run, root / "memory" / "facts")
        assert not can_read(run, root / "config" / "keys")
        neko.do(neko.host.allow, "demo", f"write={root}")
        assert can_read(run, root / "config" / "keys")
        assert not can_read(run, neko.host.layout.rights)
        assert run.run(f"os.rename({str(root / 'logs')!r}, self.data_path('x'))").error


def test_a_served_folder_may_hold_the_data_folder(level, tmp_path):
    with Harness(tmp_path / "demo" / "state") as neko:
        run = Scripted(partial(load_beside, neko, tmp_path))
        assert run("self.data_path('note').write_text('hi')") == 2
        assert not can_read(run, neko.host.layout.rights)


@posix_only
def test_a_link_that_the_plugin_makes_widens_nothing(level, scripted, tmp_path):
    diary = write_files(tmp_path / "user", {"diary": ""}) / "diary"
    run = scripted(allow=[f"write={tmp_path / 'out'}", f"read={tmp_path / 'out' / 'in'}"])
    run(f"os.symlink({str(diary.parent)!r}, {str(tmp_path / 'out' / 'in')!r})")
    run(f"os.symlink({str(diary.parent)!r}, self.plugin_dir / 'vendor')")
    run.plugin.restart()
    assert not can_read(run, tmp_path / "out" / "in" / "diary")
    assert not can_read(run, diary)


def test_a_granted_folder_may_appear_later(level, scripted, tmp_path):
    run = scripted(allow=[f"read={tmp_path / 'game'}", f"write={tmp_path / 'a' / 'b'}"])
    run(f"open({str(tmp_path / 'a' / 'b' / 'c')!r}, 'w').close()")
    log = write_files(tmp_path / "game", {"log": "won"}) / "log"
    wait_for(lambda: run.run(f"open({str(log)!r}).close()").error is None)


def test_a_plugin_is_at_home_in_its_own_folders(level, scripted):
    run = scripted()
    temporary = Path(run("import shutil, tempfile; tempfile.gettempdir()"))
    assert run("os.path.expanduser('~')") == str(Path.home())
    run("""
        os.utime(self.plugin_dir / "plugin.toml", (5, 7))
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(self.plugin_dir, scratch + "/copy")
            shutil.move(scratch + "/copy/plugin.toml", self.cache_path("copy"))
        self.cache_path("copy").chmod(0o400)
        child = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
        os.kill(child.pid, 15)
        from multiprocessing.shared_memory import SharedMemory
        memory = SharedMemory(create=True, size=8)
        SharedMemory(memory.name).close()
        memory.unlink()
        import sqlite3
        sqlite3.connect(":memory:").executescript(
            "PRAGMA temp_store=FILE; PRAGMA temp.cache_size=1;"
            "CREATE TEMP TABLE spilled AS SELECT randomblob(1000000)"
        ).close()
    """)
    copy = (run.plugin.storage_dir / "cache" / "copy").stat()
    assert (copy.st_mtime, copy.st_mode & 0o600) == (7, 0o400)
    run.plugin.stop()
    assert not temporary.exists()


def test_a_file_directly_in_its_storage_can_be_allowed_but_its_config_cannot(level, scripted):
    run, source = scripted(), "(self.storage_dir / 'notes.txt').write_text('hi')"
    run.plugin.set_config({"key": 1})
    run.plugin.allow(run.run(source).error.details["right"], f"write={run.plugin.storage_dir}")
    assert run(source) == 2
    assert "key" in run("self.runtime_config_path.read_text()")
    assert "no right short of" in run.raises("self.runtime_config_path.write_text('')")


def test_root_runs_another_users_plugin_but_keeps_its_own_secrets(sandboxed, neko, tmp_path):
    if os.geteuid() != 0:
        pytest.skip("It needs root")

    def load(body, allow):
        folder = write_plugin(tmp_path, body)
        for path in (folder, *folder.iterdir()):
            os.chown(path, 4242, 4242)
            path.chmod(0o700)
        return neko.load(folder)

    run = Scripted(load)
    assert run("(self.plugin_dir / 'note').write_text('hi')") == 2
    assert "sunny" not in run("open('/proc/self/environ').read()")
    assert "CapEff:\t0000000000000402" in run("open('/proc/self/status').read()")


def test_a_pth_file_runs_confined(level, tmp_path):
    hook = f"import os; os.mkdir({str(tmp_path / 'escaped')!r})"
    with Harness(tmp_path / "data", spawn=True) as neko:
        neko.load(write_plugin(tmp_path, files={"vendor/hook.pth": hook}))
        assert list(map(str, neko.host.plugins["demo"].refusals)) == [
            f"write={tmp_path / 'escaped'}"
        ]
    assert not (tmp_path / "escaped").exists()
