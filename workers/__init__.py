"""Runs due work as arq jobs."""
