"""Personal filtering: feeds, ratings, profiles, links and recommendations."""
