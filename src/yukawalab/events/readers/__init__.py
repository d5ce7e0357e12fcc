"""A streaming reader for each file format. `yukawalab.events.files.open_file` picks one."""
