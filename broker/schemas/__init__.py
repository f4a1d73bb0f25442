"""Checking JSON Schemas, and results against them, where a runaway check can be stopped."""
