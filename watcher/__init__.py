"""What runs beside the agents. It speaks to the broker over HTTP only."""
