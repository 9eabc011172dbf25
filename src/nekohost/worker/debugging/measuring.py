"""Measuring which of the plugin's lines run, for a test run that has coverage on."""

import json
from collections.abc import Callable
from pathlib import Path

from coverage import Coverage

from nekohost.wire.messages import Covered
from nekohost.worker.link import Link


def measure(link: Link, folder: str, options: str) -> Callable[[], None]:
    """Returns the function that reports to the host. `options` is JSON with `branch` and `omit`."""
    chosen = json.loads(options)
    coverage = Coverage(
        data_file=None,
        config_file=False,
        source=[folder],
        omit=chosen["omit"],
        branch=chosen["branch"],
    )
    coverage.set_option("run:disable_warnings", ["no-data-collected"])
    coverage.start()

    def report() -> None:
        data = coverage.get_data()
        read = data.arcs if chosen["branch"] else data.lines
        files = (f for f in data.measured_files() if not Path(f).is_relative_to(vendor))
        link.notify(Covered({file: ran for file in files if (ran := read(file))}))

    vendor = Path(folder, "vendor").resolve()
    return report
