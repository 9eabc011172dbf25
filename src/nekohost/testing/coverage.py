"""Adding the lines that workers have run to the coverage of the test run."""

import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nekohost.host import Host
from nekohost.wire.messages import COVERAGE_VARIABLE, Covered


@contextmanager
def covering_workers(host: Host) -> Iterator[None]:
    """Does nothing unless coverage.py is measuring. A worker reports as it stops."""
    running = "coverage" in sys.modules and sys.modules["coverage"].Coverage.current()
    if not running:
        yield
        return
    omit = [
        each if each[:1] == "*" else str(Path(each).absolute()) for each in running.config.run_omit
    ]
    host.environ[COVERAGE_VARIABLE] = json.dumps({"branch": running.config.branch, "omit": omit})
    sources = [*(running.config.source or ()), *running.config.source_dirs]
    folders = [Path(each).resolve() for each in sources if Path(each).is_dir()]
    reports: list[Covered] = []
    with host.services.debugging.covered.connected(reports.append):
        try:
            yield
        finally:
            for report in reports:
                _add(running, report, folders)


def _add(running: Any, report: Covered, folders: list[Path]) -> None:
    files = {
        os.path.relpath(file) if running.config.relative_files else file: ran
        for file, ran in report.files.items()
        if not folders or any(map(Path(file).is_relative_to, folders))
    }
    with warnings.catch_warnings(action="ignore"):  # That this process has no data yet.
        data = running.get_data()
    if running.config.branch:
        data.add_arcs({file: set(map(tuple, arcs)) for file, arcs in files.items()})
    else:
        data.add_lines(files)
