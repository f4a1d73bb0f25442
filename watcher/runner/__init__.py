"""`bellpull run`: makes any program an agent."""
