"""`python -m harness` is `relboard`."""

from harness.cli import main

if __name__ == "__main__":
    main()
