"""An author's tools inside the worker. None is imported until it is asked for.

`host/services/debugging/` is their other end.
"""
