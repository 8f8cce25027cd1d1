"""SSH through OpenSSH's own client.

One `ssh` process for each host, its master, logs in and holds the connection. Sessions are asked
of it over its control socket, as `ssh -S` would, so none of them costs a process.
"""
