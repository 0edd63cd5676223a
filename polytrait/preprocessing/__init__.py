"""Array-to-array steps, and finding the iris, the ridges, the ink and the silhouette."""
