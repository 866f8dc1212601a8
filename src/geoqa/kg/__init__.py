"""Facts: file readers, Cypher templates, the two stores and the starter graph."""
