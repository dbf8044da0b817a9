"""What an event leaves on disk."""
