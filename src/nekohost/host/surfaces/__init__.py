"""What a plugin shows in a browser: panels, guides and a static site."""
