"""A small game with a die and a hidden card.

Each seat is dealt a card from 1 to 3, low ones more often. In each turn a die with four faces is
rolled. The seat then runs that far, or once in the game adds its card. The first at the goal wins.
"""

import copy

from referee.games import CHANCE, IllegalMove, Option, Outcome, Position, Rules, UnreadableMove

CARDS = {"card1": 1 / 2, "card2": 1 / 3, "card3": 1 / 6}
ROLLS = ["roll1", "roll2", "roll3", "roll4"]


class SecretRace(Rules):
    summary = "Run to the goal by a die, with one secret card to play."
    known_options = (
        Option("goal", 12, "steps to the goal", range(4, 25)),
        Option("open", False, "whether the cards are dealt face up"),
    )
    has_chance = True

    def __init__(self, options=None):
        super().__init__(options)
        self.hides_information = not self.options["open"]

    def start(self):
        return Track(self)

    def read_move(self, text):
        move = text.strip().lower()
        if move not in (*CARDS, *ROLLS, "run", "boost"):
            raise UnreadableMove(f"{text[:20]!r} is not a move; moves are run and boost")
        return move


class Track(Position):
    column_names = ""

    def __init__(self, rules):
        self.rules = rules
        self.cards = []
        self.used = [False, False]
        self.steps = [0, 0]
        self.runner = 0
        self.roll = 0
        self.to_move = CHANCE
        self.outcome = None

    def legal_moves(self):
        if self.outcome:
            return []
        if self.to_move == CHANCE:
            return list(CARDS if len(self.cards) < 2 else ROLLS)
        return ["run"] if self.used[self.runner] else ["run", "boost"]

    def odds(self):
        return dict(CARDS) if len(self.cards) < 2 else super().odds()

    def play(self, text):
        move = self.rules.read_move(text)
        if move not in self.legal_moves():
            raise IllegalMove(f"{move} cannot be played now, with the cards {self.cards}")
        if move in CARDS:
            self.cards.append(int(move[-1]))
        elif move in ROLLS:
            self.roll, self.to_move = int(move[-1]), self.runner
        else:
            self.advance(move == "boost")
        return move

    def advance(self, boost):
        seat = self.runner
        self.steps[seat] += self.roll + (self.cards[seat] if boost else 0)
        self.used[seat] |= boost
        self.runner, self.roll, self.to_move = 1 - seat, 0, CHANCE
        if self.steps[seat] >= self.rules.options["goal"]:
            self.outcome = Outcome(seat, f"the goal was reached, and the cards were {self.cards}")

    def copy(self):
        twin = copy.copy(self)
        twin.cards, twin.used, twin.steps = self.cards[:], self.used[:], self.steps[:]
        return twin

    def board(self):
        return self.rows(shown=(0, 1))

    def view(self, seat):
        return self.rows(shown=(seat,) if self.rules.hides_information else (0, 1))

    def rows(self, shown):
        goal, rows = self.rules.options["goal"], []
        for seat, card in enumerate([*self.cards, "-", "-"][:2]):
            track = ("." * min(self.steps[seat], goal) + "xo"[seat]).ljust(goal + 1, ".")
            face = "-" if self.used[seat] else card if seat in shown or card == "-" else "?"
            rows.append(f"{track}{face}{self.roll if self.roll and seat == self.runner else '.'}")
        return rows
