"""Makes ``python -m outplay`` the command line."""

from outplay.cli.main import main

if __name__ == "__main__":
    main()
