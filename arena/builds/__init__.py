"""Builds bots from git and from sources, and knows each by the hash of its program."""
