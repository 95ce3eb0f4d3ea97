"""`python -m shakey` is the `shakey` command."""

from _shakey.native import main

if __name__ == "__main__":
    main()
