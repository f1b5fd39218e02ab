"""What a report is made of, and how that is written as HTML, LaTeX, Markdown, CSV and text."""
