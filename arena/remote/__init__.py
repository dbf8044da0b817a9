"""What an organiser needs to let remote bots in: an address, tokens and a certificate."""
