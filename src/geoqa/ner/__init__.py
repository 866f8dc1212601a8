"""From characters to typed spans."""
