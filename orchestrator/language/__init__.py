"""The Puppet language."""

import time

# A file of orch's that has changed since may not be the code that is running.
LOADED_AT = time.time()
