"""The index on disk: a catalogue over immutable segments."""
