#!/bin/sh
# Linux works out its boot time from the clock, so setting the clock would look like a restart.
# A container keeps the kernel's boot id, but gets a new process 1.
if [ -r /proc/sys/kernel/random/boot_id ]; then
  echo "$(cat /proc/sys/kernel/random/boot_id) $(sed 's/.*) //' /proc/1/stat 2>/dev/null | cut -d' ' -f20)"
else
  who -b
fi
