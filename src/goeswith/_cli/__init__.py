"""The command line. It parses, makes one library call, and shows a table."""
