"""A league that runs itself: a ladder whose entrants hand in their bots through its site."""
