"""Where posts come from. Each source yields raw records, and resumes from a cursor."""
