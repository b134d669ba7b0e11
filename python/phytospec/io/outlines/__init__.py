"""Labels that were drawn as shapes."""
