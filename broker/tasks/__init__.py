"""Tasks: one record behind both the task tools and the board."""
