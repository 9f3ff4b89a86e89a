"""What results say about strength: intervals, ratings and the SPRT."""
