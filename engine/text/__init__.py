"""Languages and messages. Every other layer stands on this one."""
