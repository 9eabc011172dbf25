import pytest

from nekohost.host.confinement import kernel
from nekohost.wire.policy import Kernel

THIS_KERNEL = kernel.this_kernel()


@pytest.fixture
def pretend(monkeypatch):
    """Use no more of the kernel than an older one would offer."""

    def pretend(older):
        if older.landlock > THIS_KERNEL.landlock or older.has_broker > THIS_KERNEL.has_broker:
            pytest.skip(f"This kernel offers only {THIS_KERNEL}")
        monkeypatch.setattr(kernel, "this_kernel", lambda: older)

    return pretend


@pytest.fixture
def sandboxed(pretend):
    pretend(Kernel(9, has_broker=True))


@pytest.fixture(params=["sandboxed", "guarded"])
def level(request, pretend):
    pretend(Kernel(9, has_broker=True) if request.param == "sandboxed" else Kernel())
    return request.param


@pytest.fixture(autouse=True)
def weather_key(monkeypatch):
    monkeypatch.setenv("WEATHER_KEY", "sunny")
