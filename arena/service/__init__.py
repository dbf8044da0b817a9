"""What a league and a queue have in common: accounts and links, the site's process, backups."""
