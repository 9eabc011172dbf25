"""What the host and a plugin's process say to each other, and how it travels."""

SDK_VERSION = "0.1.0"
"""The version of N.E.K.O's SDK that manifests are checked against."""

PRELOADED = (
    "annotated_types",
    "msgspec",
    "pydantic",
    "pydantic_core",
    "typing_extensions",
    "typing_inspection",
    "uvloop",
)
"""The libraries in a forked worker. A plugin that brings its own copy of one is spawned."""
