"""Looking after a workspace: the work that is left, what the store need not keep, and what is damaged."""
