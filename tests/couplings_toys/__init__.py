"""A variable, a method and a channel, each in the one file that docs/architecture.md asks for."""
