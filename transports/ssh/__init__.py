"""SSH on asyncssh. Only `bridge`, `channel` and `client` see trio; the rest runs on asyncio."""
