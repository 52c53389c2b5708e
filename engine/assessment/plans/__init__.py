"""What a patient can change, and the risk that would follow."""
