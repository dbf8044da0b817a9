"""The command line reads `--tune` with this."""

from arena.formats.tuning_lines import written_lines as written_lines
