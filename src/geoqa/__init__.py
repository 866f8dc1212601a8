"""Chinese geology questions, answered from a knowledge graph."""
