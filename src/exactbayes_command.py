"""The command's own process. This stands outside the package, to act before anything slow is imported."""

import gc
import os
import sys


def run() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the cores that DuckDB needs
    gc.set_threshold(200_000)  # loading makes many objects and no garbage
    try:
        from exactbayes.cli import main

        main(prog_name="exactbayes")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # collecting on the way out would add a tenth to a short run
