"""Small jobs that several packages share. Nothing here knows of a host or a worker."""
