"""``python -m mscfast``."""

from mscfast.cli import main

if __name__ == "__main__":
    main()
