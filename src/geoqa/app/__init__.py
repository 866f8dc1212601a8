"""HTTP routes, the command line and settings: wiring, no logic."""
