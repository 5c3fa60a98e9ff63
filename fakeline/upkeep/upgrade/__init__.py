"""`fakeline upgrade`: converting a workspace that holds its own copy of the code, as before release 0.4.0."""
