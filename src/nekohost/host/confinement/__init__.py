"""The host's part in confinement: one `Policy` from a plugin's rights, and what serves it.

`nekohost.worker.confinement` applies the policy.
"""
