"""The command line of fastchess and cutechess-cli, as an ordinary event, and their output."""
