import sys

from lookalike.cli.main import main

sys.exit(main())
