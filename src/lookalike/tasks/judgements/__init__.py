"""People's judgements: asking for them, finding their consensus, and ranking new images by them."""
