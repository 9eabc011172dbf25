"""Each plugin's Python libraries: its `vendor/`, then its own environment, then the host's."""

from nekohost.host.libraries.prepare import Libraries, discard_environments, prepare_libraries

__all__ = ["Libraries", "discard_environments", "prepare_libraries"]
