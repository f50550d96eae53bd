"""What a query means, worked out slowly and row by row. It shares no method with the engine."""
