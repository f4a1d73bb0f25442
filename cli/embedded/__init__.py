"""The Redis or Valkey server that `bellpull up` runs when it is given no URL."""
