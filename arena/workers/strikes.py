"""The rule for anything that may fail by bad luck: the third failure in a row is the last."""

from collections import Counter

MAX_STRIKES = 3


class Strikes(Counter[str]):
    def strike(self, key: str) -> bool:
        """Says whether that was the last try."""
        self[key] += 1
        return self.is_out(key)

    def is_out(self, key: str) -> bool:
        return self[key] >= MAX_STRIKES
