"""Wakes: content-free hints that an inbox holds something, and the presence that times them."""
