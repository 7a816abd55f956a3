"""What Argo makes of a Workflow's text: placeholders, expressions, patches and merging."""
