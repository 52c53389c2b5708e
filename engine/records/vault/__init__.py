"""The encrypted database with its keys, accounts, audit log and backups."""
