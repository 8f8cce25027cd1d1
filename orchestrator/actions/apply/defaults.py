"""What `orch run` and a plan's `apply` block both assume. Help shows it, so it imports nothing."""

LOCK_TIMEOUT = 60
BACKUP_MIB = 256
