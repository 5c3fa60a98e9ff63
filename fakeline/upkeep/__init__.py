"""The work of the commands that look after a workspace, such as `status`, `prune` and `upgrade`."""
