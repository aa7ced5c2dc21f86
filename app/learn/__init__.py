"""The lesson: its steps, their scenes and what each shows."""
