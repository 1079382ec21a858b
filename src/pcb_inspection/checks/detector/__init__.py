"""Name what differs with the networks, which may also find what stayed under the other checks' limits."""
