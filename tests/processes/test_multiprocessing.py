import multiprocessing

import pytest

from nekohost.testing import Harness
from packages.samples import Wheels
from support import write_plugin

MODULE = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from config import USER_PLUGIN_SERVER_PORT
from utils.config_manager import get_config_manager

from .shapes import Square

sys.path.insert(0, str(Path(__file__).parent))

def grow(square):
    import carried, linked
    return Square(square.side * carried.FACTOR * linked.FACTOR)

def nested(method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        return pool.apply(grow, [Square(1)]).side, get_config_manager().get_character_data()[1]
"""
BODY = """
@plugin_entry(timeout=120)
async def pool(self, method):
    self.left_open = ProcessPoolExecutor(1, multiprocessing.get_context(method))
    run = asyncio.get_running_loop().run_in_executor
    grown = await run(self.left_open, grow, Square(2))
    return [type(grown) is Square, grown.side, *await run(self.left_open, nested, method)]

@plugin_entry(timeout=120)
def process(self, method):
    child = multiprocessing.get_context(method).Process(target=grow, args=[Square(1)])
    child.start()
    child.join()
    return child.exitcode
"""
FILES = {
    "shapes.py": "import dataclasses\n@dataclasses.dataclass\nclass Square:\n    side: int",
    "plugin.py": "raise ImportError('This is not the SDK.')",
    "vendor/carried.py": "FACTOR = 3",
    "vendor/more.pth": "more",
    "vendor/more/linked.py": "FACTOR = 5",
}


@pytest.mark.parametrize("spawn", [False, True], ids=["forked worker", "spawned worker"])
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_children_import_the_plugin_and_an_open_pool_delays_no_stop(tmp_path, method, spawn):
    with Harness(tmp_path / "data", spawn=spawn) as neko:
        neko.set_names(user="Ada", character="猫")
        demo = neko.load(write_plugin(tmp_path / "コード", BODY, module=MODULE, files=FILES))
        assert demo.call("process", method=method) == 0
        assert demo.call("pool", method=method) == [True, 30, 15, "猫"]
        demo.stop()
        assert demo.logs == []


def test_children_have_the_plugins_installed_libraries(load, tmp_path, monkeypatch):
    Wheels(tmp_path, monkeypatch).add("dep", "2.0")
    module = "import multiprocessing, dep\ndef version(): return dep.VERSION"
    body = """
    @plugin_entry(timeout=120)
    def ask(self):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return pool.apply(version)
    """
    project = '[project]\nname = "demo"\nversion = "1"\ndependencies = ["dep"]'
    assert load(body, module=module, files={"pyproject.toml": project}).call("ask") == "2.0"
