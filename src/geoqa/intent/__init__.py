"""From a masked question to intent, operator and predicate scores."""
