"""Check params.yaml, the datasets' folders and the machine, and write each stage's plan."""

from fakeline.pipeline.core.console import exit_on_input_error

if __name__ == "__main__":
    with exit_on_input_error():
        from .planning import plan  # in here, so that a module which an experiment lacks is named

        plan()
