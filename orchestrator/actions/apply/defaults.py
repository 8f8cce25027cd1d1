"""What `orch run` and a plan's `apply` block both assume. Help shows it, so it imports nothing."""

LOCK_TIMEOUT = 60
BACKUP_MIB = 256
# Seconds. The first is `exec`'s default; a change, such as a download, may rightly take long.
RUBY_READ_TIMEOUT = 300
RUBY_CHANGE_TIMEOUT = 3600
