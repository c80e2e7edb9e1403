"""Clusters, subfields, O*NET, and suggesting tags."""
