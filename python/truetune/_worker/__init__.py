"""What runs in the workers of the `python` plugin, and in the process that they are forked from."""
