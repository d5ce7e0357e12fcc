"""Hard processes of e+e- collisions: tree-level matrix elements, their phase space, and unweighted events."""
