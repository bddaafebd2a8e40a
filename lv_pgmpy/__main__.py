"""`python -m lv_pgmpy` is the `lv-pgmpy` command."""

from lv_pgmpy.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
