"""The user's files as samples."""
