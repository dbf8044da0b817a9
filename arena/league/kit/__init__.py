"""The kit: all that an entrant needs to work at home as the league does."""
