"""A bot outside any event: put through its paces, or played by a person."""
