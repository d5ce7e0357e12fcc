"""A streaming reader for each file format. `yukawalab.formats.files.open_file` picks one."""
