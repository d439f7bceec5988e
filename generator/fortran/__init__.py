"""Writes the Fortran bindings from the function table. docs/fortran.md describes them."""
