"""Bots that connect by themselves. The `gate` takes their calls, the `lobby` admits them, and a
`visitor` gives each process one seat that outlasts its streams.
"""
