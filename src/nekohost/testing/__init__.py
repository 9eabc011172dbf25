"""Test a plugin on a real host."""
