"""``python -m mscfast``."""

from mscfast.cli import run

if __name__ == "__main__":
    run()
