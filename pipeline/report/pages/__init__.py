"""Self-contained HTML pages, which open offline and show every value as text."""
