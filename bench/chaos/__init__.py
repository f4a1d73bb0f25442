"""Breaks a real deployment under load, and checks that it kept its promise."""
