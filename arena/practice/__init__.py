"""Tools for one bot's author: a starter, a check, a game by hand, a book, a remote entry."""
