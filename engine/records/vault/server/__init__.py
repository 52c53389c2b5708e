"""Records that several workstations share, in the clinic's PostgreSQL database."""
