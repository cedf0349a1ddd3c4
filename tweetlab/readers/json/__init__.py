"""JSON files: where records begin and end, and which reader each goes to."""
