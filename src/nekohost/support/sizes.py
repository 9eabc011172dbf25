"""Units for limits that are counted in bytes."""

KIB = 1024
MIB = 1024 * KIB
