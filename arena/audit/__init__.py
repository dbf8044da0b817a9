"""Looking back at played games: `arena verify` and `arena debug`."""
