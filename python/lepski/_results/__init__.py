"""What a fit answers, how it shows itself, and how it is stored."""
