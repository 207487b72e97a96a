"""Pages for people: each is one HTML file that works offline."""
