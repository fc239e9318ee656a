"""Public and users' question sets, as training examples."""
