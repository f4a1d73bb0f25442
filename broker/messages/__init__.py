"""Messages: immutable envelopes, their content, and sending them."""
