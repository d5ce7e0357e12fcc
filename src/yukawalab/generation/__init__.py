"""Hard processes, their sampling and the shower."""
