"""The league's site, which runs in a process of its own."""
