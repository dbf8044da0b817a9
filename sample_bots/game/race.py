"""A game for Quarena, with a die and a hidden card. Change it into your own.

Try it:   arena play --game ./race.py --web
Test it:  python3 -m unittest
"""

import copy

from referee.games import CHANCE, IllegalMove, Option, Outcome, Position, Rules, UnreadableMove
from referee.games.boards import Artist, Place, Prompt, shapes

CARDS = ["card1", "card2", "card3", "card4", "card5", "card6"]
ROLLS = ["roll1", "roll2", "roll3", "roll4", "roll5", "roll6"]
CHOICES = ["run", "boost", "trip"]


class Race(Rules):
    """
    ## Run to the goal

    ```board
    card2 card5 roll4 run roll3
    ```

    ![](stone0) Hare and ![](stone1) Fox race along a track. The first to reach its end wins.

    In each turn a die is rolled for you. With **run**, you go that many steps.

    ## One secret card

    ```board
    card2 card5 roll4 run roll3 boost roll1
    ```

    Each player is dealt a card from 1 to 6, which the other cannot see. You may play yours once:

    - With **boost**, you run by the die and the card together. Fox has just gone 3 + 5 steps.
    - With **trip**, you run by the die, and your opponent goes back by twice your card. But if
      they still hold a higher card than yours, you go back that far yourself.
    """

    summary = "Race by a die, with one secret card to play."
    seat_names = ("Hare", "Fox")
    known_options = (Option("length", 19, "steps to the goal", range(8, 40)),)
    has_chance = True
    hides_information = True

    def start(self):
        return Track(self.options["length"])

    def read_move(self, text):
        return read(text)

    def artist(self):
        return TrackArtist(self.start())

    def imagine(self, seat, view, rng):
        """Makes a position out of what a seat sees, so that `sample:mcts` can play."""
        track = self.start()
        rows = [row.split() for row in view]
        track.steps = [int(row[0]) for row in rows]
        track.cards = [rng.randint(1, 6) if row[1] == "?" else int(row[1]) for row in rows]
        track.roll = int(rows[seat][2])
        track.runner = track.to_move = seat
        return track


def read(text):
    move = text.strip().lower()
    if move not in CARDS + ROLLS + CHOICES:
        raise UnreadableMove(f"{text[:20]!r} is not a move; moves are run, boost and trip")
    return move


class Track(Position):
    column_names = ""  # the board is no grid of cells

    def __init__(self, length):
        self.length = length
        self.steps = [0, 0]
        self.cards = []  # a card that has been played becomes 0
        self.runner = 0
        self.roll = 0
        self.to_move = CHANCE
        self.outcome = None

    def legal_moves(self):
        if self.outcome:
            return []
        if self.to_move == CHANCE:
            return list(CARDS if len(self.cards) < 2 else ROLLS)
        return list(CHOICES) if self.cards[self.runner] else ["run"]

    def play(self, text):
        move = read(text)
        if move not in self.legal_moves():
            raise IllegalMove(f"{move} cannot be played now")
        if move in CARDS:
            self.cards.append(int(move[-1]))
        elif move in ROLLS:
            self.roll, self.to_move = int(move[-1]), self.runner
        else:
            self.advance(move)
        return move

    def advance(self, move):
        me, other = self.runner, 1 - self.runner
        card = self.cards[me]
        self.steps[me] += self.roll + (card if move == "boost" else 0)
        if move == "trip":
            fallen = me if self.cards[other] > card else other
            self.steps[fallen] = max(0, self.steps[fallen] - 2 * card)
        if move != "run":
            self.cards[me] = 0
        if self.steps[me] >= self.length:
            self.steps[me] = self.length
            self.outcome = Outcome(me, f"{Race.seat_names[me]} reached the goal")
        self.runner, self.roll, self.to_move = other, 0, CHANCE

    def copy(self):
        twin = copy.copy(self)
        twin.steps, twin.cards = self.steps[:], self.cards[:]
        return twin

    def board(self):
        return self.rows(hidden=None)

    def view(self, seat):
        return self.rows(hidden=1 - seat)

    def rows(self, hidden):
        """A row for each seat: its steps, its card, and the die if that is rolled for it."""
        rows = []
        for seat, card in enumerate([*self.cards, 0, 0][:2]):
            face = "?" if card and seat == hidden else card
            rows.append(f"{self.steps[seat]} {face} {self.roll if seat == self.runner else 0}")
        return rows


class TrackArtist(Artist):
    """Draws the track in lines of five steps, with the cards and the die below it."""

    legend = {}  # noqa: RUF012

    def __init__(self, start):
        super().__init__(start)
        self.length = start.length
        self.hands = self.length // 5 + 1.7  # the row of the cards

    def place(self, step):
        row, along = divmod(step, 5)
        return (4 - along if row % 2 else along), row

    def bounds(self):
        return -0.8, -0.7, 4.8, self.hands + 0.8

    def ground(self):
        places = [self.place(step) for step in range(self.length + 1)]
        yield shapes.line(places, "track")
        for step, (x, y) in enumerate(places):
            yield shapes.rectangle(x - 0.44, y - 0.44, 0.88, 0.88, "field", rounding=0.15)
            label = shapes.text("goal" if step == self.length else str(step), 0, 0, "caption")
            yield shapes.group([label], x, y - 0.26, scale=0.7)

    def pieces(self, position):
        for seat, row in enumerate(position.board()):
            steps, card, roll = row.split()
            x, y = self.place(int(steps))
            side = 0.21 if seat else -0.21  # so that both runners fit on one step
            runner = shapes.symbol(self.tokens[seat], 0, 0)
            yield shapes.group([runner], x + side, y + 0.14, scale=0.5)
            if card != "0":
                back = shapes.rectangle(-0.4, -0.55, 0.8, 1.1, f"piece{seat}", rounding=0.1)
                yield shapes.group([back, shapes.text(card, 0, 0, "number")], 4 * seat, self.hands)
            if roll != "0":
                yield shapes.symbol(f"die{roll}", 1 + 2 * seat, self.hands)

    def notes(self, before, move, position):
        return []

    def shortcuts(self, position):
        return {"run": Place(1 + 2 * position.to_move, self.hands)}

    def prompt(self, position):
        if position.legal_moves() == ["run"]:
            return Prompt("Press run, or the die.")
        return Prompt("Run by the die, or play your card to boost or to trip.")
