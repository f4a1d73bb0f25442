"""Supervision: timers that ping a dispatcher until its task ends."""
