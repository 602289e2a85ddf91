"""What the site has stored, as immutable versions in memory."""
