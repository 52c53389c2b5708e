"""One clinic on several workstations: its server, and merging the copies of those without one."""
