"""Ranked and Boolean search, similar documents and relevance feedback."""
