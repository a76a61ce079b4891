"""The pages. Each module here or in a page's folder that defines `page` is found and listed by itself."""
