"""The sections and figures of a tau study's report."""
