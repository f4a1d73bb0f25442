"""Sharing agents across workspaces. Strangers reach this, so whatever is not granted is refused."""
