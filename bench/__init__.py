"""`make bench`: real processes over HTTP, with keys, limits and `appendfsync always` on."""
