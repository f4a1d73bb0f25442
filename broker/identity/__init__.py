"""Workspaces, agents and the keys that prove who is calling."""
