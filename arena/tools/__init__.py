"""What the commands for one bot or one game do: check, play, connect, analyse and verify."""
