"""A team's queue of tests, each of which is an ordinary event in a folder of its own."""
