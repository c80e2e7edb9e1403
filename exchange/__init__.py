"""Import from and export to ALE and Harbor."""
