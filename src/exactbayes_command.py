"""The command's own process. This stands outside the package, to act before anything slow is imported."""

import atexit
import gc
import os
import sys


def run() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the cores that DuckDB needs
    gc.set_threshold(200_000)  # loading makes many objects and no garbage
    succeeded = False
    atexit.register(lambda: _leave() if succeeded else None)  # the first to register is the last to run
    try:
        from exactbayes.cli import main

        main(prog_name="exactbayes")
    except KeyboardInterrupt:
        sys.exit(130)
    except SystemExit as end:
        succeeded = not end.code
        raise


def _leave() -> None:
    """Taking every module and DuckDB apart would add a tenth to a short run."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(0)
