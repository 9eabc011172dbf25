"""What the host knows about its plugins. Nothing here starts or stops one."""
