"""The library behind the stages. docs/architecture.md lists its layers."""
