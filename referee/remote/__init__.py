"""Bots that connect by themselves.

`server` takes their calls, `admission` decides which may stay, and `reconnect` gives each process
one session that outlasts its streams.
"""
