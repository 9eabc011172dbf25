"""The release of nekohost."""

__version__ = "0.1.0"
