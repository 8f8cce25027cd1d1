#!/bin/sh
# Labels each run with the commit that it applied.
git -C "$1/$2" describe --always --dirty 2>/dev/null || echo unknown
