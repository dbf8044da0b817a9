"""The site: an event's pages, served or written as files. docs/organisers/site.md describes it."""
