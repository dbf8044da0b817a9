"""Bot processes: start, drain, limit, end."""
