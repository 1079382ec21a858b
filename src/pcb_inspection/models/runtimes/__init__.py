"""The ways to run a network. Each is imported only when its device is chosen."""
