import pytest

from nekohost import HostError

FILES = {
    "core/names.py": "X = 1",
    "words.py": "",
    "deep/er.py": "from core.names import X",
    "dep.py": "import dep",
}


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("from core.names import X", r"Import it relatively, as \.core$"),
        ("from .deep import er", r"er\.py, line 1: .* relatively, as \.\.core$"),
        ("from . import dep", "If it is a library, add it"),
    ],
)
def test_an_absolute_import_of_an_own_module_is_told_apart_from_a_missing_library(
    load, statement, advice
):
    with pytest.raises(HostError, match=advice):
        load(module=statement, files=FILES)


def test_so_is_one_inside_a_handler(load):
    plugin = load("@plugin_entry()\ndef late(self):\n    import words", files=FILES)
    with pytest.raises(HostError, match=r"relatively, as \.words$"):
        plugin.call("late")
