"""What tests share: a live broker, its users, and an audit of what they leave in the store."""
