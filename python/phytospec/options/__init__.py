"""Every option, declared once. Python's keywords and the commands' flags are made from these."""
