"""Compare a registered board with what good boards look like, place by place."""
