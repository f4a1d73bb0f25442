"""The operations, a file per subject. A handler's docstring is what an agent reads."""
