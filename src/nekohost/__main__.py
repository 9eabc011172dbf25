"""`python -m nekohost`."""

import sys

from nekohost.cli.main import main

sys.exit(main())
