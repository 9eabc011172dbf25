"""The one path that every call takes, and the runs that it keeps."""
