"""A spawned worker. Its one argument is the number of the socket that it inherited."""

import sys

from nekohost.worker.main import run

if __name__ == "__main__":
    run(int(sys.argv[1]))
