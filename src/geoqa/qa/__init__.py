"""From question to reading to reply."""
