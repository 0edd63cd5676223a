"""Where samples come from: manifests, folders, galleries, public sets and a generator."""
