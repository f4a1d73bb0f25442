"""The model and its storage: a subpackage per concept, with its Lua beside it."""
