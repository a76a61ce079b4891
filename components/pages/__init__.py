"""The pages. Each module under this folder that defines `page` is found and listed by itself."""
