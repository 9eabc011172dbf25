"""Reading one value from the output of a system's own command."""

import re
import subprocess


def find_in_output(pattern: str, *command: str) -> str | None:
    """The first group of `pattern`. None if the command is missing, fails or does not say."""
    try:
        done = subprocess.run(command, capture_output=True, timeout=2, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(pattern, done.stdout.decode(errors="replace"))
    return found and found[1]
