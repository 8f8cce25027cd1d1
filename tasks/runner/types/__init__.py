"""Where single-file types land on a target.

The runner starts without `site` to save time, but these may want the host's Python packages.
"""

import site
import sys

if sys.flags.no_site:
    site.main()
