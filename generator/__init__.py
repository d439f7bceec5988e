"""Turns the function table and the ABIs' constants into headers and entry points."""
