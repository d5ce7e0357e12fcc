"""Jets, isolated particles and displaced vertices, from measured particles."""
