"""The store of finished work: its keys, step versions, locks and file formats."""
