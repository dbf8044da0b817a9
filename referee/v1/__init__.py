"""Code generated from protos/referee/v1 by `make generate`."""
