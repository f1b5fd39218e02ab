"""Reports as HTML, LaTeX, Markdown and CSV."""
