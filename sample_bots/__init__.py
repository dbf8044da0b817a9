"""The bots behind `sample:NAME` in an event file. They use only the SDK and the rules."""
