"""What is shown of each stage. Only the module of the stage that is asked for is imported."""
