"""`python -m xsrl_jobs` is `xsrl`, for schedulers that activate no environment."""

import sys

from xsrl_jobs.cli import main

sys.exit(main())
