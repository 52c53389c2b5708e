"""What a clinic can learn with no outcome study: how its laboratory reads, and when a check is due."""
