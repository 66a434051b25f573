"""From analysed audio to events, and to one decision for a recording."""
