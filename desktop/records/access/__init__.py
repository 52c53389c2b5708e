"""Who may use the records: first set-up, signing in, the lock and accounts."""
