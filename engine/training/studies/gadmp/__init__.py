"""The GADMP study: a TabNet that attends to whole lab panels."""
