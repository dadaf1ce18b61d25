"""Files, folders and frames, as documents and labels."""
