"""How messages travel. Transports translate, and decide nothing."""
