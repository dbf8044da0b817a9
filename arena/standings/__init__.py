"""Who is ahead, how surely, and whether it is over: the model behind every report."""
