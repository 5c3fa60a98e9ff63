"""What keeps finished work safe: the code in its keys, and the locks around it."""
