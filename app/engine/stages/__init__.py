"""The stages that fill a page. Each adds its best allowed items, up to what is missing."""
