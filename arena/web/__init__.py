"""The site: an event's pages, served or written as files. docs/site.md describes it."""
