"""Per trait: pictures to a template, and templates to scores."""
