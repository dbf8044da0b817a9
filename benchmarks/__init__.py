"""Measurements, each run as `python -m benchmarks.NAME`.

docs/contributors/benchmarks.md has the figures.
"""
