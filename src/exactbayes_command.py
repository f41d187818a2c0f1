"""The console script. It stands outside the package so that Ctrl-C is quiet even while the package loads."""

import gc
import sys


def run() -> None:
    try:
        gc.disable()  # loading makes many objects and no garbage
        from exactbayes import cli

        gc.freeze()
        gc.enable()
        cli.run()
    except KeyboardInterrupt:
        sys.exit(130)
