"""What the host and a plugin's process say to each other, and how it travels."""

SDK_VERSION = "0.1.0"
"""The version of N.E.K.O's SDK that manifests are checked against."""
