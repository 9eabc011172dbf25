import os
import subprocess
import sys

import pytest

from confinement import trial
from nekohost.wire.policy import Kernel
from support import ROOT, program


@pytest.mark.parametrize("spawn", [False] if sys.platform == "win32" else [False, True])
def test_each_forbidden_thing_fails_until_it_is_allowed(tmp_path, level, spawn):
    trial.run_trial(tmp_path, level, spawn=spawn)


@pytest.mark.parametrize("spawn", [False, True])
def test_the_same_holds_for_an_ordinary_user(tmp_path, sandboxed, spawn):
    if os.geteuid() != 0:
        pytest.skip("The other tests run as one")
    as_user = [program("unshare"), "--map-user=1000", "--map-group=1000"]
    command = [*as_user, sys.executable, trial.__file__, tmp_path, str(spawn)]
    subprocess.run(command, check=True, env={**os.environ, "PYTHONPATH": str(ROOT / "tests")})


def test_seccomp_makes_up_for_an_older_landlock(tmp_path, pretend):
    pretend(Kernel(2, has_broker=True))
    trial.run_trial(tmp_path, "sandboxed", unix_needs_desktop=True)


def test_a_kernel_that_cannot_hold_signals_is_not_called_a_sandbox(tmp_path, pretend):
    pretend(Kernel(3, has_broker=False))
    trial.run_trial(tmp_path, "guarded", unix_needs_desktop=True)
