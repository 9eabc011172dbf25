"""Limits that both ends of the wire enforce. docs/reliability.md lists every limit."""

from nekohost.support.sizes import KIB, MIB

MAX_FRAME_BYTES = 128 * MIB
MAX_PUSH_BYTES = 512 * KIB
MAX_STATUS_BYTES = 256 * KIB
MAX_IMAGE_BYTES = 8 * MIB
MAX_LOG_CHARACTERS = 64 * KIB
MAX_RECORDS_PER_READ = 1000
MAX_CALL_DEPTH = 16
MAX_NESTING = 128
MAX_HANDLERS = 10_000
MAX_OPEN_REQUESTS = 10_000
SHUTDOWN_SECONDS = 5.0
