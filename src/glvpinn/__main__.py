"""`python -m glvpinn`."""

from glvpinn.cli import main

if __name__ == "__main__":
    main()
