"""Writing one step's size into its template and its podSpecPatch."""
