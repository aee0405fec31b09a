"""What the lead on a film says: its lettering, its number belt and its IQIs, and from them its scale."""
