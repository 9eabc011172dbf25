"""What a host and a node both settle before a worker starts."""

import pytest

from nekohost.host import HostError


def test_a_library_among_the_dependencies_is_a_warning_but_a_plugin_is_needed(load):
    plugin = load(manifest='dependencies = ["aiotieba", "Pillow", "httpx>=0.28"]')
    assert len(plugin.info["warnings"]) == 3
    with pytest.raises(HostError, match="it needs weather"):
        load(id="other", manifest='dependencies = ["weather"]')


def test_only_an_unknown_state_backend_fails_the_start(load):
    plugin = load(manifest='[plugin_state]\nbackend = "file"\npersist_mode = "often"')
    assert any("plugin_state.persist_mode is ignored" in line for line in plugin.logs)
    with pytest.raises(HostError, match=r"plugin_state\.backend"):
        load(id="other", manifest='[plugin_state]\nbackend = "disk"')
