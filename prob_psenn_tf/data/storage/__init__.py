"""Arrays on disk: kept between commands, or only while one runs."""
