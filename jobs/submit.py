"""What `spark-submit` is given: `spark-submit jobs/submit.py run RECIPE --out DIR`."""

import sys

from xsrl_jobs.cli import main

if __name__ == "__main__":
    sys.exit(main())
