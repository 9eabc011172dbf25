"""Routers that are mounted or changed while the plugin runs."""

import pytest

ROUTER = """
    from nekohost.wire.limits import MAX_HANDLER_BYTES

    class Extra(PluginRouter):
        @plugin_entry()
        async def hello(self):
            return self.logger is not None

        @timer_interval(id="tick", seconds=3600, auto_start=False)
        async def tick(self):
            return threading.get_ident()
"""


def test_a_plugin_that_is_an_empty_collection_still_mounts_its_routers(scripted):
    sdk = scripted("def __len__(self): return 0", module=ROUTER)
    sdk("self.include_router(Extra())")
    assert sdk.plugin.call("hello") is True


def test_a_timer_keeps_its_thread_when_its_router_changes(scripted):
    sdk = scripted(module=ROUTER, manifest='[plugin_runtime]\ntimers = "thread"')
    sdk("self.include_router(extra := Extra(prefix='x_'))")
    thread = sdk.plugin.fire_timer("x_tick")
    sdk("unwrap(await extra.add_entry('more', lambda: 1))")
    assert sdk.plugin.fire_timer("x_tick") == thread


@pytest.mark.parametrize("prefix", ["", "x_"])
def test_an_entry_that_cannot_be_declared_leaves_its_router_as_it_was(scripted, prefix):
    sdk = scripted(module=ROUTER)
    sdk(f"self.include_router(extra := Extra(prefix={prefix!r}))")
    add = "await extra.add_entry('hello', lambda: 1, description='x' * MAX_HANDLER_BYTES, replace=True)"
    assert "no room" in sdk(f"str(({add}).error)")
    assert sdk.plugin.call(f"{prefix}hello") is True
    sdk("unwrap(await extra.add_entry('more', lambda: 1))")
    assert sdk.plugin.call(f"{prefix}more") == 1


def test_a_router_that_cannot_be_declared_is_not_mounted_in_part(scripted):
    sdk = scripted(module=ROUTER)
    sdk(
        "extra = Extra(); await extra.add_entry('big', lambda: 1, description='x' * MAX_HANDLER_BYTES)"
    )
    assert "no room" in sdk.raises("self.include_router(extra)")
    assert sdk("extra.is_bound, self.is_entry_enabled('hello')") == [False, None]
    sdk("await extra.remove_entry('big'); self.include_router(extra)")
    assert sdk.plugin.call("hello") is True
