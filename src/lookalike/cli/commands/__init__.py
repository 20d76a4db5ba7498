"""One file a command: `configure(parser)` declares its options, and `run(options)` calls the public API."""
